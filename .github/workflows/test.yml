name: Test
on:
  push: {branches: [main]}
  pull_request:
  workflow_call:
    secrets:
      VERIGATE_KEY: {required: false}
permissions: {contents: read}

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: ci/setup.sh build demo test format
      - uses: ./
        with:
          key: ${{ secrets.VERIGATE_KEY }}
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: evidence, path: .verigate, include-hidden-files: true}

  suite:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git make
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      # For the integration tests' clients, without which those tests fail.
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none, micromamba-binary-path: /usr/local/bin/micromamba}
      - run: git config --global --add safe.directory "$PWD" && .ci/run
