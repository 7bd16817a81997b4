#!/bin/sh
# Shows the gate at work on a copy of examples/make. $1 is the verigate program.
set -eu

PATH=$(dirname "$(realpath "$1")"):$PATH
example=$(dirname "$(realpath "$0")")/make
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_STATE_HOME="$scratch/state"
unset MAKEFLAGS MAKELEVEL

# Usage: step EXPECTED-STATUS TITLE COMMAND
step() {
  printf '\n### %s\n$ %s\n' "$2" "$3"
  status=0
  sh -c "$3" || status=$?
  [ "$status" = "$1" ] || { echo "demo: expected exit $1, got $status" >&2 && exit 1; }
}

commit() {
  git add -A
  git -c user.name=Demo -c user.email=demo@example.org -c commit.gpgSign=false commit -qm "$1"
}

cp -R "$example" "$scratch/roman"
cd "$scratch/roman"
git init -q -b main
commit Demo

step 0 "The checks pass, in a sandbox with no network" "verigate run"
step 0 "The receipt vouches for exactly these files" "verigate verify"
step 3 "A check that changes a file is caught" "verigate run --check table 'make table'"
step 1 "Nobody can merge on that run" "verigate verify --check table 'make table'"

# The mistake: a header that the code needs is ignored, and so is left out of the commit.
git checkout -q .
echo 'local*.h' >> .gitignore
echo '#define ROMAN_MAX 3999' > local_limits.h
sed -i '1i #include "local_limits.h"' roman.c
commit "Name the limit"

step 0 "A commit that needs an ignored file passes at its author's desk" "verigate run"
step 1 "A clean run has only what a fresh clone would, and catches it" "verigate run --clean"
step 0 "With the file staged, it passes" "git add -f local_limits.h && verigate run --staged"
commit "Add the header"
step 0 "That receipt holds for the commit" "verigate verify --clean --commit HEAD"
printf '\nThe demo went as expected.\n'
