#!/bin/sh
# A server verifies a commit with no checkout and no secret.
# shellcheck source=examples/workflows/common.sh
. "$(dirname "$0")/common.sh"

verigate keygen --ed25519 >../private.pem
verigate keygen --public --key-file ../private.pem >../public.pem
verigate run --key-file ../private.pem --out ../evidence
git commit -q --amend -m 'Reword, with the same files'
echo quince >>fruit.txt
git commit -qam 'Add a file that nobody checked'

git clone -q --bare . ../server.git
cd ../server.git
verigate verify --commit main~1 --public-key ../public.pem ../evidence/receipt.json
fails verigate verify --commit main --public-key ../public.pem ../evidence/receipt.json
