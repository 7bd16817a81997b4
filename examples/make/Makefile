CFLAGS += -Wall -Werror

build/test: roman.c roman_test.c roman.h
	mkdir -p build
	$(CC) $(CFLAGS) -o $@ roman.c roman_test.c

.PHONY: test table
test: build/test
	build/test

# A generator: it rewrites a tracked file, so it belongs before the gate and not in it.
table: build/test
	build/test --table > TABLE.txt
