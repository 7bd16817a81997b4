# Accepts a listed signer's receipt for the pull request's merge, and otherwise runs the checks.
name: Gate
on: pull_request
permissions: {contents: read}

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - id: gate
        uses: OWNER/verigate@v0.1.0
        with: {mode: auto, max-age: 7d, clean: true, setup: true}
      - if: steps.gate.outputs.result == 'accepted'
        env: {SIGNER: '${{ steps.gate.outputs.signer }}'}
        run: echo "Signed off by $SIGNER"
