checks:
  build: make
  test: make test
