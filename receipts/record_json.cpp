#include "receipts/record_json.hpp"

#include <algorithm>
#include <ctime>

#include "receipts/text.hpp"

namespace verigate::receipts {
namespace {

// Each type names its JSON fields once, for writing and for reading. Stored receipts must keep
// opening, so a field added to a released format has to be a std::optional.
template <typename Field>
void fields(Change& change, const Field& field) {
  field("path", change.path);
  field("kind", change.kind);
  field("unreadable", change.unreadable);
}

template <typename Field>
void fields(TestCounts& tests, const Field& field) {
  field("total", tests.total);
  field("failed", tests.failed);
  field("skipped", tests.skipped);
}

template <typename Field>
void fields(NetworkRecord& network, const Field& field) {
  field("mode", network.mode);
  field("allowed", network.allowed);
  field("denied", network.denied);
  field("connect", network.connect);
}

template <typename Field>
void fields(ServiceRecord& service, const Field& field) {
  field("name", service.name);
  field("status", service.status);
  field("exit_code", service.exit_code);
  field("signal", service.signal);
  field("command_sha256", service.command);
  field("log_sha256", service.log);
  field("output_bytes", service.output_bytes);
  field("output_truncated", service.output_truncated);
}

template <typename Field>
void fields(ImageRecord& image, const Field& field) {
  field("name", image.name);
  field("digest", image.digest);
  field("engine", image.engine);
}

template <typename Field>
void fields(Carried& carried, const Field& field) {
  field("fingerprint", carried.fingerprint);
  field("started_at", carried.started_at);
}

template <typename Field>
void fields(Attempt& attempt, const Field& field) {
  field("status", attempt.status);
  field("reason", attempt.reason);
  field("exit_code", attempt.exit_code);
  field("signal", attempt.signal);
  field("duration_ms", attempt.duration);
  field("log_sha256", attempt.log);
  field("services", attempt.services);
}

template <typename Field>
void fields(CheckRecord& check, const Field& field) {
  field("name", check.name);
  field("status", check.status);
  field("reason", check.reason);
  field("allowed_failure", check.allowed_failure);
  field("attempts", check.attempts);
  field("earlier_attempts", check.earlier_attempts);
  field("carried", check.carried);
  field("limit", check.limit);
  field("denial", check.denial);
  field("exit_code", check.exit_code);
  field("signal", check.signal);
  field("started_at", check.started_at);
  field("duration_ms", check.duration);
  field("timeout_ms", check.timeout);
  field("command_sha256", check.command);
  field("environment", check.environment);
  field("paths", check.paths);
  field("approvals", check.approvals);
  field("network", check.network);
  field("read_only", check.read_only);
  field("backend", check.backend);
  field("guarantees", check.guarantees);
  field("image", check.image);
  field("services", check.services);
  field("fingerprint_before", check.fingerprint_before);
  field("fingerprint_after", check.fingerprint_after);
  field("changes", check.changes);
  field("change_count", check.change_count);
  field("changed_outside", check.changed_outside);
  field("git_moved", check.git_moved);
  field("touched", check.touched);
  field("touched_count", check.touched_count);
  field("caches", check.caches);
  field("tests", check.tests);
  field("min_tests", check.min_tests);
  field("log_sha256", check.log);
  field("output_bytes", check.output_bytes);
  field("output_truncated", check.output_truncated);
}

template <typename Field>
void fields(MatrixRecord& matrix, const Field& field) {
  field("sha256", matrix.digest);
  field("file", matrix.file);
  field("revision", matrix.revision);
  field("flags", matrix.flags);
}

template <typename Field>
void fields(PolicyRecord& policy, const Field& field) {
  field("profile", policy.profile);
  field("network", policy.network);
  field("workspace", policy.workspace);
  field("paths", policy.paths);
  field("ignore", policy.ignore);
  field("ignore_files", policy.ignore_files);
  field("locally_ignored", policy.locally_ignored);
}

template <typename Field>
void fields(SandboxRecord& sandbox, const Field& field) {
  field("backend", sandbox.backend);
  field("guarantees", sandbox.guarantees);
  field("landlock_abi", sandbox.landlock_abi);
}

template <typename Field>
void fields(RunRecord& record, const Field& field) {
  field("result", record.result);
  field("reason", record.reason);
  field("fingerprint", record.fingerprint);
  field("commit", record.commit);
  field("tree", record.tree);
  field("unbound", record.unbound);
  field("dirty", record.dirty);
  field("clean", record.clean);
  field("source", record.source);
  field("files", record.files);
  field("ignored", record.ignored);
  field("ignored_count", record.ignored_count);
  field("gate_version", record.gate_version);
  field("started_at", record.started_at);
  field("duration_ms", record.duration);
  field("matrix", record.matrix);
  field("policy", record.policy);
  field("sandbox", record.sandbox);
  field("shard", record.shard);
  field("conditions", record.conditions);
  field("junit_sha256", record.junit);
  field("patch_sha256", record.patch);
  field("setup", record.setup);
  field("checks", record.checks);
}

template <typename T>
concept Scalar =
    std::same_as<T, bool> || std::same_as<T, std::int64_t> || std::same_as<T, std::string>;
template <typename T>
concept Optional = requires(T value) { value.has_value(); };
template <typename T>
concept Map = requires { typename T::mapped_type; };
template <typename T>
concept List = requires(T value) { value.emplace_back(); };

Json write(const Digest& digest) { return digest.hex(); }
Json write(std::chrono::milliseconds duration) { return std::int64_t{duration.count()}; }
Json write(std::chrono::sys_seconds time) { return format_time(time); }

template <typename T>
Json write(const T& value) {
  if constexpr (Scalar<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else if constexpr (Optional<T>) {
    return value ? write(*value) : Json();
  } else if constexpr (List<T>) {
    Json::Array array;
    for (const auto& item : value) array.push_back(write(item));
    return array;
  } else {
    Json::Object object;
    const auto add = [&](const std::string& key, const auto& item) {
      object.emplace_back(key, write(item));
    };
    if constexpr (Map<T>) {
      for (const auto& [key, item] : value) add(key, item);
    } else {
      T writable = value;  // One list of fields serves reading too.
      fields(writable, add);
    }
    return object;
  }
}

void read(const Json& json, Digest& digest) {
  const auto parsed = parse_digest(json.as<std::string>());
  if (!parsed) throw Malformed("a digest is not hexadecimal");
  digest = *parsed;
}

void read(const Json& json, std::chrono::milliseconds& duration) {
  duration = std::chrono::milliseconds(json.as<std::int64_t>());
}

void read(const Json& json, std::chrono::sys_seconds& time) {
  std::tm parts{};
  const char* rest = strptime(json.as<std::string>().c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts);
  if (rest == nullptr || *rest != '\0') throw Malformed("a time is not in UTC RFC 3339 form");
  time = std::chrono::sys_seconds(std::chrono::seconds(timegm(&parts)));
}

template <typename T>
void read(const Json& json, T& value) {
  if constexpr (Scalar<T>) {
    value = json.as<T>();
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(value);
    const auto name = std::ranges::find(names, json.as<std::string>());
    if (name == names.end())
      throw Malformed("'" + json.as<std::string>() + "' is not a known value");
    value = static_cast<T>(name - names.begin());
  } else if constexpr (Optional<T>) {
    if (!std::holds_alternative<std::nullptr_t>(json.value())) read(json, value.emplace());
  } else if constexpr (List<T>) {
    for (const Json& item : json.as<Json::Array>()) read(item, value.emplace_back());
  } else if constexpr (Map<T>) {
    for (const auto& [key, item] : json.as<Json::Object>()) read(item, value[key]);
  } else {
    fields(value, [&]<typename Member>(std::string_view key, Member& member) {
      if (!Optional<Member> || json.find(key) != nullptr) read(json.at(key), member);
    });
  }
}

}  // namespace

Json to_json(const RunRecord& record) {
  Json json = write(record);
  auto& members = std::get<Json::Object>(json.value());
  members.emplace(members.begin(), "format", kRecordFormat);
  return json;
}

RunRecord record_from_json(const Json& json) {
  if (const auto format = json.at("format").as<std::int64_t>(); format != kRecordFormat) {
    throw Malformed("its format version is " + std::to_string(format) +
                    ", which needs a newer verigate");
  }
  RunRecord record;
  read(json, record);
  return record;
}

}  // namespace verigate::receipts
