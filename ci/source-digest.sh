#!/bin/sh
# Prints a digest of all that a build reads or runs in the source folder $1. Only names and contents count.
# The GitLab template holds a copy: after a change here, run ci/stamp.sh.
set -eu
cd "$1"
sums=$(find -L CMakeLists.txt Makefile ci/*.cmake ci/release ci/setup.sh matrix receipts runner sandbox \
  -type f -exec sha256sum {} +)
printf '%s\n' "$sums" | LC_ALL=C sort | sha256sum | cut -c-64
