#!/bin/sh
# Fuzzes each parser for $2 seconds with the build in $1. An input that fails is kept under cases/.
set -eu
status=0
for cases in tests/fuzz/cases/*; do
  target=${cases##*/}
  mkdir -p "$1/corpus/$target"
  FUZZ_TARGET=$target "$1/tests/fuzzer" -max_total_time="$2" -max_len=4096 -timeout=5 -verbosity=0 \
    -print_final_stats=1 -artifact_prefix="$cases/" "$1/corpus/$target" "$cases" || status=1
done
exit "$status"
