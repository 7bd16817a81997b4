#pragma once

#include <optional>

#include "sandbox/command.hpp"
#include "sandbox/container/command_line.hpp"
#include "sandbox/container/engine_call.hpp"
#include "sandbox/os/temporary_folder.hpp"

namespace verigate::sandbox {

/// One container, whose first process is the helper. That ends, and takes the container along, when
/// its control socket closes: so also when this program is killed.
class Container {
 public:
  /// Makes its stage: a private folder for the helper, the socket and the covers.
  explicit Container(const Policy& policy);
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  ~Container();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Covers& covers() { return covers_; }
  /// The part of the stage that the container must show.
  [[nodiscard]] Bind stage() const;

  /// Returns the control socket, once the helper has called as `user`. Throws EngineError.
  int start(std::vector<std::string> words, User user, const Observer& observer);

  /// Waits until the container is gone. Says what went wrong with the engine, if anything did.
  std::optional<std::string> finish();

 private:
  Engine engine_;
  os::TemporaryFolder stage_;
  Covers covers_{stage_.path()};
  std::string name_;
  std::optional<EngineCall> run_;
  os::Fd control_;
};

}  // namespace verigate::sandbox
