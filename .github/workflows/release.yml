name: Release
on:
  push: {tags: ['v*']}
permissions: {contents: read}

jobs:
  package:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: ci/setup.sh build && make package
      - uses: actions/upload-artifact@v4
        with: {name: dist, path: build/dist}

  publish:
    needs: package
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist}
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
