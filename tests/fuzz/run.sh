#!/bin/sh
# Fuzzes each parser for $2 seconds with the build in $1, or only the one named $3. An input that
# fails is kept under cases/.
set -eu
if [ $# = 2 ]; then
  find tests/fuzz/cases -mindepth 1 -maxdepth 1 -printf '%f\n' | xargs -n 1 -P "$(nproc)" "$0" "$@"
  exit
fi
cases=tests/fuzz/cases/$3
mkdir -p "$1/corpus/$3"
if ! FUZZ_TARGET=$3 "$1/tests/fuzzer" -max_total_time="$2" -max_len=4096 -timeout=5 \
  -artifact_prefix="$cases/" "$1/corpus/$3" "$cases" 2>"$1/$3.log"; then
  grep -v '^#[0-9]' "$1/$3.log" | tail -n 60
  exit 1
fi
echo "$3: $(tail -n 1 "$1/$3.log")"
