# What a file in hosts/ may set. It is read both outside the guest and in it.
# shellcheck shell=bash disable=SC2034

kernel=6.1   # One that guest.sh names.
init=systemd # Or `plain`, which boots faster.
processors=1

# What doctor must say: the backend; whole, partial or none; and delegated or watchdog.
backend=namespaces overlays=whole cgroups=watchdog

# The gtest filter, and parts to make it of. A test takes some seconds here, so the parts are small.
anywhere='As/ThisHost.*'
with_landlock='As/Loopback.ServersAndClients*/User:As/Loopback.Ipv6*/User:As/Loopback.UnixSockets*/Root'
with_landlock+=':As/Loopback.NoServer*/Root:As/Loopback.APortIsNever*/User:As/Loopback.Racing*/User'
with_landlock+=':As/Loopback.TheMachinesOwn*/User:As/Loopback.AUdpSocket*/User'
with_namespaces='As/Isolation.TheHostsListeners*:As/Isolation.SocketsInVisible*'
with_namespaces+=':As/Isolation.NoCheckFinds*:As/Modes.ReadOnlyMakes*:As/Supervision.NoDescendantOutlivesItsCheck/*'
with_overlays='As/Overlays.FoldersIn*:As/Overlays.SoCanThose*:As/ForeignFiles.GitWritesInACheckout*'
with_overlays+=':As/ForeignFiles.ASharedCache*'
tests=$anywhere

# The only tests that may skip, as in ../allowed-skips.txt.
skips=()

# Where the tests find verigate, attempt and without.
programs=/lab/bin

# Outside: adds files to the folder $2, which the guest sees at /lab, from the build in $1.
provide() { :; }

# In the guest, as root: runs a command on the host that is under test.
enter() { "$@"; }

# The Dockerfile's base, with the packages of its last stage. Docker and podman both have it.
image=debian:12-slim

# In the guest: runs a command as an ordinary user who has a session of systemd's.
as_person() {
  systemctl start user@1000.service
  setpriv --reuid=person --regid=person --init-groups env HOME=/home/person USER=person \
    XDG_RUNTIME_DIR=/run/user/1000 XDG_DATA_HOME=/home/person/.local/share \
    DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/1000/bus "$@"
}
