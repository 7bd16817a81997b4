#!/bin/sh
# Runs clang-format, with the options given, on all C++.
set -eu
find matrix sandbox receipts runner tests examples -name build -prune -o -name '*.[ch]pp' \
  -exec clang-format-19 "$@" {} +
