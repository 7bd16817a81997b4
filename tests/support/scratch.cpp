#include "tests/support/scratch.hpp"

#include <fcntl.h>

#include <cstdlib>

#include <gtest/gtest.h>

#include "runner/base/files.hpp"

namespace verigate::testing {

namespace os = sandbox::os;

Scratch::Scratch(const fs::path& parent) {
  std::string name = fs::canonical(parent) / "verigate-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) os::throw_errno("create " + name);
  path_ = name;
}

Scratch::~Scratch() {
  EXPECT_NO_THROW(runner::remove_tree(runner::open_folder(AT_FDCWD, path_.parent_path()).get(),
                                      path_.filename()));
}

void write_file(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  os::write_all(os::open_file(path, O_WRONLY | O_CREAT | O_TRUNC, 0644).get(), bytes);
}

std::string read_file(const fs::path& path) {
  return os::read_all(os::open_file(path, O_RDONLY).get());
}

}  // namespace verigate::testing
