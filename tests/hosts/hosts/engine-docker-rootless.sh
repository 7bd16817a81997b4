# Checks in containers of an ordinary user's own Docker daemon.
# shellcheck shell=bash disable=SC2034,SC2154
tests='As/Containers.*/User-*.RootLeaves*:*.TheProbe*'
enter() {
  local socket=DOCKER_HOST=unix:///run/user/1000/docker.sock
  as_person env PATH="$PATH:/usr/sbin" /usr/share/docker.io/contrib/dockerd-rootless.sh --iptables=false \
    >/tmp/dockerd.log 2>&1 &
  for _ in {1..120}; do
    if as_person env "$socket" docker version >/dev/null 2>&1; then break; fi
    sleep 1
  done
  as_person env "$socket" docker import --change 'ENV FROM_IMAGE="a b=c"' /servers.tar servers ||
    cat /tmp/dockerd.log
  as_person env "$socket" VERIGATE_ENGINE=docker "$@"
}
