#!/bin/sh
# Builds the static program for the architecture $2, as $1/release/$2/bin/verigate. The folder above
# has it with its symbols. LIBRARIES is where its libraries are cached.
set -eu
fail() { echo "release: $*" >&2 && exit 1; }
build=$1/release/$2 tools=$2-linux-gnu
libraries=$(realpath -m "${LIBRARIES:-$1/release/libraries}/$2")
grep -qx VERSION_CODENAME=bookworm /etc/os-release ||
  fail "the static program is built on Debian 12. Use its container image, debian:12."

ci/release/libraries.sh "$2" "$libraries"
# The bytes must not depend on the caller's flags.
unset CFLAGS CXXFLAGS LDFLAGS CMAKE_BUILD_TYPE
cmake -S . -B "$build" -G Ninja --log-level=WARNING -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$2" \
  -DCMAKE_C_COMPILER="$tools-gcc" -DCMAKE_CXX_COMPILER="$tools-g++" \
  -DVERIGATE_STATIC_LIBRARIES="$libraries" -DVERIGATE_WERROR="${WERROR:-OFF}"
cmake --build "$build" --parallel "${JOBS:-$(nproc)}" --target verigate

program=$build/bin/verigate
mkdir -p "$build/bin"
"$tools-strip" -o "$program" "$build/verigate"
for file in "$program" "$build/sandbox/verigate_init"; do
  ! "$tools-readelf" --program-headers --dynamic "$file" | grep -Eq 'INTERP|NEEDED' || fail "$file is not static"
done
[ "$(wc -c <"$program")" -le 15000000 ] || fail "$program is larger than 15 MB"
