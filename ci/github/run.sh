#!/usr/bin/env bash
# Turns the action's inputs, which come as GATE_* variables, into a command line.
set -euo pipefail

words=("${GATE_MODE:-run}")
option() { [[ -z $2 ]] || words+=("$1" "$2"); }

option -f "${GATE_MATRIX:-}"
option --matrix-from "${GATE_MATRIX_FROM:-}"
option --only "${GATE_CHECKS:-}"
option --shard "${GATE_SHARD:-}"
option --profile "${GATE_PROFILE:-}"
option --out "${GATE_OUT:-}"

if ! cd -- "${GATE_DIRECTORY:-.}" 2>/dev/null; then
  echo "::error title=verigate::The input 'working-directory' names no folder."
  exit 2
fi

case ${words[0]} in
  run)
    option --sandbox "${GATE_BACKEND:-}"
    [[ ${GATE_ALLOW_DIRTY:-} != true ]] || words+=(--allow-dirty)
    ;;
  verify)
    option --commit "${GATE_COMMIT:-}"
    while read -r pattern; do
      case $pattern in
        '') continue ;;
        notes) words+=(--notes) && continue ;;
        /*) ;;
        *) pattern=./$pattern ;;
      esac
      mapfile -t found < <(compgen -G "$pattern")
      # One that matches nothing goes in as it is, and is rejected as missing.
      words+=("${found[@]:-$pattern}")
    done <<<"${GATE_RECEIPTS:-}"
    ;;
  *)
    echo "::error title=verigate::The input 'mode' must be run or verify."
    exit 2
    ;;
esac

[[ -z ${GATE_KEY:-} ]] || export VERIGATE_KEY=$GATE_KEY
[[ -z ${GATE_PUBLIC_KEY:-} ]] || export VERIGATE_PUBLIC_KEY=$GATE_PUBLIC_KEY
program=$GATE_PROGRAM
unset "${!GATE_@}"
# A cancelled job signals this process alone.
exec "$program" "${words[@]}"
