#!/bin/sh
# Checks the layers, the scripts (shellcheck) and all C++ (clang-tidy). $1 is a configured build folder.
set -eu
ci/layers.sh
find ci examples tests .ci install.sh -name node_modules -prune -o \( -name '*.sh' -o -path .ci/run -o -name pre-push \) \
  -exec shellcheck -x {} +
# The precompiled headers alone: asked for by name, they would have all else built first.
(cd "$1" && ninja -t targets all | sed -n 's/\.pch: .*/.pch/p' | xargs ninja -t commands -s | sh -e)
find matrix sandbox receipts runner tests -name '*.cpp' -print0 |
  xargs -0 -n 4 -P "$(nproc)" clang-tidy-22 --quiet -p "$1" \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-deprecated-declarations
