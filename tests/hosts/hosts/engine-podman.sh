# Checks in containers of root's podman.
# shellcheck shell=bash disable=SC2034,SC2154
tests='As/Containers.*/Root-*.TheProbe*'
enter() { VERIGATE_ENGINE=podman "$@"; }
