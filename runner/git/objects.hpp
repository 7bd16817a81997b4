#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runner/base/names.hpp"

// Git's object format.
namespace verigate::runner::git {

enum class Mode : std::uint16_t {
  kFile = 0100644,
  kExecutable = 0100755,
  kSymlink = 0120000,
  kSubmodule = 0160000,
};

/// From the bits that stat gives, or that any version of git has stored.
Mode mode_from(unsigned bits);
std::string_view octal(Mode mode);

/// What git puts before an object's bytes when it hashes them.
std::string object_header(std::string_view type, std::uint64_t size);
Digest blob_id(std::string_view bytes, receipts::Algorithm algorithm);

/// An id as git prints it.
std::string id_text(const Digest& id, receipts::Algorithm algorithm);

}  // namespace verigate::runner::git
