# Debian 11's kernel: no Landlock, and no overlays in a user namespace.
# shellcheck shell=bash disable=SC2034,SC2154
kernel=5.10 init=plain overlays=none
tests=$anywhere:$with_namespaces
