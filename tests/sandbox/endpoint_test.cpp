#include "sandbox/init/broker/endpoint.hpp"

#include <arpa/inet.h>

#include <gmock/gmock.h>

namespace verigate::sandbox::init {
namespace {

Endpoint at(const std::string& ip, std::uint16_t port = 80) {
  Endpoint endpoint = {.port = port};
  const std::string mapped = ip.find(':') == std::string::npos ? "::ffff:" + ip : ip;
  EXPECT_EQ(inet_pton(AF_INET6, mapped.c_str(), endpoint.ip.data()), 1);
  return endpoint;
}

TEST(Endpoint, OnlyThisMachineHasAPlaceOnTheLoopback) {
  const std::vector own = {at("198.51.100.7").ip, at("2001:db8::7").ip};
  for (const char* ip : {"127.0.0.1", "127.9.9.9", "::1", "0.0.0.0", "::"})
    EXPECT_EQ(on_loopback(at(ip), own), at(ip)) << ip;
  EXPECT_EQ(on_loopback(at("198.51.100.7"), own), at("127.0.0.1"));
  EXPECT_EQ(on_loopback(at("2001:db8::7"), own), at("::1"));
  for (const char* ip : {"198.51.100.8", "0.0.0.1", "128.0.0.1", "224.0.0.1", "255.255.255.255",
                         "::2", "::127.0.0.1", "fe80::1", "2001:db8::ffff:7f00:1"})
    EXPECT_EQ(on_loopback(at(ip), own), std::nullopt) << ip;
}

TEST(Endpoint, AServerGetsWhatTheKernelWouldGiveIt) {
  EXPECT_TRUE(serves(at("127.0.0.1"), false, at("127.0.0.1")));
  EXPECT_FALSE(serves(at("127.0.0.1"), false, at("127.0.0.1", 81)));
  EXPECT_FALSE(serves(at("127.0.0.1"), false, at("127.0.0.2")));
  EXPECT_TRUE(serves(at("0.0.0.0"), false, at("127.0.0.2")));
  EXPECT_FALSE(serves(at("0.0.0.0"), false, at("::1")));
  EXPECT_TRUE(serves(at("::"), false, at("127.0.0.1")));
  EXPECT_FALSE(serves(at("::"), true, at("127.0.0.1")));
  EXPECT_TRUE(serves(at("::"), true, at("::1")));
}

TEST(Endpoint, AnAddressLosesTheScopeThatWouldNameAnotherDevice) {
  const sockaddr_in6 scoped = {.sin6_family = AF_INET6,
                               .sin6_port = htons(80),
                               .sin6_flowinfo = 5,
                               .sin6_addr = IN6ADDR_LOOPBACK_INIT,
                               .sin6_scope_id = 2};
  const std::string bytes(reinterpret_cast<const char*>(&scoped), sizeof scoped);
  EXPECT_EQ(read_endpoint(bytes), at("::1"));
  EXPECT_THAT(write_endpoint(at("::1"), AF_INET6), testing::EndsWith(std::string("\1\0\0\0\0", 5)));
  EXPECT_EQ(read_endpoint(write_endpoint(at("127.0.0.3"), AF_INET)), at("127.0.0.3"));
  EXPECT_EQ(write_endpoint(at("::1"), AF_INET), "");
  for (std::size_t size = 0; size < 24; ++size)
    EXPECT_EQ(read_endpoint(bytes.substr(0, size)), std::nullopt) << size;
}

}  // namespace
}  // namespace verigate::sandbox::init
