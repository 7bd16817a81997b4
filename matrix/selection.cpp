#include "matrix/selection.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <re2/re2.h>

#include "matrix/suggest.hpp"

namespace verigate::matrix {
namespace {

using Group = std::set<std::string>;

Group with_prerequisites(const Matrix& matrix, const std::vector<std::string>& only) {
  std::vector<std::string_view> all;
  all.reserve(matrix.checks.size());
  for (const Check& check : matrix.checks) all.emplace_back(check.name);
  for (const std::string& name : only) {
    if (std::ranges::count(all, name) == 0)
      throw MatrixError({.source = "--only"}, "the matrix has no check named " + in_quotes(name),
                        suggest(name, all));
  }
  Group wanted = only.empty() ? Group(all.begin(), all.end()) : Group(only.begin(), only.end());
  for (const Check& check : matrix.checks | std::views::reverse) {
    if (wanted.contains(check.name)) wanted.insert(check.needs.begin(), check.needs.end());
  }
  return wanted;
}

std::vector<Group> tied_groups(const Matrix& matrix, const Group& wanted) {
  std::vector<Group> groups;
  for (const Check& check : matrix.checks) {
    if (!wanted.contains(check.name)) continue;
    Group tied = {check.name};
    for (Group& group : groups) {
      if (std::ranges::any_of(check.needs,
                              [&](const std::string& name) { return group.contains(name); }))
        tied.merge(group);
    }
    groups.push_back(tied);
  }
  return groups;
}

}  // namespace

Shard parse_shard(const std::string& text) {
  Shard shard;
  if (RE2::FullMatch(text, R"((\d{1,3})/(\d{1,3}))", &shard.index, &shard.count) &&
      shard.index >= 1 && shard.index <= shard.count)
    return shard;
  throw MatrixError({.source = "--shard"}, in_quotes(text) + " is not a shard",
                    "Write it like 2/3, counting from 1, with at most 999 shards.");
}

std::vector<std::string> select(const Matrix& matrix, const std::vector<std::string>& only,
                                Shard shard) {
  std::vector<Group> groups = tied_groups(matrix, with_prerequisites(matrix, only));
  // The largest group first, each to the shard that has least so far.
  std::ranges::stable_sort(groups, std::greater<>(), &Group::size);
  std::vector<Group> shards(shard.count);
  for (Group& group : groups) std::ranges::min_element(shards, {}, &Group::size)->merge(group);
  std::vector<std::string> selected;
  for (const Check& check : matrix.checks) {
    if (shards.at(shard.index - 1).contains(check.name)) selected.push_back(check.name);
  }
  return selected;
}

}  // namespace verigate::matrix
