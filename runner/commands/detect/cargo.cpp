#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {

Proposal cargo(const ProjectFolder& folder, const Options& /*options*/) {
  if (!folder.has("Cargo.toml")) return {};
  const std::string locked = is_committed(folder, "Cargo.lock") ? "--locked" : "";
  Proposal found = {.kinds = {"Rust"},
                    .ignore = {"/target/"},
                    .prepare = {"cargo fetch"},
                    .steps = {{"cargo", line_of({"cargo fetch", locked}), {"Cargo.toml"}}}};
  add_lockfile(folder, "Cargo.lock", found);
  const bool is_workspace = folder.says("Cargo.toml", R"((?m)^\[workspace[\].])");
  if (is_workspace) found.covers = {"Rust"};
  // Members that the project leaves out by default usually need more to build.
  const bool takes_all = is_workspace && !folder.says("Cargo.toml", R"((?m)^default-members\b)");
  const std::string flags = line_of({takes_all ? "--workspace" : "", "--offline", locked});

  const std::string tasks = automation(folder);
  const bool has_style = !folder.those_present({"rustfmt.toml", ".rustfmt.toml"}).empty();
  // The stable rustfmt skips a nightly one's settings, and so wants another layout.
  if ((has_style || contains(tasks, R"(cargo fmt|\brustfmt\b)")) &&
      !contains(tasks, R"(\+nightly\S* fmt)"))
    found.checks.push_back({"format", "cargo fmt --all --check", "cargo fmt --all"});
  if (contains(tasks, R"(cargo clippy)")) {
    const bool is_strict = contains(tasks, R"(clippy.*(?:-D ?|--deny[ =])warnings)");
    found.checks.push_back(
        {"lint", line_of({"cargo clippy", flags, is_strict ? "-- -D warnings" : ""}),
         line_of({"cargo clippy", flags, "--fix --allow-dirty --allow-staged"})});
  }
  const bool has_tests = folder.any_says(folder.own(R"(.*\.rs)"), R"(#\[[\w:]*test|//[/!] ?```)") ||
                         !folder.own(R"((?:.*/)?tests/[^/]*\.rs)").empty();
  const std::string job = has_tests ? "test" : "build";
  found.checks.push_back({job, line_of({"cargo", job, flags})});
  return found;
}

}  // namespace verigate::runner::detect
