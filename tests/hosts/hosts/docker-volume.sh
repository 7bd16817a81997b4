# As docker-remedy, but the home and the checkout are on a volume, which can hold upper layers.
# shellcheck shell=bash disable=SC2034,SC2154
tests='As/ThisHost.OverlaysDo*'
enter() {
  install -d -m 1777 /volume
  docker run --rm --volume /lab:/lab:ro --volume /volume:/volume --env TMPDIR=/volume \
    --security-opt seccomp=unconfined --security-opt apparmor=unconfined \
    --security-opt systempaths=unconfined "$image" "$@"
}
