#!/bin/sh
# Builds the release again from nothing, in another folder, and compares it with $1/dist.
set -eu
first=$(realpath "$1/dist")
again=$(mktemp -d)
trap 'rm -rf "$again"' EXIT
git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$again"
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)} \
  make -C "$again" release BUILD=build LIBRARIES=build/libraries SETUP=no
diff "$first/SHA256SUMS" "$again/build/dist/SHA256SUMS"
echo "Both builds gave the same bytes."
