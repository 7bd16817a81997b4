#!/usr/bin/env bash
# Gathers what the static program links, for the architecture $1, in the folder $2: include/, lib/,
# and each package's version and licence in notices/. It installs nothing, and does nothing more
# while Debian's versions stay the same.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=ci/debian.sh
. "$here/../debian.sh"
machine=$1 folder=$(realpath -m "$2")
triplet=$machine-linux-gnu work=$folder/work

packages=(libc6-dev libexpat1-dev libgit2-dev libhttp-parser-dev libmbedtls-dev libpcre2-dev
  libpcre3-dev libre2-dev libseccomp-dev libssl-dev libyaml-cpp-dev zlib1g-dev)

# A package's folder in doc/ may be a link to that of its shared library.
licence_of() {
  local doc=$work/root/usr/share/doc
  if [[ -L $doc/$1 ]]; then
    apt-get "${apt_options[@]}" download "$(readlink "$doc/$1")"
    dpkg-deb -x "$(readlink "$doc/$1")"_*.deb "$work/root"
  fi
  cat "$doc/$1/copyright"
}

unpack_archives() {
  local package
  apt-get "${apt_options[@]}" download "${packages[@]}"
  for package in "${packages[@]}"; do
    dpkg-deb -x "$package"_*.deb "$work/root"
    # shellcheck disable=SC2016
    { dpkg-deb -W --showformat '${source:Package} ${source:Version}\n' "$package"_*.deb &&
      licence_of "$package"; } >"$folder/notices/$package"
    # The C library's headers are the compiler's own, which it must find after those of C++.
    [[ $package != libc6-dev ]] || rm -r "$work/root/usr/include"
  done
  cp -r "$work/root/usr/include/." "$work/root/usr/include/$triplet/." "$folder/include"
  cp "$work/root/usr/lib/$triplet"/*.[ao] "$folder/lib"
  # On x86-64 this is a script, which names the host's own files.
  ! grep -q '^GROUP' "$folder/lib/libm.a" || sed -i "s|/usr/lib/$triplet/||g" "$folder/lib/libm.a"
}

# Debian has it only as shared libraries.
build_poco() {
  apt-get "${apt_options[@]}" source poco >/dev/null
  cd poco-*/
  { dpkg-parsechangelog | sed -n 's/^\(Source\|Version\): //p' | paste -sd' ' &&
    cat debian/copyright; } >"$folder/notices/poco"
  cp -r {Foundation,JSON,Net,XML}/include/. "$folder/include"
  local flags=(-O2 -fPIE -w -fstack-protector-strong -ffunction-sections -fdata-sections -DNDEBUG
    -DPOCO_UNBUNDLED -DPOCO_HAVE_FD_EPOLL -DXML_DTD -DXML_NS -I"$folder/include" "-ffile-prefix-map=$folder=.")
  sed -e '/^#/d' -e 's|\(.*\)/\(.*\)|\1/src/\2 -o \1-\2.o|' "$here/poco-files.txt" |
    xargs -L 1 -P "${JOBS:-$(nproc)}" "$triplet-gcc" "${flags[@]}" -c
  printf '%s\n' ./*.o | LC_ALL=C sort | xargs "$triplet-ar" rcsD "$folder/lib/libPoco.a"
}

architecture=$(debian_architecture "$machine")
sources=$(sources_for bookworm && sources_for bookworm deb-src)
private_apt "$folder/apt" "$architecture" <<<"$sources"
recipe=$({
  apt-get "${apt_options[@]}" --print-uris download "${packages[@]}"
  apt-get "${apt_options[@]}" --print-uris source poco
  "$triplet-gcc" --version
  cat "$0" "$here/poco-files.txt"
} | sha256sum)
[[ -f $folder/recipe && $(<"$folder/recipe") == "$recipe" ]] && exit 0

echo "Gathering the libraries for $machine in $folder"
rm -rf "${folder:?}"/{recipe,work,include,lib,notices}
mkdir -p "$folder"/{work,include,lib,notices}
cd "$work"
unpack_archives
(build_poco)
# Packages keep their files' times, and the build must see these as new.
find "$folder"/{include,lib} -type f -exec touch {} +
cd "$folder"
rm -rf "$work"
echo "$recipe" >recipe
