# A default container, which forbids namespaces.
# shellcheck shell=bash disable=SC2034,SC2154
backend=landlock overlays=none
tests=$anywhere:$with_landlock
enter() { docker run --rm --volume /lab:/lab:ro "$image" "$@"; }
