#include <fstream>

#include <gmock/gmock.h>

#include "sandbox/os/accounts.hpp"
#include "sandbox/os/network_use.hpp"
#include "sandbox/os/paths.hpp"
#include "tests/support/scratch.hpp"

namespace verigate::sandbox::os {
namespace {

namespace fs = std::filesystem;

TEST(Accounts, AreFoundByIdWithTheirEmptyFields) {
  const std::string text = "#old:x:7:7::/:\nroot:x:0:7::/root:/bin/sh\nseven:x:7:70::/home/7:\n+";
  EXPECT_EQ(find_account(text, 7), (Account{"seven", "x", "7", "70", "", "/home/7", ""}));
  EXPECT_EQ(find_account(text, 70), std::nullopt);
  EXPECT_EQ(find_account("", 0), std::nullopt);
}

TEST(NetworkUse, AnyPacketSocketOrDoubtCountsAsUse) {
  const std::string none = "sockets: used 0\nTCP: inuse 0 orphan 3 tw 0\n";
  const std::string head = "Inter-|   Receive |  Transmit\n face |bytes    packets|bytes\n";
  const std::string quiet = head + "    lo:       0       0    0\n  sit0:       0       0    0\n";
  EXPECT_TRUE(is_unused_network(none, quiet));
  EXPECT_FALSE(is_unused_network("sockets: used 1\n", quiet));
  EXPECT_FALSE(is_unused_network(none, head + "    lo:     100      10    0\n"));
  EXPECT_FALSE(is_unused_network(none, quiet + "  tun0:       0       0    1\n"));
  EXPECT_FALSE(is_unused_network(none, head));
  EXPECT_FALSE(is_unused_network("", quiet));
}

TEST(RealPaths, AgreeWithTheStandardLibraryForEverySpelling) {
  const testing::Scratch scratch;
  const fs::path top = fs::canonical(scratch.path());
  fs::create_directories(top / "a/..b");
  std::ofstream(top / "a/file").put('x');
  fs::create_symlink("a", top / "link");
  fs::create_symlink("gone", top / "dangling");
  for (const char* name : {"a", "a/", "a/.", "a/./file", "a//file", "a/..", "a/../a/file", "a/..b",
                           "link", "link/file", "link/gone", "dangling", "gone/x", "a/file/x"}) {
    std::error_code absent;
    const fs::path real = fs::canonical(top / name, absent);
    EXPECT_EQ(real_path(top / name).value_or("").native(), real.native()) << name;
    EXPECT_EQ(resolve(top / name).value_or(Resolved{}).path.native(), real.native()) << name;
  }
  EXPECT_EQ(follow(top / "link/file").value().links.size(), 1U);
  EXPECT_EQ(follow(top / "dangling").value().path, top / "gone");
}

}  // namespace
}  // namespace verigate::sandbox::os
