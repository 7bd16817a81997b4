# Checks in containers of an ordinary user's podman.
# shellcheck shell=bash disable=SC2034,SC2154
tests='As/Containers.*/User-*.RootLeaves*'
enter() {
  as_person podman import --quiet --change 'ENV FROM_IMAGE="a b=c"' /servers.tar servers
  as_person env VERIGATE_TEST_ENGINE=podman "$@"
}
