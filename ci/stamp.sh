#!/bin/sh
# Fills a release's facts into install.sh or the GitLab template, which holds a copy of it.
#   ci/stamp.sh installer|template VERSION [RELEASES CHECKSUMS SOURCE-DIGEST]   prints one
#   ci/stamp.sh                                 brings ci/gitlab/verigate.yml up to date
set -eu
cd "$(dirname "$0")/.."
file=ci/gitlab/verigate.yml
version=${2:-$(ci/version.sh)} releases=${3:-} checksums=${4:-} source=${5:-}

# These go between quotes in a script, by way of sed.
case $version$releases in *[!A-Za-z0-9._~:/%+-]*)
  echo "stamp: the version and the releases' address may have only letters, digits and ._~:/%+-" >&2
  exit 2
  ;;
esac

installer() {
  sed -e "s|^\( *own_version=\)''|\1'$version'|" -e "s|^\( *own_releases=\)''|\1'$releases'|" \
    -e "s|^\( *own_checksums=\)''|\1'$checksums'|" install.sh
}

# A function named $1 that runs the script on standard input, in a shell of its own.
as_function() {
  printf '%s\n' "$1() {" "sh -s -- \"\$@\" <<'END_OF_SCRIPT'"
  sed -e '/^ *#/d' -e '/^$/d'
  printf '%s\n' END_OF_SCRIPT '}'
}

template() {
  sed '/# BEGIN generated/q' "$file"
  echo '    - |'
  {
    echo "# Define the installer of verigate $version."
    echo "gate_version='$version' gate_releases='$releases' gate_source='$source'"
    installer | as_function gate_install
    as_function gate_digest <ci/source-digest.sh
  } | sed 's/^/      /'
  sed -n '/# END generated/,$p' "$file"
}

case ${1:-} in
  installer) installer ;;
  template) template ;;
  '') text=$(template) && printf '%s\n' "$text" >"$file" ;;
  *) echo "stamp: '$1' is neither installer nor template" >&2 && exit 2 ;;
esac
