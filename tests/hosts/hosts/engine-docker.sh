# Checks in containers of Docker's daemon, which here every user may call.
# shellcheck shell=bash disable=SC2034,SC2154
tests='As/Containers.*/Root:As/Containers.ACheckIs*/User:As/Containers.CleanRuns*/User'
enter() {
  docker version >/dev/null && chmod 666 /run/docker.sock
  VERIGATE_ENGINE=docker "$@"
}
