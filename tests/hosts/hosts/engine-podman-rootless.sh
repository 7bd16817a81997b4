# Checks in containers of an ordinary user's podman.
# shellcheck shell=bash disable=SC2034,SC2154
# A container takes half a minute here.
tests='As/Containers.ACheckIs*/User:As/Containers.ServicesRun*/User:As/Containers.Limits*/User'
tests+=':As/Containers.Connect*/User:As/Containers.CleanRuns*/User'
enter() {
  as_person podman import --quiet --change 'ENV FROM_IMAGE="a b=c"' /servers.tar servers
  as_person env VERIGATE_ENGINE=podman "$@"
}
