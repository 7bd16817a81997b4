#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {
namespace {

/// Empty if there are no tests.
std::string test_command(const ProjectFolder& folder, const Words& manifests) {
  const bool has_specs = !folder.own(R"(spec/.*_spec\.rb)").empty();
  const bool is_minitest =
      folder.any_says(manifests, "minitest") && !folder.any_says(manifests, "rspec");
  if (has_specs && (folder.has(".rspec") || !(is_minitest || folder.says("Rakefile", "TestTask"))))
    return "rspec";
  if (folder.has("bin/rails"))
    return folder.own(R"(test/.*_test\.rb)").empty() ? "" : "bin/rails test";
  if (folder.says("Rakefile",
                  R"(TestTask\.(?:new|create)(?:[ (]*:test\b|\s*(?:do|\{|\n|$))|task\W+test\b)"))
    return "rake test";
  if ((has_specs || folder.says("Rakefile", "TestTask")) &&
      folder.says("Rakefile", R"(task\W+default\b)"))
    return "rake";
  if (folder.own(R"(test/(?:.*/)?(?:test_[^/]*|[^/]*_test)\.rb)").empty()) return "";
  return R"(ruby -Ilib -Itest -e 'Dir.glob("./test/**/{test_*,*_test}.rb") { |file| require file }')";
}

/// Gives what goes before a command that uses the gems.
std::string add_bundler(const ProjectFolder& folder, const Options& options, Proposal& found) {
  const std::string place = options.with_setup ? "BUNDLE_PATH=vendor/bundle" : "";
  const std::string frozen = is_committed(folder, "Gemfile.lock") ? "BUNDLE_FROZEN=true" : "";
  found.prepare = {line_of({place, "bundle install"})};
  found.steps = {{"bundler",
                  line_of({place, frozen, "bundle install"}),
                  {"Gemfile", "*.gemspec"},
                  {"vendor/bundle"}}};
  if (options.with_setup || folder.has(".bundle/config")) {
    found.ignore = {"/vendor/bundle/"};
    found.dependencies = {"/.bundle/", "/vendor/bundle/"};
  }
  add_lockfile(folder, "Gemfile.lock", found);
  return line_of({place, "bundle exec"});
}

}  // namespace

Proposal ruby(const ProjectFolder& folder, const Options& options) {
  const Words manifests = folder.sources(R"(Gemfile|Rakefile|[^/]*\.gemspec)");
  if (manifests.empty()) return {};
  const std::string tests = test_command(folder, manifests);
  if (tests.empty()) return {};
  Proposal found = {.kinds = {"Ruby"}};
  const std::string bundled = folder.has("Gemfile") ? add_bundler(folder, options, found) : "";
  const auto add_lint = [&](const std::string& program, const std::string& fix) {
    found.checks.push_back({"lint", line_of({bundled, program}), line_of({bundled, program, fix})});
  };
  if (folder.any_says(manifests, R"((?m)^[^#\n]*(?:gem|dependency)\W+standard["'])"))
    add_lint("standardrb", "--fix");
  else if (folder.has(".rubocop.yml") &&
           folder.any_says(manifests, R"((?m)^[^#\n]*(?:gem|dependency)\W+rubocop)"))
    add_lint("rubocop", "-a");
  found.checks.push_back({"test", line_of({bundled, tests})});
  if (folder.any_says(manifests, "simplecov")) found.ignore.emplace_back("/coverage/");
  if (folder.has("bin/rails")) append(found.ignore, {"/log/*.log", "/tmp/cache/"});
  return found;
}

}  // namespace verigate::runner::detect
