#!/bin/sh
# Two machines share a matrix, and a third accepts only both receipts together.
# shellcheck source=examples/workflows/common.sh
. "$(dirname "$0")/common.sh"

VERIGATE_KEY=$(verigate keygen)
export VERIGATE_KEY
for shard in 1 2; do
  git clone -q . "../machine$shard"
  verigate run -C "../machine$shard" --shard "$shard/2"
done

fails verigate verify ../machine1/.verigate/receipt.json
verigate verify ../machine*/.verigate/receipt.json
