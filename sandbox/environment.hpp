#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace verigate::sandbox {

using Environment = std::map<std::string, std::string>;

inline constexpr const char* kDefaultPath = "/usr/local/bin:/usr/bin:/bin";

Environment current_environment();

/// The value, or empty text if the variable is not set.
std::string value_of(const Environment& environment, const std::string& name);

/// "NAME=value" strings, as exec takes them.
std::vector<std::string> assignments(const Environment& environment);

/// $HOME, else the account's home folder.
std::optional<std::filesystem::path> home_of(const Environment& environment);

/// The absolute entries of PATH, in order.
std::vector<std::filesystem::path> search_path(const Environment& environment);

/// Finds a program on PATH, passing over any that lies in `untrusted`.
std::optional<std::filesystem::path> find_program(const std::string& name,
                                                  const Environment& environment,
                                                  const std::filesystem::path& untrusted);

/// The words that run a shell line, stopping at its first failure.
std::vector<std::string> shell_words(const std::string& line, const Environment& environment,
                                     const std::filesystem::path& untrusted);
/// The same for a container, where only its own /bin/sh can look for the best shell.
std::vector<std::string> shell_words_in_image(const std::string& line);

}  // namespace verigate::sandbox
