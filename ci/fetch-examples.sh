#!/bin/sh
# Fetches what the examples need into $1/examples, for the end-to-end tests: the Node.js examples'
# dependencies, and pnpm, prettier and uv.
set -eu
mkdir -p "$1/examples"
examples=$(realpath "$1/examples")

if ! command -v uv >/dev/null && ! [ -x "$examples/uv/bin/uv" ]; then
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$examples/uv" --channel conda-forge uv
  else
    python3 -m venv "$examples/uv"
    "$examples/uv/bin/pip" install --quiet uv
  fi
fi

command -v npm >/dev/null || exit 0
for example in vitest jest; do
  folder=$examples/$example
  cmp -s "examples/$example/package.json" "$folder/fetched" && continue
  mkdir -p "$folder"
  cp "examples/$example/package.json" "$folder"
  (cd "$folder" && npm install --no-audit --no-fund --loglevel=error && cp package.json fetched)
done

[ -x "$examples/prettier/node_modules/.bin/prettier" ] ||
  npm install --prefix "$examples/prettier" --no-audit --no-fund --loglevel=error prettier@3

folder=$examples/pnpm
cmp -s examples/pnpm/pnpm-lock.yaml "$folder/pnpm-lock.yaml" && [ -e "$folder/fetched" ] && exit 0
rm -rf "$folder"
npm install --prefix "$folder/tool" --no-audit --no-fund --loglevel=error pnpm@10
cp examples/pnpm/pnpm-lock.yaml "$folder"
(cd "$folder" && tool/node_modules/.bin/pnpm fetch --silent --store-dir store && touch fetched)
