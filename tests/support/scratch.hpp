#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace verigate::testing {

namespace fs = std::filesystem;

/// A temporary folder, removed with all that is in it.
class Scratch {
 public:
  explicit Scratch(const fs::path& parent = fs::temp_directory_path());
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// Creates the file's folders too.
void write_file(const fs::path& path, std::string_view bytes);
std::string read_file(const fs::path& path);

}  // namespace verigate::testing
