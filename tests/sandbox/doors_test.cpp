#include "sandbox/native/doors.hpp"

#include <gmock/gmock.h>

namespace verigate::sandbox {
namespace {

using init::Door;
using ::testing::ElementsAre;

const Policy kPolicy = {.servers = {{"", 1, {"127.0.0.1", "::1"}},
                                    {"db", 2, {"192.0.2.7"}},
                                    {"db", 3, {"192.0.2.7"}},
                                    {"192.0.2.7", 2, {"192.0.2.7"}}}};

TEST(Doors, ANameGetsOneAddressInANetworkOfItsOwn) {
  EXPECT_THAT(plan_doors(kPolicy, true),
              ElementsAre(Door{"127.0.0.1", 1, 0}, Door{"::1", 1, 0, true}, Door{"127.0.2.2", 2, 1},
                          Door{"127.0.2.2", 3, 2}, Door{"192.0.2.7", 2, 3}));
  EXPECT_EQ(hosts_with_doors("127.0.0.1 localhost\n192.0.2.7\tDB other # note\n192.0.2.8 db\n",
                             kPolicy, true),
            "127.0.0.1 localhost\n192.0.2.7 other\n127.0.2.2 db\n");
}

TEST(Doors, InTheHostsNetworkANameKeepsItsAddress) {
  EXPECT_THAT(plan_doors(kPolicy, false),
              ElementsAre(Door{"127.0.0.1", 1, 0}, Door{"::1", 1, 0, true}, Door{"192.0.2.7", 2, 1},
                          Door{"192.0.2.7", 3, 2}));
  EXPECT_EQ(hosts_with_doors("\n192.0.2.7  db", kPolicy, false), "\n192.0.2.7  db");
  EXPECT_EQ(hosts_with_doors("# db", kPolicy, false), "# db\n192.0.2.7 db\n");
}

}  // namespace
}  // namespace verigate::sandbox
