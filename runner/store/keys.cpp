#include "runner/store/keys.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <system_error>

#include <Poco/String.h>

#include "receipts/json.hpp"
#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "runner/base/random.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

constexpr std::size_t kMinKeyBytes = 32;
constexpr std::size_t kMaxKeyBytes = 16384;
constexpr const char* kMachineKey = "key";
constexpr const char* kSavedKey = "ed25519.pem";
constexpr const char* kMakeOne = "Make one with 'verigate keygen'.";

receipts::Key parse_key(const std::string& text, const std::string& source) {
  const std::string secret = Poco::trim(text);
  const auto refuse = [&](const std::string& fault) {
    throw Failure(ExitCode::kRefused, "the key in " + source + " " + fault, kMakeOne);
  };
  if (text.size() > kMaxKeyBytes) refuse("is longer than 16 KiB");
  if (secret.size() < kMinKeyBytes) refuse("is shorter than 32 bytes");
  try {
    return receipts::Key::parse(secret);
  } catch (const receipts::Malformed& error) {
    throw Failure(ExitCode::kRefused, "the key in " + source + " " + error.what(),
                  "Make one with 'verigate keygen', or 'verigate keygen --ed25519'.");
  }
}

/// The text may hold several PEM keys.
void add_public_keys(const std::string& text, const std::string& source,
                     std::vector<receipts::Key>& keys) {
  for (std::size_t at = 0; at != std::string::npos;) {
    const std::size_t next = text.find("-----BEGIN", text.find("-----END", at));
    if (keys.emplace_back(parse_key(text.substr(at, next - at), source)).kind() !=
        receipts::Key::Kind::kPublic) {
      throw Failure(ExitCode::kRefused, "the key in " + source + " is not a public key",
                    "Get that with 'verigate keygen --public --key-file FILE'.");
    }
    at = next;
  }
}

std::string read_key_file(const fs::path& path) {
  try {
    return read_named_file(path, kMaxKeyBytes + 1);
  } catch (const std::system_error& error) {
    throw Failure(ExitCode::kRefused,
                  "cannot read the key file " + named(path) + ": " + error.code().message(),
                  std::string("Name a file that holds a key. ") + kMakeOne);
  }
}

LoadedKey key_from_file(const fs::path& path) {
  LoadedKey loaded = {.key = parse_key(read_key_file(path), named(path))};
  const fs::file_status status = fs::status(path);
  if (!fs::is_regular_file(status) || loaded.key.secret().empty()) return loaded;
  if ((status.permissions() & (fs::perms::group_read | fs::perms::others_read)) !=
      fs::perms::none) {
    throw Failure(ExitCode::kRefused, "other users can read the key file " + named(path),
                  "Run: chmod 600 " + receipts::one_line(receipts::shell_word(path.native())));
  }
  loaded.file = fs::absolute(path);
  return loaded;
}

LoadedKey for_signing(LoadedKey loaded) {
  if (!loaded.key.secret().empty()) return loaded;
  throw Failure(ExitCode::kRefused, "a public key cannot sign", "Give the private key.");
}

/// A GitLab variable of the type "file" holds the path of its value, and a path is no secret.
std::optional<fs::path> file_in_variable(const std::string& text, const std::string& variable) {
  std::error_code absent;
  const fs::path path = text;
  if (fs::is_regular_file(path, absent)) return fs::absolute(path);
  // A base64 key may start with a slash too.
  const bool is_path =
      path.has_parent_path() && path.parent_path().has_relative_path() &&
      (path.filename() == variable || fs::is_directory(path.parent_path(), absent));
  if (!is_path) return std::nullopt;
  throw Failure(ExitCode::kRefused, variable + " holds a path, and there is no file at it",
                "Set it to the key itself, or make the file available here.");
}

std::optional<LoadedKey> key_from_variable(const Environment& env) {
  const std::string variable = "VERIGATE_KEY";
  const std::string text = sandbox::value_of(env, variable);
  // A fork's pull request gets its secrets as empty text.
  if (Poco::trim(text).empty()) return std::nullopt;
  // GitLab makes such a file readable by all, in a job that has no other user.
  const auto file = file_in_variable(Poco::trim(text), variable);
  return LoadedKey{.key = parse_key(file ? read_key_file(*file) : text, variable), .file = file};
}

fs::path store_key(const std::optional<fs::path>& state, const char* name,
                   const std::string& text) {
  try {
    const os::Fd folder = open_state(state, "");
    // Runs that start together must end up with the same key.
    os::check(flock(folder.get(), LOCK_EX), "lock the state folder");
    if (!status_at(folder.get(), name)) {
      write_atomically(folder.get(), name, text, kPrivateFile);
      fsync(open_regular(folder.get(), name).get());
    }
    return fs::read_symlink(folder.proc_path()) / name;
  } catch (const std::system_error& error) {
    throw Failure(
        ExitCode::kRefused,
        "no key was given, and none can be stored: " + receipts::one_line(error.what()),
        "Set VERIGATE_KEY, pass --key-file, or point XDG_STATE_HOME at a writable folder.");
  }
}

std::optional<fs::path> stored_key_file(const char* name, const Environment& env) {
  const auto state = state_folder(env);
  if (!state || access((*state / name).c_str(), F_OK) != 0) return std::nullopt;
  return *state / name;
}

}  // namespace

LoadedKey saved_key(const Environment& env) {
  return for_signing(
      key_from_file(store_key(state_folder(env), kSavedKey, receipts::Key::generate_ed25519())));
}

LoadedKey signing_key(const std::optional<fs::path>& file, const Environment& env) {
  if (file) return for_signing(key_from_file(*file));
  if (const auto key = key_from_variable(env)) return for_signing(*key);
  if (const auto saved = stored_key_file(kSavedKey, env)) return for_signing(key_from_file(*saved));
  const auto existing = stored_key_file(kMachineKey, env);
  LoadedKey loaded = key_from_file(
      existing ? *existing : store_key(state_folder(env), kMachineKey, random_hex() + "\n"));
  loaded.machine_only = true;
  return loaded;
}

LoadedKey existing_key(const std::optional<fs::path>& file, const Environment& env) {
  const bool exists = file || key_from_variable(env) || stored_key_file(kSavedKey, env) ||
                      stored_key_file(kMachineKey, env);
  return exists ? signing_key(file, env) : LoadedKey{};
}

std::vector<receipts::Key> verifying_keys(const std::vector<fs::path>& files,
                                          const std::vector<fs::path>& public_files,
                                          const Environment& env) {
  std::vector<receipts::Key> keys;
  keys.reserve(files.size());
  for (const fs::path& file : files) keys.push_back(key_from_file(file).key);
  for (const fs::path& file : public_files) add_public_keys(read_key_file(file), named(file), keys);
  if (!keys.empty()) return keys;
  if (const auto key = key_from_variable(env)) keys.push_back(key->key);
  if (const std::string text = Poco::trim(sandbox::value_of(env, "VERIGATE_PUBLIC_KEY"));
      !text.empty()) {
    const auto file = file_in_variable(text, "VERIGATE_PUBLIC_KEY");
    add_public_keys(file ? read_key_file(*file) : text, "VERIGATE_PUBLIC_KEY", keys);
  }
  if (!keys.empty()) return keys;
  for (const char* name : {kSavedKey, kMachineKey}) {
    if (const auto file = stored_key_file(name, env)) keys.push_back(key_from_file(*file).key);
  }
  return keys;
}

}  // namespace verigate::runner
