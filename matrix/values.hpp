#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "matrix/matrix.hpp"

// Single values, as the file and the command line both spell them. Each throws MatrixError.
namespace verigate::matrix {

/// "90" (seconds), "90s", "1m30s", "1.5h", "250ms" or "2d".
std::chrono::milliseconds parse_duration(const std::string& text, const Location& where);

/// "4096", "64K", "1.5MiB" (powers of 1024) or "2MB" (powers of 1000).
ByteSize parse_size(const std::string& text, const Location& where);

/// A whole number from `least` to `most`.
std::uint64_t parse_count(const std::string& text, const Location& where, std::uint64_t least,
                          std::uint64_t most);

bool parse_boolean(const std::string& text, const Location& where);
Profile parse_profile(const std::string& text, const Location& where);
WorkspaceMode parse_workspace_mode(const std::string& text, const Location& where);

Backend parse_backend(const std::string& text, const Location& where);
NetworkMode parse_network_mode(const std::string& text, const Location& where);
Decision parse_decision(const std::string& text, const Location& where);
std::string parse_check_name(const std::string& text, const Location& where);
std::string parse_variable_name(const std::string& text, const Location& where);
/// A variable's name, in which `*` stands for any text.
std::string parse_variable_pattern(const std::string& text, const Location& where);
std::string parse_redact_pattern(const std::string& text, const Location& where);
std::string parse_ignore_pattern(const std::string& text, const Location& where);
/// A gitignore line that is meant to match something in the workspace.
std::string parse_workspace_pattern(const std::string& text, const Location& where);
std::string parse_path(const std::string& text, const Location& where);
std::string parse_report_path(const std::string& text, const Location& where);
std::string parse_output_path(const std::string& text, const Location& where);
std::string parse_argument(const std::string& text, const Location& where);
ShellLine parse_shell_line(const std::string& text, const Location& where);

std::uint16_t parse_port(const std::string& text, const Location& where);
/// "5432", "postgres:5432", "[fd00::1]:5432" or "/run/redis.sock".
Server parse_server(const std::string& text, const Location& where);
/// A name as Docker and podman take it, or empty text for none.
std::string parse_image(const std::string& text, const Location& where);

/// As the matrix spells it.
std::string name_of(const Server& server);
std::string_view name_of(Backend backend);
std::string_view name_of(NetworkMode mode);
std::string_view name_of(Decision decision);
std::string_view name_of(Profile profile);
std::string_view name_of(WorkspaceMode mode);

}  // namespace verigate::matrix
