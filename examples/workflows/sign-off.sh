#!/bin/sh
# A laptop runs the checks as it pushes. CI accepts its receipt, and runs nothing.
# shellcheck source=examples/workflows/common.sh
. "$(dirname "$0")/common.sh"

echo "signers: {laptop: $(verigate keygen --ed25519 --save)}" >>verigate.yml
git commit -qam 'Trust the laptop'
git init -q --bare -b main ../server.git
git remote add origin ../server.git
git push -q origin main
verigate hook install pre-push

git checkout -qb plum
echo plum >>fruit.txt
git commit -qam 'Add a plum'
git push -q origin plum

git clone -q -b plum ../server.git ../ci
cd ../ci
export XDG_STATE_HOME="$scratch/ci-state"
verigate auto --base main | grep 'Signed by laptop'
verigate verify --notes --matrix-from origin/main
