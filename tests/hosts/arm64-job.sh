#!/bin/bash
# The first process of the guest that arm64.sh boots.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin

# Runs the rest, and requires the exit status $1 and a line that matches $2.
expect() {
  local said status=0
  said=$("${@:3}" 2>&1) || status=$?
  printf '$ %s\n%s\n' "${*:3}" "$said"
  [[ $status == "$1" ]] && grep -Eq "$2" <<<"$said"
}

# For the sandbox $1, as whoever calls it.
try_gate() {
  cd "$(mktemp -d -p /srv)"
  git init -q .
  echo one >a.txt
  echo 'checks: {read: grep one a.txt, git: git status --short}' >verigate.yml
  git add -A
  git -c user.name=Test -c user.email=test@example.org commit -qm first
  expect 0 . verigate probe --sandbox "$1"
  expect 0 "sandbox $1" verigate run --sandbox "$1"
  expect 0 ACCEPTED verigate verify
  expect 0 PASSED verigate run --clean --sandbox "$1"
  expect 0 fake cat "$HOME/secret"
  expect 1 FAILED verigate run --sandbox "$1" --check c "cat $HOME/secret"
  expect 3 a.txt verigate run --sandbox "$1" --check c 'echo two >> a.txt'
}

if (($$ != 1)); then
  set -e
  echo fake >"$HOME/secret"
  try_gate namespaces
  try_gate landlock
  exit
fi

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir -p /dev/pts /dev/shm
mount -t devpts -o ptmxmode=0666 devpts /dev/pts
ln -s /proc/self/fd /dev/fd
ip link set lo up
insmod /overlay.ko
chmod 1777 /srv
install -d -o person -g person /home/person
[[ $(uname -m) == aarch64 ]] && HOME=/root /job && HOME=/home/person setpriv --reuid=1000 --regid=1000 --clear-groups /job &&
  echo "job passed: probe and the gate, with both sandboxes and users, on $(uname -srm)"
sleep 1
echo b >/proc/sysrq-trigger
