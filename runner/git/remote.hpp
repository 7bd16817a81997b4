// The only place where the gate uses the network for git. It does so through the user's own git,
// with their environment, so that their credentials and settings apply.

#pragma once

#include "runner/base/failure.hpp"
#include "runner/git/program.hpp"
#include "runner/git/reader.hpp"

namespace verigate::runner::git {

/// Each function throws Failure, with git's own words.
class Remote {
 public:
  /// Who waits for the answer.
  enum class Caller : std::uint8_t {
    kPerson,  ///< For as long as it takes.
    kHook,    ///< For verigate.syncTimeout in all.
    kJob,     ///< Likewise, and nobody can type a password.
  };

  /// `name` may be a URL. By default it is the current branch's remote, but not in a job; then
  /// origin, or the only one.
  Remote(const Location& location, Reader& reader, const std::optional<std::string>& name,
         Caller caller, const Environment& env);

  /// With no password in it.
  [[nodiscard]] std::string title() const;

  /// Where a push goes: the remote itself, or each of its push URLs.
  [[nodiscard]] std::vector<Remote> destinations() const;
  bool operator==(const Remote& other) const { return name_ == other.name_; }

  /// The commit of its notes, if it has any. No ref of this repository changes.
  [[nodiscard]] std::optional<std::string> fetch_notes() const;
  /// Git's words, if it refuses. It never forces.
  [[nodiscard]] std::optional<std::string> push_notes(const std::string& commit) const;

  /// The id of the commit that a branch has there now. `name` may be such an id itself.
  [[nodiscard]] std::string fetch_commit(const std::string& name) const;

 private:
  [[nodiscard]] std::string default_name(Caller caller) const;
  [[nodiscard]] bool lacks_blobs_of(const std::string& commit) const;
  void fetch(std::vector<std::string> flags, const std::string& refspec) const;
  [[nodiscard]] Failure cannot_fetch(const Answer& answer) const;

  Reader* reader_;
  Program git_;
  std::string name_;
  bool is_shallow_;
};

}  // namespace verigate::runner::git
