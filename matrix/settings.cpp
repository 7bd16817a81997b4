#include "matrix/settings.hpp"

#include "matrix/commands.hpp"
#include "matrix/network.hpp"
#include "matrix/rules/settings.hpp"
#include "matrix/values.hpp"

namespace verigate::matrix {
namespace {

// Each path is a mount.
constexpr std::size_t kMaxPaths = 256;

auto size_between(ByteSize least, ByteSize most, const char* range) {
  return [=](const std::string& text, const Location& where) {
    const ByteSize size = parse_size(text, where);
    if (size >= least && size <= most) return size;
    throw MatrixError(where, std::string("this limit must be between ") + range,
                      "Write it like 512MiB.");
  };
}

auto count_from(std::uint64_t least, std::uint64_t most = 4'000'000) {
  return [=](const std::string& text, const Location& where) {
    return parse_count(text, where, least, most);
  };
}

void read_limits(const Field& field, Limits& limits) {
  const auto output = size_between({1000}, {std::uint64_t{1} << 30U}, "1KB and 1GiB");
  const auto memory = size_between({8'000'000}, {std::uint64_t{1} << 46U}, "8MB and 65536GiB");
  read_fields(
      mapping_of(field),
      {
          {"memory", [&](const Field& f) { limits.memory = value_of(f, memory); }},
          {"processes", [&](const Field& f) { limits.processes = value_of(f, count_from(1)); }},
          {"open-files", [&](const Field& f) { limits.open_files = value_of(f, count_from(8)); }},
          {"cpu", [&](const Field& f) { limits.cpu = value_of(f, parse_duration); }},
          {"output", [&](const Field& f) { limits.output = value_of(f, output); }},
      });
}

void read_pass_env(const Field& field, Check& check) {
  const auto names = values_of(field, kMaxListItems, parse_variable_pattern);
  check.pass_env.insert(names.begin(), names.end());
}

void read_paths(const Field& field, std::vector<PathSetting>& paths) {
  for (const NodeRef& item : scalars_of(field, kMaxPaths)) {
    if (field.key == "writable" && item->text.find_first_of("*?") != std::string::npos) {
      throw MatrixError(item->where, "'writable' takes no wildcards", "Name the folder itself.");
    }
    paths.push_back({parse_path(item->text, item->where), item->where});
  }
}

}  // namespace

std::vector<Key> setting_keys(Check& check) {
  return {
      cwd_key(check),
      {"timeout", [&](const Field& f) { check.timeout = value_of(f, parse_duration); }},
      {"env", [&](const Field& f) { read_env(f, check.env); }},
      {"pass-env", [&](const Field& f) { read_pass_env(f, check); }},
      {"limits", [&](const Field& f) { read_limits(f, check.limits); }},
      {"readable", [&](const Field& f) { read_paths(f, check.paths.readable); }},
      {"writable", [&](const Field& f) { read_paths(f, check.paths.writable); }},
      {"deny-write", [&](const Field& f) { read_paths(f, check.paths.deny_write); }},
      {"deny-read", [&](const Field& f) { read_paths(f, check.paths.deny_read); }},
      {"network", [&](const Field& f) { read_network(f, check.network); }},
      {"approve", [&](const Field& f) { read_approvals(f, check); }},
      {"allow-zero-tests",
       [&](const Field& f) { check.allow_zero_tests = value_of(f, parse_boolean); }},
      {"allow-user-namespaces",
       [&](const Field& f) { check.allow_user_namespaces = value_of(f, parse_boolean); }},
      {"non-root", [&](const Field& f) { check.non_root = value_of(f, parse_boolean); }},
      {"image", [&](const Field& f) { check.image = value_of(f, parse_image); }},
      {"retries", [&](const Field& f) { check.retries = value_of(f, count_from(0, kMaxRetries)); }},
  };
}

}  // namespace verigate::matrix
