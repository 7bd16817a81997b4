# Three machines share the base branch's matrix, and a fourth accepts their receipts.
name: Gate
on: pull_request
permissions: {contents: read}

jobs:
  run:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: {shard: [1, 2, 3]}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 2}
      - uses: OWNER/verigate@v0.1.0
        with:
          key: ${{ secrets.VERIGATE_KEY }}
          matrix-from: HEAD^1
          shard: ${{ matrix.shard }}/3
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: .verigate
          include-hidden-files: true

  accept:
    needs: run
    # A skipped job would satisfy a required check. A fork has no key, so this job fails for one.
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 2}
      - uses: actions/download-artifact@v4
        with: {path: .verigate}
      - uses: OWNER/verigate@v0.1.0
        with:
          mode: verify
          key: ${{ secrets.VERIGATE_KEY }}
          matrix-from: HEAD^1
          receipts: .verigate/*/receipt.json
