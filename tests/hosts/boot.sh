#!/bin/sh
# Boots a guest with no network, and returns when it is off or has had its time:
#   boot.sh KERNEL INIT DISK LAB LOG SECONDS [PROCESSORS]
# DISK is the root, with any QEMU drive options. LAB is a folder, which the guest sees at /lab and whose
# `job` it runs. What that prints goes to LOG.log, and the kernel's console to LOG.console.
set -eu
kernel=$1 init=$2 disk=$3 lab=$4 log=$5 seconds=$6
case $init in
  systemd) start='systemd.unit=lab.target systemd.show_status=0' ;;
  plain) start='init=/usr/local/sbin/lab-init' ;;
  *) echo "test-hosts: there is no init '$init'" >&2 && exit 2 ;;
esac
trap 'rm -f "$lab.img"' EXIT
rm -f "$lab.img" "$log.log" "$log.console"
mkfs.ext4 -q -O ^has_journal -d "$lab" "$lab.img" "$(($(du -sm "$lab" | cut -f1) + 64))M" >/dev/null
# The disks are of two kinds, because two of one kind would race for their names.
# With addresses that stay the same, the emulator need not translate each program again.
timeout --foreground "$seconds" qemu-system-x86_64 -accel tcg -smp "${7:-1}" -m 2G -nodefaults -nic none \
  -display none -no-reboot -kernel "$kernel" \
  -append "root=/dev/nvme0n1 rw console=ttyS0 quiet panic=-1 oops=panic mitigations=off norandmaps $start" \
  -drive "file=$disk,format=raw,if=none,id=root,cache=unsafe" -device nvme,drive=root,serial=root \
  -drive "file=$lab.img,format=raw,if=virtio,snapshot=on" \
  -serial "file:$log.console" -serial "file:$log.log" </dev/null
