#include <unistd.h>

#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/base/random.hpp"
#include "runner/commands/commands.hpp"
#include "runner/output/console.hpp"
#include "runner/store/keys.hpp"

namespace verigate::runner {

Answer keygen(bool ed25519) {
  // `verigate keygen > file` should give a key file that the gate accepts.
  const auto output = status_at(STDOUT_FILENO, "");
  if (output && S_ISREG(output->st_mode) && output->st_size == 0)
    fchmod(STDOUT_FILENO, kPrivateFile);
  return {ed25519 ? receipts::Key::generate_ed25519() : random_hex() + "\n"};
}

Answer save_key(const Environment& env) {
  const LoadedKey saved = saved_key(env);
  Console console(STDERR_FILENO, env);
  console.print("Your private key is " + receipts::one_line(saved.file.value().native()) +
                ". To sign off, list its public key in verigate.yml, as 'signers: {NAME: KEY}'.\n");
  if (signing_key({}, env).key.id() != saved.key.id())
    console.warn("VERIGATE_KEY is set, and runs are signed with that instead");
  console.flush();
  return {saved.key.public_line() + "\n"};
}

Answer public_key(const std::optional<fs::path>& key_file, const Environment& env) {
  const receipts::Key key = existing_key(key_file, env).key;
  if (key.kind() == receipts::Key::Kind::kPrivate) return {key.public_pem()};
  throw Failure(
      ExitCode::kRefused, "only an Ed25519 key has a public half",
      "Give one through --key-file or VERIGATE_KEY. 'verigate keygen --ed25519' makes one.");
}

}  // namespace verigate::runner
