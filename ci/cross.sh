#!/bin/sh
# Compiles the code that depends on the architecture for aarch64, into the folder $1. It links
# nothing, since libseccomp is only here for this machine; its headers are the same everywhere.
set -eu
source=$PWD
mkdir -p "$1/cross"
cd "$1/cross"
aarch64-linux-gnu-g++ -std=c++20 -Wall -Werror -I"$source" -idirafter /usr/include -c \
  "$source"/sandbox/init/*.cpp "$source"/sandbox/init/broker/*.cpp "$source"/sandbox/os/*.cpp \
  "$source"/sandbox/native/seccomp_filter.cpp
