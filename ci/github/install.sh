#!/usr/bin/env bash
# Finds, downloads or builds verigate for the action, and lets it create namespaces.
set -euo pipefail

source=$(realpath "$(dirname "$0")/../..")
cache=${RUNNER_TOOL_CACHE:-$HOME/.cache}/verigate

fail() {
  echo "::error title=verigate::$1"
  exit 2
}

fetch() {
  curl --fail --silent --show-error --location --retry 3 --output "$scratch/archive" --url "$GATE_ARCHIVE_URL" ||
    fail "The input 'archive-url' could not be fetched."
  [[ $(sha256sum <"$scratch/archive") == "$name  -" ]] ||
    fail "The archive does not have the checksum in 'archive-sha256'."
  mkdir "$scratch/ready"
  tar -xf "$scratch/archive" -C "$scratch/ready" --strip-components=1 --no-same-owner
}

# Fails if there is no release of this very source to be had. A release that is not sound ends the job.
download() {
  local said status=0
  said=$(PATH=$scratch/ready/bin:$PATH sh "$source/install.sh" --dir "$scratch/ready/bin" --releases "$releases" \
    --version "$version" --source "$digest" 2>&1) || status=$?
  said=${said#verigate: } said=${said//%/%25} said=${said//[$'\r\n']/ }
  case $status in
    0) echo "Downloaded verigate $version, and checked its SHA-256." ;;
    3) echo "::notice title=verigate::$said The action builds its own source instead, which takes minutes." && false ;;
    *) fail "$said" ;;
  esac
}

build() {
  echo "::group::Building verigate, once for this runner"
  make -C "$source" BUILD="$scratch/build" all
  install -D "$scratch/build/verigate" "$scratch/ready/bin/verigate"
  echo "::endgroup::"
}

# Empty for an action in the workspace, which comes from no repository.
own_releases() {
  local repository=${GATE_REPOSITORY:-} path=${GITHUB_ACTION_PATH:-} temp=${RUNNER_TEMP:-}
  # Inside another composite action, the context names that one. The runner's folder does not.
  if [[ $path =~ ^"${temp%/*}"/_actions/([^/]+/[^/]+)/ ]]; then repository=${BASH_REMATCH[1]}; fi
  [[ -z $repository || -z ${GATE_SERVER:-} ]] || echo "$GATE_SERVER/$repository/releases"
}

short_digest() { sha256sum | cut -c-32; }

# Makes the cache's entry $1 the one in use, and tells whether its program starts.
cached() {
  folder=$cache/$1-$(uname -m)
  program=$folder/bin/verigate
  "$program" --version >/dev/null 2>&1
}

make_scratch() {
  mkdir -p "$cache"
  scratch=$(mktemp -d -p "$cache")
  trap 'rm -rf "$scratch"' EXIT
}

# Moves what is ready to the cache's entry $1, unless another job on this runner was quicker.
keep() {
  if cached "$1"; then return; fi
  # A cached build may have lost its libraries.
  [[ ! -e $folder ]] || mv -T "$folder" "$scratch/broken" || true
  mv -T "$scratch/ready" "$folder" 2>/dev/null || "$program" --version
}

use_archive() {
  name=${GATE_ARCHIVE_SHA256:-}
  name=${name,,}
  [[ $name =~ ^[0-9a-f]{64}$ ]] || fail "The input 'archive-url' needs 'archive-sha256', 64 hex digits."
  if cached "$name"; then return; fi
  make_scratch
  fetch
  keep "$name"
}

use_own_version() {
  version=$(sh "$source/ci/version.sh")
  digest=$(sh "$source/ci/source-digest.sh" "$source")
  releases=${VERIGATE_RELEASES:-$(own_releases)}
  # Whoever pins a checksum wants no other download.
  if [[ -n ${GATE_ARCHIVE_SHA256:-} ]]; then
    echo "::warning title=verigate::The input 'archive-sha256' needs 'archive-url', so the action builds its own source."
    releases=
  fi
  local released built
  released=$(short_digest <<<"$digest $releases")
  # A build needs the libraries of the system that it was made on.
  built=$(cat /etc/os-release - <<<"$digest" | short_digest)
  if cached "$released" || cached "$built"; then return; fi
  make_scratch
  if [[ -n $releases ]] && download; then
    keep "$released"
  else
    build
    keep "$built"
  fi
}

wants_profile() {
  case ${GATE_APPARMOR:-auto} in
    true) ;;
    auto) [[ ${RUNNER_ENVIRONMENT:-} == github-hosted ]] || return 1 ;;
    false) return 1 ;;
    *) fail "The input 'apparmor' must be auto, true or false." ;;
  esac
  [[ $(sysctl -n kernel.apparmor_restrict_unprivileged_userns 2>/dev/null) == 1 ]]
}

if ! program=$(command -v verigate); then
  if [[ -n ${GATE_ARCHIVE_URL:-} ]]; then use_archive; else use_own_version; fi
  dirname "$program" >>"$GITHUB_PATH"
fi

if wants_profile; then
  "$program" doctor --apparmor-profile | sudo -n apparmor_parser --replace ||
    echo "::warning title=verigate::The AppArmor profile could not be loaded, so checks may get the weaker landlock sandbox."
fi
echo "program=$program" >>"$GITHUB_OUTPUT"
