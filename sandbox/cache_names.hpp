#pragma once

#include <string_view>

namespace verigate::sandbox {

/// Whether a tool must be able to write to this entry of a cache folder. Where no overlay can be
/// had, such entries are left out, and the others are shown read-only.
inline bool is_written_by_tools(std::string_view name) {
  const bool is_shard =
      name.size() <= 2 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  return is_shard || name == "go-build" || name == "ccache" || name == "_logs" || name == "tmp" ||
         name == "trim.txt";
}

}  // namespace verigate::sandbox
