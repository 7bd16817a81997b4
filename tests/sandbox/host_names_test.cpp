#include "sandbox/native/host_names.hpp"

#include <gmock/gmock.h>

namespace verigate::sandbox {
namespace {

TEST(HostNames, TheMachinesNameLeadsToTheLoopbackAndNoOtherChanges) {
  EXPECT_EQ(hosts_on_loopback("127.0.0.1 localhost\n 10.0.0.7\tBuild-7.example build-7 # card\r\n"
                              "10.0.0.8 build-70 # build-7\nfd00::7 BUILD-7",
                              "build-7"),
            "127.0.0.1 localhost\n 127.0.1.1\tBuild-7.example build-7 # card\r\n"
            "10.0.0.8 build-70 # build-7\n127.0.1.1 BUILD-7");
  EXPECT_EQ(hosts_on_loopback("127.0.1.1 a\n::1 a\n", "a"), "127.0.1.1 a\n::1 a\n");
  EXPECT_EQ(hosts_on_loopback("#10.0.0.7 a\n\n::1 localhost", "a"),
            "#10.0.0.7 a\n\n::1 localhost\n127.0.0.1 a\n");
  EXPECT_EQ(hosts_on_loopback("", "a"), "127.0.0.1 a\n");
}

}  // namespace
}  // namespace verigate::sandbox
