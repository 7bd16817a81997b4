# The kernel of Debian 13, as Debian 12 offers it.
# shellcheck shell=bash disable=SC2034,SC2154
kernel=6.12 init=plain
tests=$anywhere:$with_namespaces:$with_overlays:$with_landlock
