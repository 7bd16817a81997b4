#!/usr/bin/env bash
# Turns the action's inputs, which come as GATE_* variables, into a command line.
set -euo pipefail

words=("${GATE_MODE:-run}")
option() { [[ -z $2 ]] || words+=("$1" "$2"); }
# A misspelt "true" must not pass for "false": the job would demand less than its author meant.
switch() {
  case ${2,,} in
    true) words+=("--$1") ;;
    false | '') ;;
    *) echo "::error title=verigate::The input '$1' must be true or false." && exit 2 ;;
  esac
}

option -f "${GATE_MATRIX:-}"
option --matrix-from "${GATE_MATRIX_FROM:-}"
option --only "${GATE_CHECKS:-}"
option --shard "${GATE_SHARD:-}"
option --profile "${GATE_PROFILE:-}"
option --out "${GATE_OUT:-}"
switch clean "${GATE_CLEAN:-}"

if ! cd -- "${GATE_DIRECTORY:-.}" 2>/dev/null; then
  echo "::error title=verigate::The input 'working-directory' names no folder."
  exit 2
fi

# The commits whose matrix must list a signer. What a branch held before a push is its author's
# own doing, so that counts only for the default branch.
bases() {
  if [[ -n ${GATE_TARGET:-} ]]; then
    option --base "$GATE_TARGET"
    option --base "${GATE_BASE_OF_FORK:-}"
  elif [[ -z ${GATE_MATRIX_FROM:-} ]]; then
    option --base "${GATE_DEFAULT_BRANCH:-}"
  fi
  [[ ${GATE_PUSHED:-} != "refs/heads/${GATE_DEFAULT_BRANCH:-}" ]] || option --base "${GATE_BEFORE:-}"
}

[[ ${words[0]} == run ]] || option --max-age "${GATE_MAX_AGE:-}"
case ${words[0]} in
  run | auto)
    [[ ${words[0]} == run ]] || bases
    option --sandbox "${GATE_BACKEND:-}"
    [[ ${GATE_ALLOW_DIRTY:-} != true ]] || words+=(--allow-dirty)
    switch setup "${GATE_SETUP:-}"
    switch quiet "${GATE_QUIET:-}"
    [[ -z ${GATE_CACHE_FOLDER:-} ]] || words+=(--reuse --cache "$GATE_CACHE_FOLDER")
    switch staged "${GATE_STAGED:-}"
    option --merge "${GATE_MERGE:-}"
    # A workflow may give one `commit` to both modes, and expect its run to see the ignored files.
    if [[ ${GATE_CLEAN:-} == [Tt]* || -n ${GATE_MERGE:-} ]]; then
      option --commit "${GATE_COMMIT:-}"
    elif [[ -n ${GATE_COMMIT:-} ]]; then
      echo "::warning title=verigate::A run takes the input 'commit' only with 'clean: true'."
    fi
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
    echo "::error title=verigate::The input 'mode' must be run, auto or verify."
    exit 2
    ;;
esac

[[ -z ${GATE_KEY:-} ]] || export VERIGATE_KEY=$GATE_KEY
[[ -z ${GATE_PUBLIC_KEY:-} ]] || export VERIGATE_PUBLIC_KEY=$GATE_PUBLIC_KEY
program=$GATE_PROGRAM
unset "${!GATE_@}"
# A cancelled job signals this process alone.
exec "$program" "${words[@]}"
