#include "runner/store/keys.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#include <system_error>

#include "receipts/text.hpp"
#include "runner/failure.hpp"
#include "runner/store/files.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

constexpr std::size_t kMinKeyBytes = 32;
constexpr std::size_t kMaxKeyBytes = 16384;
constexpr const char* kMachineKey = "key";
constexpr const char* kMakeOne = "Make one with 'verigate keygen'.";

std::string trimmed(const std::string& text) {
  constexpr const char* kBlank = " \t\r\n\v\f";
  const std::size_t first = text.find_first_not_of(kBlank);
  return first == std::string::npos ? ""
                                    : text.substr(first, text.find_last_not_of(kBlank) - first + 1);
}

receipts::Key parse_key(const std::string& text, const std::string& source) {
  const std::string secret = trimmed(text);
  const auto refuse = [&](const std::string& fault) {
    throw Failure(ExitCode::kRefused, "the key in " + source + " " + fault, kMakeOne);
  };
  if (text.size() > kMaxKeyBytes) refuse("is longer than 16 KiB");
  if (secret.size() < kMinKeyBytes) refuse("is shorter than 32 bytes");
  // As an HMAC secret, a public key would let anybody sign.
  if (secret.find("-----BEGIN") != std::string::npos)
    refuse("is a PEM key, and this version signs with HMAC only");
  return {secret};
}

LoadedKey key_from_file(const fs::path& path) {
  std::string text;
  try {
    text = read_named_file(path, kMaxKeyBytes + 1);
  } catch (const std::system_error& error) {
    throw Failure(ExitCode::kRefused,
                  "cannot read the key file " + named(path) + ": " + error.code().message(),
                  std::string("Name a file that holds a key. ") + kMakeOne);
  }
  const fs::file_status status = fs::status(path);
  LoadedKey loaded = {.key = parse_key(text, named(path))};
  if (!fs::is_regular_file(status)) return loaded;
  if ((status.permissions() & (fs::perms::group_read | fs::perms::others_read)) !=
      fs::perms::none) {
    throw Failure(ExitCode::kRefused, "other users can read the key file " + named(path),
                  "Run: chmod 600 " + receipts::one_line(receipts::shell_word(path.native())));
  }
  loaded.file = fs::absolute(path);
  return loaded;
}

std::optional<receipts::Key> key_from_variable(const Environment& env) {
  // A fork's pull request gets its secrets as empty text.
  const std::string text = sandbox::value_of(env, "VERIGATE_KEY");
  if (trimmed(text).empty()) return std::nullopt;
  return parse_key(text, "VERIGATE_KEY");
}

fs::path make_machine_key(const std::optional<fs::path>& state) {
  try {
    const os::Fd folder = open_state(state, "");
    // Runs that start together must end up with the same key.
    os::check(flock(folder.get(), LOCK_EX), "lock the state folder");
    if (!status_at(folder.get(), kMachineKey)) {
      write_atomically(folder.get(), kMachineKey, generate_key() + "\n", kPrivateFile);
      fsync(open_regular(folder.get(), kMachineKey).get());
    }
    return fs::read_symlink(folder.proc_path()) / kMachineKey;
  } catch (const std::system_error& error) {
    throw Failure(
        ExitCode::kRefused,
        "no key was given, and none can be stored: " + receipts::one_line(error.what()),
        "Set VERIGATE_KEY, pass --key-file, or point XDG_STATE_HOME at a writable folder.");
  }
}

std::optional<fs::path> machine_key_file(const Environment& env) {
  const auto state = state_folder(env);
  if (!state || access((*state / kMachineKey).c_str(), F_OK) != 0) return std::nullopt;
  return *state / kMachineKey;
}

}  // namespace

std::string generate_key() {
  Digest random;
  os::check(getentropy(random.bytes.data(), random.bytes.size()), "get random bytes");
  return random.hex();
}

LoadedKey signing_key(const std::optional<fs::path>& file, const Environment& env) {
  if (file) return key_from_file(*file);
  if (const auto key = key_from_variable(env)) return {.key = *key};
  const auto existing = machine_key_file(env);
  LoadedKey loaded = key_from_file(existing ? *existing : make_machine_key(state_folder(env)));
  loaded.machine_only = true;
  return loaded;
}

LoadedKey existing_key(const std::optional<fs::path>& file, const Environment& env) {
  return file || key_from_variable(env) || machine_key_file(env) ? signing_key(file, env)
                                                                 : LoadedKey{};
}

std::vector<receipts::Key> verifying_keys(const std::vector<fs::path>& files,
                                          const Environment& env) {
  std::vector<receipts::Key> keys;
  keys.reserve(files.size());
  for (const fs::path& file : files) keys.push_back(key_from_file(file).key);
  if (!keys.empty()) return keys;
  if (const auto key = key_from_variable(env)) return {*key};
  if (const auto file = machine_key_file(env)) return {key_from_file(*file).key};
  throw Failure(ExitCode::kRefused, "there is no key to check a signature with",
                "Give the key that signed the receipt, through --key-file or VERIGATE_KEY.");
}

}  // namespace verigate::runner
