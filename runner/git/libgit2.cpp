#include "runner/git/libgit2.hpp"

#include <array>
#include <mutex>
#include <stdexcept>

#include <git2.h>

namespace verigate::runner::git {

void start_libgit2() {
  static std::once_flag started;
  std::call_once(started, [] {
    require(git_libgit2_init());
    // The test for ownership guards against programs named in the config, and we run none.
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    // A partial clone may lack the blobs that a tree of notes names.
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);
    // These change nothing that we read, or we handle them ourselves.
    std::array extensions = {"worktreeconfig", "partialclone", "preciousobjects",
                             "relativeworktrees"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions.data(), extensions.size());
  });
}

int require(int status) {
  if (status >= 0) return status;
  const git_error* error = git_error_last();
  throw std::runtime_error(error != nullptr ? error->message : "libgit2 failed");
}

}  // namespace verigate::runner::git
