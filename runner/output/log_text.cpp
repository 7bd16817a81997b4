#include "runner/output/log_text.hpp"

#include <algorithm>
#include <utility>

#include "runner/parallel.hpp"
#include "sandbox/os/memory.hpp"

namespace verigate::runner {

void LogText::append(std::string_view text) {
  constexpr std::size_t kLarge = std::size_t{4} << 20U;
  if (const std::size_t size = text_.size() + text.size();
      size > std::max(text_.capacity(), kLarge)) {
    // In long strides: reserving touches no memory, and each step copies it all.
    wait_for_hashing();
    sandbox::os::reserve_large(text_, std::max(size, std::min(4 * size, limit_)));
  }
  text_ += text;
  if (text_.size() - hashed_ <= kLarge) return;
  wait_for_hashing();
  const std::string_view fresh =
      std::string_view(text_).substr(std::exchange(hashed_, text_.size()));
  hashing_ = in_background([this, fresh] { hasher_.add(fresh); });
}

LogText::Finished LogText::finish() {
  wait_for_hashing();
  const receipts::Digest digest = hasher_.add(std::string_view(text_).substr(hashed_)).finish();
  return {std::move(text_), digest};
}

void LogText::wait_for_hashing() {
  if (hashing_.valid()) hashing_.get();
}

}  // namespace verigate::runner
