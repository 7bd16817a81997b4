#pragma once

#include <poll.h>

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace verigate::sandbox {

/// Bytes on their way from one socket to another. No call waits.
struct Flow {
  int from = -1;
  int to = -1;
  std::string pending;  ///< Received, and not yet sent.
  std::uint64_t allowance = std::numeric_limits<std::uint64_t>::max();  ///< The rest is dropped.
  bool ended = false;

  /// What must be ready for advance() to get further.
  [[nodiscard]] pollfd awaits() const;
  void take(std::string_view bytes);
  /// False, as for the next, if the connection is broken.
  bool receive();
  bool advance();
};

}  // namespace verigate::sandbox
