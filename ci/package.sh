#!/bin/sh
# Fills $1/dist from the finished build in $1: the .deb and, for each architecture that follows, the
# static program and its tarball. With none named, that is this machine's.
set -eu
build=$(realpath "$1")
shift
dist=$build/dist version=$(ci/version.sh)
# Every archive's files get this time, so that building twice gives the same bytes.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || echo 0)}
export SOURCE_DATE_EPOCH LC_ALL=C
umask 022

rm -rf "$dist"
cpack --config "$build/CPackConfig.cmake" -G DEB -B "$dist" >/dev/null
rm -rf "$dist/_CPack_Packages"
if [ $# = 0 ] && ! grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
  echo "The static program is built on Debian 12, so this made only the .deb. See docs/releasing.md."
  cd "$dist" && sha256sum -- *.deb | tee SHA256SUMS
  exit
fi
[ $# != 0 ] || set -- "$(uname -m)"

for machine; do ci/release/program.sh "$build" "$machine"; done
ci/release/notices.sh "$build" "$@" >"$dist/NOTICES.txt"
for machine; do
  name=verigate-$version-linux-$machine
  install -m 755 "$build/release/$machine/bin/verigate" "$dist/$name"
  cmake --install "$build" --prefix "$dist/tree/$name" --component program >/dev/null
  cp "$dist/$name" "$dist/tree/$name/bin/verigate"
  cp "$dist/NOTICES.txt" "$dist/tree/$name/share/doc/verigate"
  tar -C "$dist/tree" --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX \
    --mtime="@$SOURCE_DATE_EPOCH" -I 'gzip -9n' -cf "$dist/$name.tar.gz" "$name"
done
rm -rf "$dist/tree"
ci/release/publishable.sh "$dist" "$version"
cat "$dist/SHA256SUMS"
