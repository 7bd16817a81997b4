# A default container, which forbids namespaces.
# shellcheck shell=bash disable=SC2034,SC2154
backend=landlock overlays=none
processors=2 # So that threads really race.
tests="$anywhere:As/Loopback.*-*.Signals*/Root:*.Racing*/Root"
skips=('As/Loopback.Ipv6*: needs ::1')
enter() { docker run --rm --volume /lab:/lab:ro "$image" "$@"; }
