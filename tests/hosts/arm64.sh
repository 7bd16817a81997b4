#!/usr/bin/env bash
# Runs the static program for aarch64 on Debian's arm64 kernel, under emulation and with no network:
#   arm64.sh BUILD
# GUEST is where the guest is cached, and PATIENCE the seconds after which it counts as hung.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=ci/debian.sh
. "$here/../../ci/debian.sh"
build=$(realpath "$1")
guest=$(realpath -m "${GUEST:-$build/hosts/guest}/arm64")
log=$build/hosts/logs/arm64.log

# Packages are only unpacked, so no arm64 program has to run here.
build_guest() {
  rm -rf --one-file-system "$guest"
  mkdir -p "$guest"
  sources_for bookworm | mmdebstrap --quiet --architectures=arm64 --variant=extract \
    --include=bash,dash,coreutils,git,grep,sed,iproute2,kmod,mount,util-linux bookworm "$guest/root" -
  unpack_kernel "$guest/apt" bookworm arm64 linux-image-cloud-arm64 "$guest/kernel"
  mv "$guest"/kernel/boot/vmlinuz-* "$guest/vmlinuz"
  find "$guest/kernel" -name overlay.ko -exec cp {} "$guest/root" ';'
  rm -rf "$guest"/{apt,kernel} "$guest"/root/usr/share/{doc,locale,man}
  mkdir -p "$guest"/root/{dev,proc,sys,run,root,home,srv}
  install -d -m 1777 "$guest"/root/{tmp,var/tmp}
  printf 'root:x:0:0::/root:/bin/bash\nperson:x:1000:1000::/home/person:/bin/bash\n' >"$guest/root/etc/passwd"
  printf 'root:x:0:\nperson:x:1000:\n' >"$guest/root/etc/group"
}

recipe=$(sha256sum <"$0")
if [[ ! -f $guest/recipe || $(<"$guest/recipe") != "$recipe" ]]; then
  build_guest
  echo "$recipe" >"$guest/recipe"
fi

began=$SECONDS
install "$build/release/aarch64/bin/verigate" "$guest/root/usr/bin/verigate"
install "$here/arm64-job.sh" "$guest/root/job"
mkdir -p "${log%/*}"
rm -f "$guest/root.img" "$log"
mkfs.ext4 -q -d "$guest/root" "$guest/root.img" 600M >/dev/null
timeout --foreground "${PATIENCE:-1200}" qemu-system-aarch64 -machine virt -cpu cortex-a72 -accel tcg -m 1G \
  -nodefaults -nic none -display none -no-reboot -kernel "$guest/vmlinuz" \
  -append 'root=/dev/nvme0n1 rootwait rw console=ttyAMA0 quiet panic=-1 oops=panic mitigations=off init=/job' \
  -drive "file=$guest/root.img,format=raw,if=none,id=root,cache=unsafe" -device nvme,drive=root,serial=root \
  -serial "file:$log" </dev/null || true
if said=$(tr -d '\r' <"$log" | sed -n 's/^job passed: //p' | grep .); then
  printf '%-7s %-14s %4d s  %s\n' ok arm64 $((SECONDS - began)) "$said"
else
  printf '%-7s %-14s %4d s  see %s\n' FAILED arm64 $((SECONDS - began)) "$log" && exit 1
fi
