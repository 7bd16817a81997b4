#pragma once

#include <future>
#include <string>

#include "receipts/digest.hpp"

namespace verigate::runner {

/// A log's text and its digest. A long one is hashed on another thread as it grows.
class LogText {
 public:
  /// It never grows beyond `limit`.
  explicit LogText(std::size_t limit) : limit_(limit) {}
  LogText(const LogText&) = delete;
  LogText& operator=(const LogText&) = delete;
  ~LogText() = default;

  void append(std::string_view text);
  [[nodiscard]] std::size_t size() const { return text_.size(); }

  struct Finished {
    std::string text;
    receipts::Digest digest;
  };
  Finished finish();

 private:
  void wait_for_hashing();

  std::size_t limit_;
  std::string text_;
  receipts::Hasher hasher_;
  std::size_t hashed_ = 0;
  std::future<void> hashing_;  ///< Last, since it uses the others until it is destroyed.
};

}  // namespace verigate::runner
