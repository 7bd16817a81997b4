#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace verigate::sandbox {

inline constexpr std::uint64_t kDefaultProcesses = 4096;

/// Bounds on a command together with all its descendants.
struct Limits {
  std::optional<std::uint64_t> memory_bytes;  ///< Resident, with the files in private folders.
  std::optional<std::uint64_t> processes;     ///< Threads count. kDefaultProcesses if empty.
  std::optional<std::uint64_t> open_files;    ///< For each process.
  std::optional<std::chrono::milliseconds> cpu;

  bool operator==(const Limits&) const = default;
};

/// The limits that end a command. Running out of open files is an error that it handles itself.
enum class Limit : std::uint8_t { kMemory, kProcesses, kCpu };

std::string name_of(Limit limit);

/// On cgroup v2, a cgroup with a process in it can give its children no memory limit. If the caller
/// is alone in one that it may manage, this moves it to a leaf for as long as the object lives.
class CgroupClaim {
 public:
  CgroupClaim();
  CgroupClaim(const CgroupClaim&) = delete;
  CgroupClaim& operator=(const CgroupClaim&) = delete;
  ~CgroupClaim();

 private:
  void undo();

  std::string folder_;
};

}  // namespace verigate::sandbox
