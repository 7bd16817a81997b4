#!/bin/sh
# Compiles the code that depends on the architecture for aarch64, into the folder $1.
set -eu
mkdir -p "$1"
set -- aarch64-linux-gnu-g++ -std=c++20 -Wall -Werror -I. -o "$1/aarch64"
"$@" -static sandbox/init/*.cpp sandbox/os/cgroups.cpp sandbox/os/fd.cpp sandbox/os/message.cpp \
  sandbox/os/mount_table.cpp
# libseccomp's headers are the same everywhere.
"$@" -c -idirafter /usr/include sandbox/native/seccomp_filter.cpp
