// The commands that run no check. Each throws Failure or matrix::MatrixError to refuse.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "receipts/verification.hpp"
#include "runner/project/project.hpp"

namespace verigate::runner {

/// What a command has for standard output, and how it ends.
struct Answer {
  std::string text;
  ExitCode code = ExitCode::kPassed;
};

/// Which receipts a command is about, and for which commit.
struct ReceiptQuery {
  std::vector<fs::path> files;  ///< If empty, the output folder's.
  std::optional<std::string> commit;
  bool notes = false;  ///< Those in the commit's notes instead.
};

/// The files that the query names. None if it asks for the notes.
std::vector<fs::path> receipt_files(const Selection& selection, const ReceiptQuery& query,
                                    const Environment& env);

/// With no bytes if the file cannot be read.
receipts::Evidence read_evidence(const fs::path& file);

/// What `verify` accepts.
struct Trust {
  std::vector<fs::path> key_files;
  std::vector<fs::path> public_keys;
  std::optional<std::string> max_age;
  bool allow_local_ignores = false;
  bool allow_unsandboxed = false;
  bool clean = false;
};

std::vector<receipts::Signer> keys_of(const std::vector<matrix::Signer>& signers);
/// All but what it says of the files.
receipts::Expectation expectation_of(const SelectedMatrix& chosen, const Trust& trust);

Answer verify(const Selection& selection, const ReceiptQuery& query, const Trust& trust, bool json,
              const Environment& env);
/// What `verify` would decide, for a commit and for the files here. One receipt that stands will
/// do.
receipts::Decision weigh(const std::vector<receipts::Evidence>& evidence,
                         const git::Revision& commit, const SelectedMatrix& chosen,
                         const Trust& trust, const Environment& env);
receipts::Decision weigh(const std::vector<receipts::Evidence>& evidence, const Project& project,
                         const Trust& trust, const Environment& env);

Answer show(const Selection& selection, const ReceiptQuery& query, bool json,
            const Environment& env);
Answer attach(const Selection& selection, const ReceiptQuery& query, const Environment& env);
Answer sync(const Selection& selection, const std::optional<std::string>& remote_name,
            const Environment& env);
Answer fingerprint(const Selection& selection, const std::optional<std::string>& commit,
                   const Environment& env);

Answer init(const fs::path& folder, bool with_setup, const Environment& env);
Answer validate(const Selection& selection, const Environment& env);
/// With no `command`, it lists the rules.
Answer classify(const Selection& selection, const std::optional<std::string>& command, bool json,
                const Environment& env);

Answer keygen(bool ed25519);
/// `keygen --save`.
Answer save_key(const Environment& env);
Answer public_key(const std::optional<fs::path>& key_file, const Environment& env);

/// `image` is for the container backend, and otherwise empty.
Answer probe(std::string_view backend_name, const std::optional<std::string>& image, bool json,
             const Environment& env);
/// Examines the host, the repository, the matrix and the key, and changes none of them.
Answer doctor(const Selection& selection, const std::optional<fs::path>& key_file, bool json,
              const Environment& env);

}  // namespace verigate::runner
