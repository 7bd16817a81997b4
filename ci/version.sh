#!/bin/sh
# Prints the project's version.
set -eu
sed -n 's/^project(verigate VERSION \([0-9][0-9.]*\).*/\1/p' "$(dirname "$0")/../CMakeLists.txt" | grep .
