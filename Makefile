# A thin front for CMake. SETUP=no installs nothing; WERROR=ON makes warnings errors.
BUILD ?= build
JOBS ?= $(shell nproc)
CONFIGURE = cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING \
            $(if $(WERROR),-DVERIGATE_WERROR=$(WERROR))
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
CTEST = ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
# The static program for this machine, and the command that builds one.
STATIC = $(BUILD)/release/$(shell uname -m)/bin/verigate
PROGRAM = ci/release/program.sh $(BUILD)
export JOBS WERROR LIBRARIES
setup = $(if $(filter no,$(SETUP)),,@ci/setup.sh $(1))

comma = ,
define sanitized
$(CONFIGURE) -B $(BUILD)/$(1) -DVERIGATE_TESTS=ON -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_COMPILER=clang++-19 \
  -DCMAKE_CXX_FLAGS='-w -g1 -fsanitize=$(2) -fno-sanitize-recover=all'
cmake --build $(BUILD)/$(1) --parallel $(JOBS) --target $(3)_tests
endef

.PHONY: all demo test test-integration test-hosts sanitize bench fuzz package unit-test build-tests configure-tests
.PHONY: static release test-static test-reproducible picture build-sanitized verify format check-format lint cross clean
.NOTPARALLEL:

all:
	$(call setup,build)
	$(CONFIGURE)
	$(COMPILE) --target verigate reference_man reference_bash reference_zsh

demo:
	$(call setup,build demo)
	@$(MAKE) --no-print-directory all
	@examples/demo.sh $(BUILD)/verigate

configure-tests:
	$(call setup,build demo test)
	$(CONFIGURE) -DVERIGATE_TESTS=ON

build-tests: configure-tests
	$(COMPILE)

test: build-tests
	$(call setup,toolchains)
	$(if $(filter no,$(SETUP)),,ci/fetch-examples.sh $(BUILD))
	$(CTEST) --label-exclude integration

# The end-to-end tests again, against the static program.
test-static: build-tests static
	VERIGATE_TEST_PROGRAM=$(abspath $(STATIC)) $(CTEST) --label-regex 'e2e|threaded'

# With the CI services' own clients, and the packages.
test-integration: build-tests package
	$(call setup,clients)
	$(if $(filter no,$(SETUP)),,ci/fetch-clients.sh $(BUILD))
	$(CTEST) --label-regex integration

# On real kernels and in real containers, under emulation. HOSTS names some of tests/hosts/hosts/,
# TESTS is a gtest filter, and GUEST is where the guest is cached.
test-hosts: configure-tests package
	$(call setup,hosts cross)
ifneq ($(HOSTS),arm64)
	$(COMPILE) --target e2e_tests
	tests/hosts/run.sh $(BUILD) $(filter-out arm64,$(HOSTS))
endif
ifneq ($(filter arm64,$(or $(HOSTS),arm64)),)
	$(PROGRAM) aarch64
	tests/hosts/arm64.sh $(BUILD)
endif

# ROWS names some of: small fingerprint large clean carry hooks notes output build loopback services
# container memory scale install. lefthook's install script would put its hooks in this repository.
bench: configure-tests static
	$(call setup,bench)
	$(COMPILE) --target hash_floor loopback_load
	test -d $(BUILD)/peers/node_modules/turbo || npm install --prefix $(BUILD)/peers --no-audit --no-fund \
	  --ignore-scripts @j178/prek lefthook turbo
	python3 tests/bench/bench.py $(BUILD) $(ROWS)

# SECONDS for each parser, under ASan and UBSan.
SECONDS ?= 60
fuzz:
	$(call setup,build test fuzz)
	$(CONFIGURE) -B $(BUILD)/fuzz -DVERIGATE_TESTS=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_COMPILER=clang++-19 \
	  -DCMAKE_CXX_FLAGS='-w -O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
	cmake --build $(BUILD)/fuzz --parallel $(JOBS) --target fuzzer
	tests/fuzz/run.sh $(BUILD)/fuzz $(SECONDS)

# The unit tests under ASan and UBSan, and the tests of all that uses threads under TSan.
sanitize: build-sanitized
	$(CTEST) --test-dir $(BUILD)/asan --label-regex unit --exclude-regex InstalledPackage
	$(CTEST) --test-dir $(BUILD)/tsan --label-regex threaded --exclude-regex InstalledPackage

build-sanitized:
	$(call setup,build demo test fuzz)
	$(call sanitized,asan,address$(comma)undefined,unit)
	$(call sanitized,tsan,thread,threaded)

static:
	$(call setup,build package)
	$(PROGRAM) $(shell uname -m)

# The .deb, and the static program for this machine.
package: all
	$(call setup,package)
	ci/package.sh $(BUILD)

# All that a release publishes. LIBRARIES is where the static libraries are cached.
release: all
	$(call setup,package cross)
	ci/package.sh $(BUILD) x86_64 aarch64

test-reproducible: release
	ci/release/reproduce.sh $(BUILD)

picture: all
	python3 ci/picture.py $(BUILD)/verigate docs/failing-run.svg

# The tests that start no sandbox, and so can run inside one.
unit-test: build-tests
	$(CTEST) --label-regex unit

verify:
	$(call setup,build demo test format verify)
	@$(MAKE) --no-print-directory all
	$(BUILD)/verigate run --reuse $(ARGS)

format:
	$(call setup,format)
	ci/format.sh -i

check-format:
	$(call setup,format)
	ci/format.sh --dry-run --Werror

# Configured for clang, whose precompiled headers clang-tidy can read.
lint: check-format
	$(call setup,build test lint)
	$(CONFIGURE) -B $(BUILD)/lint -DVERIGATE_TESTS=ON -DVERIGATE_BATCH=OFF -DCMAKE_CXX_COMPILER=clang++-22
	ci/lint.sh $(BUILD)/lint

cross:
	$(call setup,build package cross)
	$(PROGRAM) aarch64

clean:
	rm -rf $(BUILD)
