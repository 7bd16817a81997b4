#!/bin/sh
# A change that removes the check it breaks is still held to the matrix on main.
# shellcheck source=examples/workflows/common.sh
. "$(dirname "$0")/common.sh"

git checkout -qb change
echo 'plum ' >>fruit.txt
sed -i /lint/d verigate.yml
git commit -qam 'Break lint, and drop it'

verigate run
fails verigate verify --matrix-from main
fails verigate run --matrix-from main
