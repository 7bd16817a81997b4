# A default container whose image has PostgreSQL and Redis.
# shellcheck shell=bash disable=SC2034,SC2154
backend=landlock overlays=none
tests='As/Services.PostgresAndRedis*:As/Services.TheHostsServer*/Root:As/Services.NonRoot*/Root'
tests+=':As/Services.OneThatEnds*/Root:As/Connect.APort*:As/Connect.ASocket*/Root:As/NamedServers.*'
enter() { docker run --rm --volume /lab:/lab:ro servers "$@"; }
