#include "receipts/caveats.hpp"

#include <algorithm>

#include "receipts/summary.hpp"
#include "receipts/text.hpp"

namespace verigate::receipts {
namespace {

void add(NamedPaths& all, const std::vector<std::string>& paths, std::int64_t count = 0) {
  for (const std::string& path : paths) {
    if (std::ranges::find(all.paths, path) == all.paths.end()) all.paths.push_back(path);
  }
  if (count > std::ssize(paths))
    all.unnamed = std::max(all.unnamed, static_cast<std::size_t>(count) - paths.size());
}

std::string line(const std::string& label, const NamedPaths& named) {
  constexpr std::size_t kShown = 40;
  if (named.paths.empty()) return "";
  return "  " + label + ": " + some_of(named.paths, named.paths.size() + named.unnamed, kShown) +
         "\n";
}

}  // namespace

Caveats caveats_of(const std::vector<RunRecord>& records) {
  Caveats caveats;
  for (const RunRecord& record : records) {
    if (record.ignored) add(caveats.ignored, *record.ignored, record.ignored_count.value_or(0));
    caveats.ignored_unknown = caveats.ignored_unknown || !record.ignored;
    for (const CheckRecord& check : steps_and_checks(record)) {
      add(caveats.touched, check.touched, check.touched_count);
      add(caveats.caches, check.caches);
      if (check.carried) caveats.carried.emplace(check.name, *check.carried);
      if (is_flaky(check)) caveats.flaky.insert(check.name);
      if (is_excused(check)) caveats.allowed_failures.insert(check.name);
    }
  }
  for (const RunRecord& record : records) {
    for (const CheckRecord& check : record.checks) {
      if (check.status == Status::kPassed && caveats.allowed_failures.erase(check.name) > 0)
        caveats.flaky.insert(check.name);
    }
  }
  return caveats;
}

std::string describe(const Caveats& caveats) {
  std::string carried;
  for (const auto& [check, origin] : caveats.carried)
    carried += join({"  Carried: ", one_line(check), ", ", origin_of(origin), "\n"}, "");
  const auto names = [](const std::set<std::string>& checks) {
    return NamedPaths{{checks.begin(), checks.end()}};
  };
  return line("Did not pass, and allowed to fail", names(caveats.allowed_failures)) +
         line("Failed before passing, so flaky", names(caveats.flaky)) + carried +
         line("The checks could also see these ignored paths", caveats.ignored) +
         (caveats.ignored_unknown ? "  A receipt from an older verigate does not say which ignored "
                                    "paths they could see.\n"
                                  : "") +
         line("Written or moved during the run, and put back", caveats.touched) +
         line("Made during the run, and ignored by their own .gitignore", caveats.caches);
}

}  // namespace verigate::receipts
