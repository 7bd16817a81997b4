#!/bin/sh
# Fetches the Node.js examples' dependencies into $1/examples, for the end-to-end tests.
set -eu
command -v npm >/dev/null || exit 0
for example in vitest jest; do
  folder=$1/examples/$example
  cmp -s "examples/$example/package.json" "$folder/fetched" && continue
  mkdir -p "$folder"
  cp "examples/$example/package.json" "$folder"
  (cd "$folder" && npm install --no-audit --no-fund --loglevel=error && cp package.json fetched)
done
