# Runs in the guest.
# shellcheck shell=bash disable=SC1090,SC1091,SC2154
set -euo pipefail
. /lab/choice
. /lab/defaults.sh
. "/lab/hosts/$host.sh"
uname -sr
[[ $(uname -r) == "$kernel".* ]]
# An address besides loopback, as real hosts have. It leads nowhere.
ip link add card type dummy
ip address add 192.0.2.1/32 dev card
ip link set card up
if [[ $bench ]]; then
  cp -r /lab/bin /var/tmp/build && chmod 777 /var/tmp/build
  # shellcheck disable=SC2086
  enter env BENCH_IMAGE=servers python3 /lab/bench.py /var/tmp/build $bench
  exit
fi
enter env VERIGATE_TEST_HOST="$host" VERIGATE_TEST_PROGRAMS="$programs" \
  VERIGATE_TEST_SKIPS=/lab/allowed-skips.txt VERIGATE_TEST_BACKEND="$backend" \
  VERIGATE_TEST_OVERLAYS="$overlays" VERIGATE_TEST_CGROUPS="$cgroups" \
  /lab/bin/e2e_tests --gtest_filter="$filter"
