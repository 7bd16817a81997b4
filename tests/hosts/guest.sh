#!/usr/bin/env bash
# Builds the lab's kernels and disk in the folder $1, unless they are there and up to date.
# Nothing of the program is in them. MIRROR and SECURITY_MIRROR replace this host's Debian sources.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=ci/debian.sh
. "$here/../../ci/debian.sh"
cache=$(realpath -m "$1")
work=$cache/work

suite=bookworm
packages=git,make,kmod,mount,iproute2,procps,bubblewrap,systemd-sysv,udev,dbus,dbus-user-session
packages+=,libpam-systemd,apparmor,docker.io,podman,crun,iptables
packages+=,uidmap,rootlesskit,slirp4netns,fuse-overlayfs,python3-minimal,libpython3-stdlib,hyperfine
# Name, suite and package. The cloud kernels boot from NVMe with no initrd.
kernels=('5.10 bullseye linux-image-cloud-amd64'
  '6.1 bookworm linux-image-cloud-amd64'
  '6.12 bookworm linux-image-6.12-cloud-amd64')

fail() { echo "test-hosts: $*" >&2 && exit 1; }

# Unpacks a kernel, and moves its modules into the guest.
add_kernel() {
  local name=$1 unpacked=$work/kernel-$1 release
  unpack_kernel "$work/apt-$2" "$2" amd64 "$3" "$unpacked"
  release=$(basename "$unpacked"/boot/vmlinuz-*)
  release=${release#vmlinuz-}
  mv "$unpacked/boot/vmlinuz-$release" "$cache/vmlinuz-$name"
  mkdir -p "$work/root/usr/lib/modules"
  mv "$(find "$unpacked" -type d -path "*/lib/modules/$release")" "$work/root/usr/lib/modules"
  chroot "$work/root" depmod "$release"
}

bootstrap() {
  # As in Debian's slim images.
  sources_for "$suite" | mmdebstrap --aptopt='Acquire::Check-Valid-Until "false"' \
    --dpkgopt='path-exclude=/usr/share/'{doc,info,locale,man}'/*' "${@:2}" "$suite" "$1" -
}

# The Dockerfile's last stage, as far as it needs the network.
add_image() {
  [[ $("$here/dockerfile.sh" base) == debian:12-slim ]] || fail "the Dockerfile's base is no longer $suite"
  "$here/dockerfile.sh" online >"$work/online.sh"
  bootstrap "$work/root/image.tar" --variant=minbase \
    --customize-hook="chroot \"\$1\" sh -ec \"\$(cat '$work/online.sh')\" </dev/null"
}

# PostgreSQL and Redis, with what the tests need around them. Every megabyte slows the import.
add_servers() {
  local root=$work/servers
  bootstrap "$root" --variant=extract \
    --include=bash,dash,coreutils,findutils,grep,sed,procps,util-linux,git,postgresql-15,redis-server
  rm -rf "$root"/usr/lib/*/{libLLVM*,libz3*,perl*,libperl*,gconv} "$root"/usr/lib/postgresql/*/lib/{bitcode,llvmjit*} \
    "$root"/usr/share/{doc,i18n,info,locale,man,perl*} "$root"/usr/bin/perl* "$root"/var/{cache,lib}/apt \
    "$root"/usr/lib/git-core/{git-{daemon,http-*,imap-send,remote-*,shell},scalar} "$root"/usr/bin/{git-shell,scalar}
  install -d -m 1777 "$root/tmp" "$root/var/tmp"
  printf 'root:x:0:0::/root:/bin/bash\nnobody:x:65534:65534::/nonexistent:/bin/false\n' >"$root/etc/passwd"
  printf 'root:x:0:\nnogroup:x:65534:\n' >"$root/etc/group"
  tar -C "$root" -cf "$work/root/servers.tar" .
}

# Importing is slow under emulation, so it is done once.
import_image() {
  mkdir "$work/lab"
  cat >"$work/lab/job" <<JOB
set -e
systemctl start docker
docker import /image.tar $("$here/dockerfile.sh" base)
docker import --change 'ENV FROM_IMAGE="a b=c"' /servers.tar servers
systemctl stop docker containerd
podman import --change 'ENV FROM_IMAGE="a b=c"' /servers.tar servers
podman import /image.tar $("$here/dockerfile.sh" base)
rm /image.tar
JOB
  "$here/boot.sh" "$cache/vmlinuz-6.1" systemd "$cache/root.img" "$work/lab" "$cache/import" 1500
  grep -qx 'job ended with 0' "$cache/import.log" || fail "the guest could not import its image; see $cache/import.log"
}

build() {
  bootstrap "$work/root" --variant=apt --include="$packages"
  for kernel in "${kernels[@]}"; do
    # shellcheck disable=SC2086
    add_kernel $kernel
  done
  add_image
  add_servers
  cp -r "$here/guest/." "$work/root"
  mkdir "$work/root/lab"
  echo lab >"$work/root/etc/hostname"
  printf '127.0.0.1 localhost lab\n::1 localhost\n' >"$work/root/etc/hosts"
  : >"$work/root/etc/resolv.conf"
  chroot "$work/root" useradd --create-home --uid 1000 person
  mkfs.ext4 -qF -d "$work/root" "$cache/root.img" 4G
  import_image
}

recipe=$(cd "$here" && { cat guest.sh && find guest -type f | sort | xargs cat && ./dockerfile.sh base &&
  ./dockerfile.sh online; } | sha256sum)
[[ -f $cache/recipe && $(<"$cache/recipe") == "$recipe" ]] && exit 0

((EUID == 0)) || fail "building the guest needs root"
sources_for "$suite" >/dev/null
echo "Building the guest in $cache, which takes some minutes. Its log is build.log."
rm -rf --one-file-system "$work" "$cache/recipe" "$cache/root.img"
mkdir -p "$work"
exec 3>&2
trap 'tail "$cache/build.log" >&3' EXIT
build >"$cache/build.log" 2>&1
trap - EXIT
rm -rf --one-file-system "$work"
echo "$recipe" >"$cache/recipe"
