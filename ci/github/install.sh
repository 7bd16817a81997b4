#!/usr/bin/env bash
# Finds, fetches or builds verigate for the action, and lets it create namespaces.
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

build() {
  echo "::group::Building verigate, once for this runner"
  make -C "$source" BUILD="$scratch/build" all
  install -D "$scratch/build/verigate" "$scratch/ready/bin/verigate"
  echo "::endgroup::"
}

source_digest() {
  cd "$source"
  { cat /etc/os-release && find CMakeLists.txt matrix receipts runner sandbox -type f -exec sha256sum {} + |
    LC_ALL=C sort; } | sha256sum | cut -c-32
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
  if [[ -n ${GATE_ARCHIVE_URL:-} ]]; then
    obtain=fetch name=${GATE_ARCHIVE_SHA256:-}
    name=${name,,}
    [[ $name =~ ^[0-9a-f]{64}$ ]] || fail "The input 'archive-url' needs 'archive-sha256', 64 hex digits."
  else
    obtain=build name=$(source_digest)
  fi
  folder=$cache/$name-$(uname -m)
  program=$folder/bin/verigate
  # A cached build may have lost its libraries.
  if ! "$program" --version >/dev/null 2>&1; then
    mkdir -p "$cache"
    scratch=$(mktemp -d -p "$cache")
    trap 'rm -rf "$scratch"' EXIT
    "$obtain"
    # Another job on this runner may have been quicker.
    mv -T "$scratch/ready" "$folder" 2>/dev/null || "$program" --version
  fi
  dirname "$program" >>"$GITHUB_PATH"
fi

if wants_profile; then
  "$program" doctor --apparmor-profile | sudo -n apparmor_parser --replace ||
    echo "::warning title=verigate::The AppArmor profile could not be loaded, so checks may get the weaker landlock sandbox."
fi
echo "program=$program" >>"$GITHUB_OUTPUT"
