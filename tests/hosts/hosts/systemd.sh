# cgroup v2 under systemd. The tests share a unit with the gate, or start one for it.
# shellcheck shell=bash disable=SC2034,SC2154
tests="$anywhere:As/Systemd.*"
