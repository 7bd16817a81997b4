// Container images, through the command line of Docker or podman.

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "sandbox/environment.hpp"

namespace verigate::sandbox {

/// A command's home in a container.
inline constexpr const char* kContainerHome = "/home/verigate";

struct Engine {
  std::filesystem::path program;
  Environment env;  ///< For that program. None of it reaches a command.
};

/// An image that an engine has.
struct Image {
  Engine engine;
  bool podman = false;
  bool rootless = false;
  std::string id;   ///< sha256:HEX. Unlike a name, it cannot come to mean another image.
  Environment env;  ///< Its own variables.
};

/// With the engine's own words.
class EngineError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Empty if the engine works and does not have it. Throws EngineError, also if it is cancelled.
std::optional<Image> find_image(
    const Engine& engine, const std::string& name,
    const std::function<bool()>& cancelled = [] { return false; });

/// Throws likewise.
void pull_image(const Engine& engine, const std::string& name,
                const std::function<bool()>& cancelled);

/// Removes the containers that killed programs began with this `layer_place` in their policy.
/// Gives a sentence for each that may be left.
std::vector<std::string> remove_abandoned_containers(const std::filesystem::path& layer_place,
                                                     const Environment& engine_env);

}  // namespace verigate::sandbox
