# The Dockerfile's last stage with the packaged program, in a default container.
# shellcheck shell=bash disable=SC2034,SC2154
backend=landlock overlays=none
programs=/lab/image/bin

provide() {
  local context=$2/image/context
  mkdir -p "$context/opt/verigate" "$2/image/bin" &&
    tar -xzf "$1"/dist/*-x86_64.tar.gz -C "$context/opt/verigate" --strip-components=1 &&
    "$here/dockerfile.sh" offline >"$context/Dockerfile" &&
    ln -sf /opt/verigate/bin/verigate /lab/bin/attempt /lab/bin/without "$2/image/bin"
}

enter() {
  docker build --quiet --tag verigate /lab/image/context
  # First as a job would call it: by the image's own PATH.
  docker run --rm --volume /lab:/lab:ro --workdir /srv verigate \
    sh -c 'verigate doctor && exec "$@"' - "$@"
}
