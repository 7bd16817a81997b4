#include <unistd.h>

#include <re2/re2.h>

#include "sandbox/container/engine_call.hpp"
#include "sandbox/image.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox {
namespace {

// Both engines have Go's templates, whose urlquery keeps a value on one line. With .Id, Docker
// would use the raw JSON, which from version 29 lacks what is empty.
constexpr const char* kImageFormat = "{{.ID}}{{range .Config.Env}} {{urlquery .}}{{end}}";

std::string unescaped(std::string_view word) {
  std::string text;
  for (std::size_t i = 0; i < word.size(); ++i) {
    if (word[i] == '%' && i + 2 < word.size()) {
      text +=
          static_cast<char>(std::strtol(std::string(word.substr(i + 1, 2)).c_str(), nullptr, 16));
      i += 2;
    } else {
      text += word[i] == '+' ? ' ' : word[i];
    }
  }
  return text;
}

}  // namespace

std::optional<Image> find_image(const Engine& engine, const std::string& name,
                                const std::function<bool()>& cancelled) {
  EngineCall inspection(engine, {"image", "inspect", "--format", kImageFormat, name});
  // Docker's daemon may be rootless whoever calls it. It is asked meanwhile, to save time.
  std::optional<EngineCall> info;
  if (engine.program.filename() != "podman")
    info.emplace(engine, std::vector<std::string>{"info", "--format", "{{.SecurityOptions}}"});
  if (!inspection.succeeds(EngineCall::kPatience, cancelled)) {
    const std::string complaint = inspection.complaint();
    if (RE2::PartialMatch(complaint, "(?i)no such (?:image|object)|image not known"))
      return std::nullopt;
    throw EngineError(complaint);
  }
  const std::string answer = inspection.output();
  const std::vector<std::string> words = os::split(answer.substr(0, answer.find('\n')), ' ');
  std::string prefix;
  std::string digits;
  if (words.empty() || !RE2::FullMatch(words[0], "((?:sha256:)?)([0-9a-f]{64})", &prefix, &digits))
    throw EngineError(engine.program.native() + " gave no id for the image");
  // This also tells a podman that goes by Docker's name.
  Image image = {.engine = engine, .podman = prefix.empty(), .id = "sha256:" + digits};
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string variable = unescaped(words[i]);
    if (const std::size_t equals = variable.find('='); equals != std::string::npos)
      image.env[variable.substr(0, equals)] = variable.substr(equals + 1);
  }
  if (image.podman || !info) {
    image.rootless = geteuid() != 0;
  } else if (info->succeeds(EngineCall::kPatience, cancelled)) {
    image.rootless = info->output().find("name=rootless") != std::string::npos;
  } else {
    throw EngineError(info->complaint());
  }
  return image;
}

void pull_image(const Engine& engine, const std::string& name,
                const std::function<bool()>& cancelled) {
  EngineCall pull(engine, {"pull", "--quiet", name});
  if (!pull.succeeds(std::chrono::hours(1), cancelled)) throw EngineError(pull.complaint());
}

}  // namespace verigate::sandbox
