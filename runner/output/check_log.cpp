#include "runner/output/check_log.hpp"

#include <utility>

#include "receipts/text.hpp"

namespace verigate::runner {

CheckLog::CheckLog(const SecretFinder& secrets, matrix::ByteSize limit,
                   std::function<void(std::string_view)> show, fs::path folder)
    : redactor_(secrets), limit_(limit.bytes), show_(std::move(show)), log_(std::move(folder)) {}

void CheckLog::add(std::string_view bytes) {
  bytes_seen_ += std::ssize(bytes);
  if (!bytes.empty()) mid_line_ = !bytes.ends_with('\n');
  // Redaction sees the whole stream, so truncation cannot leave half a secret.
  keep(redactor_.feed(plain_.feed(bytes)));
}

void CheckLog::pause() { keep(redactor_.release()); }

void CheckLog::add_note(std::string_view note) {
  const std::int64_t from_check = bytes_seen_;
  add((mid_line_ ? "\nverigate: " : "verigate: ") + receipts::one_line(note) + "\n");
  bytes_seen_ = from_check;
}

std::string CheckLog::excerpt() const {
  Redactor rest = redactor_;
  return opening_ + before_closing_ + closing_ + rest.finish();
}

LogText::Finished CheckLog::finish() {
  keep(redactor_.feed(plain_.finish()));
  keep(redactor_.finish());
  if (omitted_ > 0 || log_.size() + tail_.size() > limit_) {
    constexpr std::size_t kRoomForMarker = 128;
    trim_tail(limit_ - log_.size() - kRoomForMarker);
    append("\n[verigate: " + std::to_string(omitted_) +
           " bytes of output omitted; 'limits: {output: SIZE}' keeps more]\n");
  }
  append(tail_);
  return log_.finish();
}

void CheckLog::keep(std::string_view text) {
  constexpr std::size_t kPart = std::size_t{512} << 10U;
  (opening_.size() < kPart ? opening_ : closing_) += text;
  if (closing_.size() > kPart) {
    before_closing_ = std::move(closing_);
    closing_.clear();
  }
  if (!head_full_) {
    const std::size_t fits = receipts::character_start(text, limit_ / 2 - log_.size());
    head_full_ = fits < text.size();
    append(text.substr(0, fits));
    text.remove_prefix(fits);
  }
  tail_ += text;
  if (tail_.size() > 2 * limit_) trim_tail(limit_);
}

void CheckLog::append(std::string_view text) {
  log_.append(text);
  if (!text.empty()) show_(text);
}

void CheckLog::trim_tail(std::size_t size) {
  if (tail_.size() <= size) return;
  const std::size_t dropped = receipts::character_start(tail_, tail_.size() - size);
  tail_.erase(0, dropped);
  omitted_ += dropped;
}

}  // namespace verigate::runner
