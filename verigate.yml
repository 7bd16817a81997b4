# `make verify` runs this. The other tests start sandboxes, which cannot nest in this one.
checks:
  format:
    run: make check-format SETUP=no
    fix: make format SETUP=no
    inputs: ['*.[ch]pp', /.clang-format, /Makefile, /ci/format.sh]
  build:
    run: make build-tests SETUP=no
    inputs: [/matrix/, /receipts/, /runner/, /sandbox/, /tests/, /CMakeLists.txt, /Makefile, /cmake/]
    # A clean run builds from nothing.
    writable: ~/.cache/ccache
    env:
      CMAKE_BUILD_TYPE: None
      CMAKE_CXX_COMPILER_LAUNCHER: ccache
      CXXFLAGS: -fpch-preprocess
      CCACHE_SLOPPINESS: pch_defines,time_macros,include_file_mtime,include_file_ctime
  unit:
    run: ctest --test-dir build --parallel 2 --output-on-failure --no-tests=error --label-regex unit
    inputs: [/ci/layers.sh]
    needs: [build]
