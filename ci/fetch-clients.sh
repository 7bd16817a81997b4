#!/bin/sh
# Fetches the integration tests' clients that Debian lacks into $1/tools.
set -eu
tools=$(realpath -m "$1/tools")
if ! command -v micromamba >/dev/null; then
  echo "There is no micromamba, so the tests with act, actionlint, cosign and gitlab-ci-local need them on PATH."
  exit 0
fi
[ -x "$tools/bin/act" ] ||
  micromamba create --yes --quiet --prefix "$tools" --channel conda-forge act actionlint cosign nodejs=22
[ -x "$tools/bin/gitlab-ci-local" ] ||
  PATH=$tools/bin:$PATH npm install --global --prefix "$tools" --no-audit --no-fund --loglevel=error gitlab-ci-local@4.75.1
[ -x "$tools/bin/lefthook" ] ||
  PATH=$tools/bin:$PATH npm install --global --prefix "$tools" --no-audit --no-fund --loglevel=error \
    --ignore-scripts husky@9 lefthook@1
# The client inside actions/cache.
[ -d "$tools/lib/node_modules/@actions/cache" ] ||
  PATH=$tools/bin:$PATH npm install --global --prefix "$tools" --no-audit --no-fund --loglevel=error @actions/cache@4.1.0
