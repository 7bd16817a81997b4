checks:
  configure: cmake -S . -B build -DCMAKE_CXX_FLAGS=-fsanitize=address
  build: cmake --build build
  test: ctest --test-dir build --output-on-failure
