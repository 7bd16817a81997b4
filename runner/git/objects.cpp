#include "runner/git/objects.hpp"

#include <sys/stat.h>

namespace verigate::runner::git {

Mode mode_from(unsigned bits) {
  if (S_ISLNK(bits)) return Mode::kSymlink;
  if (!S_ISREG(bits)) return Mode::kSubmodule;
  return (bits & S_IXUSR) != 0 ? Mode::kExecutable : Mode::kFile;
}

std::string_view octal(Mode mode) {
  if (mode == Mode::kSubmodule) return "160000";
  if (mode == Mode::kSymlink) return "120000";
  return mode == Mode::kExecutable ? "100755" : "100644";
}

std::string object_header(std::string_view type, std::uint64_t size) {
  return std::string(type) + " " + std::to_string(size) + '\0';
}

Digest blob_id(std::string_view bytes, receipts::Algorithm algorithm) {
  return receipts::Hasher(algorithm).add(object_header("blob", bytes.size())).add(bytes).finish();
}

std::string id_text(const Digest& id, receipts::Algorithm algorithm) {
  const bool is_sha1 = algorithm == receipts::Algorithm::kSha1;
  return id.hex().substr(0, 2 * (is_sha1 ? receipts::kSha1Bytes : receipts::kSha256Bytes));
}

}  // namespace verigate::runner::git
