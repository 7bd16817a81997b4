# A container with doctor's remedy. It has no filesystem that can hold an upper layer.
# shellcheck shell=bash disable=SC2034,SC2154
overlays=partial
tests="$anywhere:As/GitState.GitWorksInside*"
enter() {
  docker run --rm --volume /lab:/lab:ro --security-opt seccomp=unconfined \
    --security-opt apparmor=unconfined --security-opt systempaths=unconfined "$image" "$@"
}
