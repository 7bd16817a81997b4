# `make verify` runs this. The other tests start sandboxes, which cannot nest in this one.
checks:
  format: make check-format SETUP=no
  build: make build-tests SETUP=no
  unit: {run: make unit-test SETUP=no, needs: [build]}
