#!/usr/bin/env bash
# Runs end-to-end tests on other hosts, each in a guest of its own: run.sh BUILD [HOST...]
# TESTS replaces each host's gtest filter. GUEST is where the guest is cached, JOBS how many run at
# once, and PATIENCE the seconds after which one counts as hung. BENCH names rows of the benchmark
# to run in place of the tests.
#
# A host is a file in hosts/, which sets what defaults.sh describes.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
build=$(realpath "$1")
shift
guest=${GUEST:-$build/hosts/guest}
logs=$build/hosts/logs
lab=$build/hosts/lab

fail() { echo "test-hosts: $*" >&2 && exit 1; }

# The static program, and the tests' own with their libraries,
# so that the guest needs none of them and a container gains none.
gather_programs() {
  local programs=("$build"/tests/{e2e_tests,attempt,without}) program
  rm -rf "$lab"
  mkdir -p "$lab/bin" "$lab/lib"
  ldd "${programs[@]}" | awk '$2 == "=>" { print $3 }' |
    sort -u | grep -Ev '/lib(c|m)\.so' | xargs cp -L -t "$lab/lib"
  for program in "${programs[@]}"; do
    strip -o "$lab/bin/${program##*/}" "$program"
    patchelf --force-rpath --set-rpath /lab/lib "$lab/bin/${program##*/}"
  done
  cp "$build/release/x86_64/bin/verigate" "$lab/bin"
  cp -r "$here"/{defaults.sh,hosts,../bench/bench.py} "$lab"
  cp "$here/job.sh" "$lab/job"
}

# A test that was renamed would otherwise drop out unnoticed.
require_matches() {
  local patterns pattern
  IFS=: read -ra patterns <<<"${1%%-*}"
  for pattern in "${patterns[@]}"; do
    [[ $("$build/tests/e2e_tests" --gtest_list_tests --gtest_filter="$pattern") ]] ||
      { echo "no test matches $pattern" && return 1; }
  done
}

# Prints what came of the boot whose logs start with $1, and succeeds only if all is well.
judge() {
  local passed failed
  passed=$(sed -n 's/^\[  PASSED  \] \([0-9]*\) test.*/\1/p' "$1.log")
  failed=$(sed -n 's/^ *\([0-9]*\) FAILED TESTS\?$/\1/p' "$1.log")
  if grep -Eq 'Kernel panic|BUG:' "$1.console"; then
    echo "the kernel crashed"
  elif [[ $failed ]]; then
    echo "$failed failed, $passed passed"
  elif ! grep -qx 'job ended with 0' "$1.log"; then
    echo "the job failed or did not finish"
  elif [[ ${BENCH-} ]]; then
    echo measured && grep '^|' "$1.log" && return 0
  elif ((${passed:-0} == 0)); then
    echo "no test ran"
  else
    echo "$passed passed on $(sed -n 1p "$1.log")" && return 0
  fi
  return 1
}

# For a subshell, since it reads the host's settings.
try_host() {
  # shellcheck source=tests/hosts/defaults.sh
  . "$here/defaults.sh"
  # shellcheck source=/dev/null
  . "$here/hosts/$1.sh"
  tests=${TESTS:-$tests}
  require_matches "$tests" || return
  local files=$lab-$1
  rm -rf "$files" && cp -al "$lab" "$files" || return
  printf 'host=%q filter=%q bench=%q\n' "$1" "$tests" "${BENCH-}" >"$files/choice"
  printf '%s\n' "${skips[@]}" >"$files/allowed-skips.txt"
  provide "$build" "$files" || { echo "its files could not be provided" && return 1; }
  chmod -R a+rX "$files"
  "$here/boot.sh" "$guest/vmlinuz-$kernel" "$init" "$guest/root.img,snapshot=on" "$files" "$logs/$1" \
    "${PATIENCE:-1200}" "$processors" || { echo "the guest hung or did not start" && return 1; }
  judge "$logs/$1"
}

report_on() {
  local began=$SECONDS word=ok said
  if said=$(try_host "$1"); then touch "$logs/$1.passed"; else word=FAILED; fi
  rm -rf "$lab-$1"
  printf '%-7s %-14s %4d s  %s\n' "$word" "$1" $((SECONDS - began)) "$said"
}

[[ $(uname -m) == x86_64 ]] || fail "the guests are x86-64, and this build is not"
hosts=("$@")
(($#)) || mapfile -t hosts < <(basename -s .sh "$here"/hosts/*.sh)
for host in "${hosts[@]}"; do
  [[ -f $here/hosts/$host.sh ]] || fail "there is no host '$host'; see tests/hosts/hosts/"
done
"$here/guest.sh" "$guest"
mkdir -p "$logs"
gather_programs
for host in "${hosts[@]}"; do
  while (($(jobs -rp | wc -l) >= ${JOBS:-1})); do sleep 1; done
  rm -f "$logs/$host".{passed,log,console}
  report_on "$host" &
done
wait
echo "The logs are in $logs."
for host in "${hosts[@]}"; do [[ -f $logs/$host.passed ]] || exit 1; done
