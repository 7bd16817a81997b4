// What a container shows of the host.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sandbox/policy.hpp"

namespace verigate::sandbox {

struct Bind {
  std::filesystem::path source;
  std::filesystem::path target;
  bool writable = false;

  bool operator==(const Bind&) const = default;
};

/// Makes the files that cover others, in an empty folder that no command can reach.
class Covers {
 public:
  explicit Covers(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::filesystem::path file(std::string_view content, mode_t mode);
  std::filesystem::path folder(mode_t mode);

 private:
  std::filesystem::path folder_;
  unsigned count_ = 0;
};

/// The mounts for the policy's rules, parents first. A rule that hides what no other shows needs
/// none. Throws std::system_error.
std::vector<Bind> lay_out(const Policy& policy, Covers& covers);

}  // namespace verigate::sandbox
