#!/bin/sh
# Adds to the programs and packages in folder $1 what installs release $2, and checksums over it all.
# VERIGATE_RELEASES is where releases will be, such as https://github.com/OWNER/verigate/releases.
set -eu
export LC_ALL=C
fail() { echo "publishable: $1" >&2 && exit 2; }

[ $# = 2 ] || fail "usage: ci/release/publishable.sh DIST-FOLDER VERSION"
dist=$1 version=$2 releases=${VERIGATE_RELEASES:-}
[ "$version" = "$(ci/version.sh)" ] || fail "CMakeLists.txt has version $(ci/version.sh), not $version"
case $releases in
  '' | https://?* | http://?* | file:///*) releases=${releases%/} ;;
  *) fail "VERIGATE_RELEASES must start with https://, http:// or file:///" ;;
esac

checksums=
for machine in x86_64 aarch64; do
  program=$dist/verigate-$version-linux-$machine
  [ -f "$program" ] || continue
  sum=$(sha256sum <"$program")
  checksums="${checksums:+$checksums }$machine=${sum%% *}"
done
[ -n "$checksums" ] || fail "$dist has no verigate-$version-linux-x86_64 or -aarch64"

source=$(ci/source-digest.sh .)
ci/stamp.sh installer "$version" "$releases" "$checksums" "$source" >"$dist/install.sh"
ci/stamp.sh template "$version" "$releases" "$checksums" "$source" >"$dist/verigate.gitlab-ci.yml"
chmod 755 "$dist/install.sh"
echo "$source" >"$dist/SOURCE-SHA256"

cd "$dist"
rm -f SHA256SUMS
sums=$(sha256sum -- *)
printf '%s\n' "$sums" >SHA256SUMS
