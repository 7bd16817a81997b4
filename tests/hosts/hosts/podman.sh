# A default container of root's.
# shellcheck shell=bash disable=SC2034,SC2154
backend=landlock overlays=none
tests=$anywhere:$with_landlock
enter() { podman run --rm --volume /lab:/lab:ro "$image" "$@"; }
