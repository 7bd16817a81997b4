#include "sandbox/proxy/filter.hpp"

#include <gmock/gmock.h>

namespace verigate::sandbox {
namespace {

// These are pure functions. No connection is made to any address here.

using Kind = Violation::Kind;

bool blocked(const std::string& text, const std::vector<std::string>& admitted = {}) {
  return is_blocked(parse_address(text).value(), admitted);
}

TEST(Addresses, AllButPublicOnesAreBlockedInEverySpelling) {
  for (const char* text : {"127.0.0.1",
                           "127.1",
                           "2130706433",
                           "0x7f.1",
                           "0177.0.0.1",
                           "127.0.0.1.",
                           "0",
                           "10.1.2.3",
                           "172.31.255.255",
                           "192.168.0.1",
                           "169.254.1.1",
                           "100.64.0.0",
                           "100.127.255.255",
                           "224.0.0.1",
                           "255.255.255.255",
                           "0xA9FEA9FE",
                           "168.63.129.16",
                           "::",
                           "[::1]",
                           "::ffff:127.0.0.1",
                           "::ffff:a00:1",
                           "::10.0.0.1",
                           "fe80::1%eth0",
                           "fec0::1",
                           "fd00::1",
                           "ff02::1",
                           "64:ff9b::a9fe:a9fe",
                           "2002:7f00:1::"}) {
    EXPECT_TRUE(blocked(text)) << text;
  }
  for (const char* text : {"203.0.113.9", "172.32.0.0", "172.15.255.255", "100.128.0.0",
                           "2001:db8::1", "::ffff:203.0.113.9", "64:ff9b::cb00:7109"})
    EXPECT_FALSE(blocked(text)) << text;
}

TEST(Addresses, ARangeAdmitsAMirrorButNeverMetadata) {
  EXPECT_FALSE(blocked("10.20.3.4", {"10.20.0.0/16"}) || blocked("fd12::1", {"fd12::/48"}));
  EXPECT_TRUE(blocked("10.21.0.0", {"10.20.0.0/16"}));
  for (const char* text : {"169.254.169.254", "100.100.100.200", "fd00:ec2::254", "0.0.0.0"})
    EXPECT_TRUE(blocked(text, {"0.0.0.0/0", "::/0"})) << text;
}

TEST(Filter, GoesByAddressThenDenyThenAllowThenTheCallback) {
  std::string asked;
  std::string resolved;
  const NetworkRules rules = {.allow = {"*.example.org", "example.net:443", "127.0.0.1"},
                              .deny = {"bad.example.org", "203.0.113.66"},
                              .ask = [&](const std::string& host, std::uint16_t) {
                                return (asked += host + " ").ends_with("yes.test ");
                              }};
  const std::map<std::string, std::vector<std::string>> names = {
      {"inner.example.org", {"10.0.0.1"}},
      {"both.example.org", {"::1", "203.0.113.9"}},
      {"alias.example.org", {"203.0.113.66"}}};
  const auto verdict = [&](const std::string& host, std::uint16_t port = 443) {
    return judge({host, port}, rules, [&](const std::string& name) {
      resolved += name + " ";
      std::vector<Address> found;
      for (const std::string& text :
           names.contains(name) ? names.at(name) : std::vector<std::string>{"203.0.113.9"})
        found.push_back(parse_address(text).value());
      return found;
    });
  };
  for (const char* host : {"0x7f.1", "LocalHost", "inner.example.org"})
    EXPECT_EQ(verdict(host).refusal, Kind::kAddressBlocked) << host;
  for (const char* host : {"BAD.example.org.", "alias.example.org"})
    EXPECT_EQ(verdict(host).refusal, Kind::kHostDenied) << host;
  for (const char* host : {"example.org", "notexample.org", "a/.example.org", "bad.example.org.."})
    EXPECT_EQ(verdict(host).refusal, Kind::kHostNotAllowed) << host;
  EXPECT_EQ(verdict("example.net", 22).refusal, Kind::kHostNotAllowed);
  for (const char* host : {"example.net", "both.example.org", "yes.test"})
    EXPECT_EQ(verdict(host).addresses, std::vector{parse_address("203.0.113.9").value()}) << host;
  EXPECT_EQ(asked, "example.org notexample.org example.net yes.test ");
  EXPECT_EQ(resolved, "inner.example.org alias.example.org example.net both.example.org yes.test ");
}

}  // namespace
}  // namespace verigate::sandbox
