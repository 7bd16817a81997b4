#!/bin/sh
# Prints a digest of all that a build reads or runs in the source folder $1. Only names and contents count.
# The GitLab template holds a copy: after a change here, run ci/stamp.sh.
set -eu
cd "$1"
set -- CMakeLists.txt Makefile ci/*.sh ci/release cmake matrix receipts runner sandbox
sums=$(find -L "$@" -type f -exec sha256sum {} +)
printf '%s\n' "$sums" | LC_ALL=C sort | sha256sum | cut -c-64
