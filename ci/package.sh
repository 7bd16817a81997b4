#!/bin/sh
# Makes a .deb and a relocatable tarball in $1/dist, from the finished build in $1.
set -eu
build=$(realpath "$1")
name=verigate-$("$build/verigate" --version | cut -d' ' -f2)-linux-$(uname -m)
rm -rf "$build/dist"
cpack --config "$build/CPackConfig.cmake" -G DEB -B "$build/dist" >/dev/null

tree=$build/dist/$name
cmake --install "$build" --prefix "$tree" --component program --strip >/dev/null
# An RPATH, unlike a RUNPATH, also serves the libraries' own libraries.
patchelf --force-rpath --set-rpath "\$ORIGIN/../lib/verigate" "$tree/bin/verigate"
mkdir -p "$tree/lib/verigate" "$tree/share/doc/verigate/libraries"
# The C library must be the host's own.
find "$build/sandbox" "$build/runner" -maxdepth 1 \( -name verigate -o -name '*.so' \) \
  -exec ldd {} + | awk '$2 == "=>" { print $3 }' | sort -u |
  grep -Ev '/lib(c|m|dl|rt|pthread|resolv)\.so' | while read -r library; do
  cp -L "$library" "$tree/lib/verigate"
  package=$(dpkg-query -S "*/${library##*/}" | sed 's/:.*//;q')
  cp -L "/usr/share/doc/$package/copyright" "$tree/share/doc/verigate/libraries/$package" ||
    echo "package: no licence text found for $library" >&2
done
tar -C "$build/dist" --owner=0 --group=0 -czf "$tree.tar.gz" "$name"
rm -rf "$tree" "$build/dist/_CPack_Packages"
cd "$build/dist"
sha256sum -- *.deb *.tar.gz | tee SHA256SUMS
