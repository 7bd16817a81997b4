// What --help prints below the flags.

#pragma once

namespace verigate::runner {

inline constexpr const char* kOverview = R"(Examples:
  verigate init                              write a first verigate.yml
  verigate run                               run the checks in verigate.yml
  verigate run --test-command 'make test'    run one check, with no file
  verigate verify                            accept or reject the last receipt
  verigate fix                               run the fixers, and apply what passes
  verigate hook install pre-push             check what git is about to push

Exit status:
  0 passed or accepted   1 failed or rejected   2 refused before any check ran
  3 workspace changed    4 no isolation         5 the gate failed   128+N signal N)";

inline constexpr const char* kRunExamples = R"(Examples:
  verigate run --only lint,unit --fail-fast
  verigate run --check lint 'ruff check .' --check unit 'pytest -q'
  verigate run --allow-dirty --workspace isolated
  verigate run --reuse --cache ~/passes      only the checks whose inputs changed
  verigate run --staged                      what 'git commit' would commit
  verigate run --merge origin/main --setup   the merge, with its own dependencies
  verigate run --key-file ~/ci.key --json > run.json)";

inline constexpr const char* kVerifyExamples = R"(Give it the same matrix flags as the run had.

Examples:
  verigate verify
  verigate verify --key-file ~/ci.key lint/receipt.json unit/receipt.json)";

inline constexpr const char* kAutoExamples =
    R"(It is for CI. A signer can lie, so list only people who could merge anyway.

Examples:
  verigate auto --base main --max-age 7d
  verigate auto --matrix-from origin/main --clean --setup)";

inline constexpr const char* kExecExamples = R"(Examples:
  verigate exec -- make test
  verigate exec --as unit -- bash      a shell with the settings of the check 'unit')";

inline constexpr const char* kFixExamples = R"(Examples:
  verigate fix
  verigate fix --only format
  verigate fix --undo)";

inline constexpr const char* kHookExamples = R"(Examples:
  verigate hook install pre-commit
  verigate hook uninstall pre-commit
  verigate hook stop --matrix-from origin/main)";

}  // namespace verigate::runner
