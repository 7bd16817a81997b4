name: Release
on:
  push: {tags: ['v*']}
permissions: {contents: read}

jobs:
  # The action and the installers look for their files under vVERSION.
  tag:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: |
          version=$(ci/version.sh)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::CMakeLists.txt has version $version, so the tag must be v$version."
            exit 1
          fi

  test:
    needs: tag
    uses: ./.github/workflows/test.yml
    secrets:
      VERIGATE_KEY: ${{ secrets.VERIGATE_KEY }}

  build:
    needs: test
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git make
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: git config --global --add safe.directory "$PWD" && make release
        env:
          VERIGATE_RELEASES: ${{ github.server_url }}/${{ github.repository }}/releases
      - uses: actions/upload-artifact@v4
        with: {name: dist, path: build/dist, if-no-files-found: error}

  # The only job that can write, and it runs nothing from the repository.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist}
      - run: sha256sum --check --strict SHA256SUMS
      # Not as a draft, whose files the action could not download.
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
