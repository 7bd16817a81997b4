#pragma once

#include <string>
#include <string_view>

#include "runner/redaction/secret_finder.hpp"

namespace verigate::runner {

/// Replaces the secrets in a stream of printable text with [REDACTED]. It works on whole lines, so
/// the result does not depend on how the stream was cut into reads.
class Redactor {
 public:
  explicit Redactor(const SecretFinder& finder) : finder_(finder) {}

  std::string feed(std::string_view text);
  /// As much of an unfinished line as cannot be part of a secret; for when the stream pauses.
  std::string release();
  std::string finish();

 private:
  std::string take(std::size_t size);
  std::string cut_long_line();
  void redact_lines(std::string_view text, std::string& out);
  std::string_view step_through_key(std::string_view text, std::string& out);

  const SecretFinder& finder_;
  std::string pending_;
  bool skipping_line_ = false;
  int key_patience_ = 0;  ///< Above zero inside a private key's block.
  bool after_key_line_ = false;
};

/// Redacts a whole text.
std::string redacted(const SecretFinder& finder, std::string_view text);

}  // namespace verigate::runner
