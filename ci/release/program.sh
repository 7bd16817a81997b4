#!/bin/sh
# Builds the static program for the architecture $2, as $1/release/$2/verigate. LIBRARIES is where
# its libraries are cached.
set -eu
build=$1/release/$2
libraries=$(realpath -m "${LIBRARIES:-$1/release/libraries}/$2")
ci/release/libraries.sh "$2" "$libraries"
# The bytes must not depend on the caller's flags.
unset CFLAGS CXXFLAGS LDFLAGS CMAKE_BUILD_TYPE
cmake -S . -B "$build" -G Ninja --log-level=WARNING -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$2" \
  -DCMAKE_C_COMPILER="$2-linux-gnu-gcc" -DCMAKE_CXX_COMPILER="$2-linux-gnu-g++" \
  -DVERIGATE_STATIC_LIBRARIES="$libraries" -DVERIGATE_WERROR="${WERROR:-OFF}"
cmake --build "$build" --parallel "${JOBS:-$(nproc)}" --target verigate
