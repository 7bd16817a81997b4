#include <fcntl.h>

#include <gmock/gmock.h>

#include "runner/base/files.hpp"
#include "runner/base/relocation.hpp"
#include "runner/clean/dependencies.hpp"
#include "runner/store/kept_folder.hpp"
#include "tests/support/scratch.hpp"

namespace verigate::runner {
namespace {

using ::testing::ElementsAre;
using testing::Scratch;
using ::testing::UnorderedElementsAre;
using testing::write_file;

TEST(Relocation, MovesWholePathsOnly) {
  const Relocation move = {"/app", "/new"};
  EXPECT_EQ(move.of_text("#!/app/bin/python -I/app/x A=/app '/app' file:///app:/app"),
            "#!/new/bin/python -I/new/x A=/new '/new' file:///new:/new");
  const std::string others = "/apple /usr/app /app.d ./app $HOME/app http://host/app";
  EXPECT_EQ(move.of_text(others), others);
  EXPECT_EQ(move.of_path("/app/x"), "/new/x");
  EXPECT_EQ(move.of_path("/apple"), "/apple");
}

TEST(Relocation, StreamsAcrossPiecesAndLeavesBinariesAlone) {
  const Scratch scratch;
  const auto streamed = [&](const std::string& bytes) {
    write_file(scratch.path() / "f", bytes);
    std::string all;
    Relocation{"/app", "/new"}.stream(os::open_file(scratch.path() / "f", O_RDONLY).get(),
                                      [&](std::string_view piece) { all += piece; });
    return all;
  };
  std::string text;
  for (int line = 0; line < 100'000; ++line) text += "x /app\n";
  EXPECT_EQ(streamed(text).size(), text.size());
  EXPECT_EQ(streamed(text).find("/app"), std::string::npos);
  EXPECT_EQ(streamed(text + '\0').find("/new"), std::string::npos);
}

TEST(Relocation, IsForFilesThatToolsWrite) {
  for (const char* path :
       {".venv/bin/pytest", "node_modules/.bin/tsc", "b/CMakeCache.txt", "v/a.pth"})
    EXPECT_TRUE(may_name_the_workspace(path)) << path;
  for (const char* path : {"node_modules/a/index.js", ".venv/lib/routes.py", "cabin/x"})
    EXPECT_FALSE(may_name_the_workspace(path)) << path;
}

TEST(Patterns, AreAnchoredAtTheMatrixAndTheLastOneWins) {
  const Patterns patterns("app/", {"*.lock", "/conf", "!conf/local"});
  for (const char* path : {"app/a.lock", "app/x/b.lock", "app/conf/x/y"})
    EXPECT_TRUE(patterns.match(path)) << path;
  for (const char* path : {"a.lock", "app/x/conf", "app/conf/local/z", "app/"})
    EXPECT_FALSE(patterns.match(path)) << path;
}

TEST(Patterns, ReachIntoAnIgnoredFolderOnlyWithASlash) {
  const Scratch scratch;
  for (const char* path : {"build/cache/x", "build/deps/y", "build/.git/z", "cache/w"})
    write_file(scratch.path() / path, "");
  const auto among = [&](const std::vector<std::string>& lines) {
    return Patterns("", lines).among({"build/", "cache/"},
                                     open_folder(AT_FDCWD, scratch.path()).get());
  };
  EXPECT_THAT(among({"cache"}), ElementsAre("cache/"));
  EXPECT_THAT(among({"build/deps", "build/.git"}), ElementsAre("build/deps/"));
}

TEST(Inventory, ListsWhatIsThereAndSurvivesAnyTruncation) {
  const Scratch scratch;
  const os::Fd folder = open_folder(AT_FDCWD, scratch.path());
  Inventory inventory = {receipts::sha256("recipe"),
                         {{{.path = "a"}}, {{.path = "b/c"}}, {{.path = "d"}}}};
  add_folders(inventory.items);
  for (Item& item : inventory.items) item.is_there = item.path != "d";
  save_inventory(folder.get(), inventory);
  const auto paths = [&] {
    std::string all;
    for (const Item& item : load_inventory(folder.get()).items) all += item.path + " ";
    return all;
  };
  EXPECT_EQ(paths(), "a b/ b/c ");
  const fs::path file = scratch.path() / "inventory-1";
  for (auto size = fs::file_size(file); size-- > 0;) {
    fs::resize_file(file, size);
    EXPECT_THAT(paths(), ::testing::AnyOf("", "a ", "a b/ ")) << size;
  }
}

class KeptFolders : public ::testing::Test {
 protected:
  [[nodiscard]] std::optional<KeptFolder> claim(const std::string& name) const {
    return KeptFolder::claim(state.path(), shelf, name);
  }
  /// As if it was last used so long ago.
  void keep(const std::string& name, std::uint64_t bytes, std::chrono::days idle) const {
    claim(name).value().keep(bytes);
    fs::last_write_time(state.path() / "shelf" / name / "kept",
                        fs::file_time_type::clock::now() - idle);
  }
  [[nodiscard]] std::set<std::string> members() const {
    return entries_in(AT_FDCWD, state.path() / "shelf/");
  }

  Scratch state;
  Shelf shelf = {"shelf", 2, 100};
};

TEST_F(KeptFolders, HaveOneUserAndGoUnlessKept) {
  auto first = claim("a");
  EXPECT_FALSE(claim("a"));
  first.reset();
  EXPECT_THAT(members(), ElementsAre());
  write_file(state.path() / "shelf/killed/half", "");
  EXPECT_FALSE(KeptFolder::borrow(state.path(), shelf, "killed"));
  claim("a").value().keep(1);
  EXPECT_THAT(members(), ElementsAre("a/"));
}

TEST_F(KeptFolders, AreBoundedInNumberSizeAndAge) {
  using std::chrono::days;
  keep("a", 10, days(3));
  keep("b", 10, days(2));
  keep("c", 10, days(1));
  EXPECT_THAT(members(), UnorderedElementsAre("b/", "c/"));
  keep("huge", 1000, days(31));
  EXPECT_THAT(members(), ElementsAre("huge/"));
  keep("d", 0, days(0));
  EXPECT_THAT(members(), ElementsAre("d/"));
}

TEST_F(KeptFolders, OneInUseIsNeverEvicted) {
  keep("a", 10, std::chrono::days(1));
  const auto borrowed = KeptFolder::borrow(state.path(), shelf, "a");
  keep("huge", 1000, {});
  EXPECT_THAT(members(), UnorderedElementsAre("a/", "huge/"));
}

}  // namespace
}  // namespace verigate::runner
