#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {

Proposal mix(const ProjectFolder& folder, const Options& /*options*/) {
  if (!folder.has("mix.exs")) return {};
  Proposal found = {.kinds = {"Elixir"}, .ignore = {"/_build/"}};
  // It builds what is below it too: an umbrella's apps, native code and a Phoenix app's assets.
  found.covers = {"Make", "Rust", "Node.js"};
  if (folder.says("mix.exs", "apps_path:")) found.covers.emplace_back("Elixir");
  if (folder.any_says(folder.own(R"((?:apps/[^/]+/)?mix\.exs)"),
                      R"((?m)^[^#\n]*\{:\w+,\s*(?:"|git))")) {
    found.ignore.emplace_back("/deps/");
    found.prepare = {"mix deps.get"};
    found.dependencies = {"/deps/"};
    found.steps = {{"mix", "mix deps.get", {"mix.exs"}, {"/deps/"}}};
    // Mix keeps Hex and rebar there, and cannot load dependencies without them.
    found.readable = {"~/.mix"};
    add_lockfile(folder, "mix.lock", found);
  }
  if (folder.has(".formatter.exs"))
    found.checks.push_back({"format", "mix format --check-formatted", "mix format"});
  found.checks.push_back(folder.own(R"(.*_test\.exs)").empty() ? Check{"build", "mix compile"}
                                                               : Check{"test", "mix test"});
  return found;
}

}  // namespace verigate::runner::detect
