// A server and its client. "connect" prints the microseconds that a connection with one byte each
// way takes, and "transfer" the milliseconds for 2 GiB.

#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <iostream>
#include <thread>

#include "sandbox/os/sockets.hpp"

namespace {

namespace os = verigate::sandbox::os;

constexpr int kConnections = 5000;
constexpr std::size_t kPiece = std::size_t{1} << 17U;
constexpr std::size_t kPieces = std::size_t{1} << 14U;

void converse(const os::Listener& server, int connections, std::size_t pieces, std::size_t size) {
  const std::jthread answerer([&] {
    std::string buffer(size, '\0');
    for (int left = connections; left > 0; --left) {
      const os::Fd client(os::check(accept(server.fd.get(), nullptr, nullptr), "accept"));
      for (std::size_t piece = 0; piece < pieces; ++piece)
        os::check(recv(client.get(), buffer.data(), size, MSG_WAITALL), "receive");
      os::write_all(client.get(), "x");
    }
  });
  const std::string data(size, 'x');
  for (int left = connections; left > 0; --left) {
    const os::Fd connection = os::connect_to(SOCK_STREAM, server.address);
    for (std::size_t piece = 0; piece < pieces; ++piece) os::write_all(connection.get(), data);
    os::read_all(connection.get());
  }
}

}  // namespace

int main(int argc, char** argv) {
  const bool transfer = argc > 1 && std::string_view(argv[1]) == "transfer";
  const os::Listener server = os::listen_at(SOCK_STREAM, "127.0.0.1:0");
  const auto start = std::chrono::steady_clock::now();
  if (transfer) {
    converse(server, 1, kPieces, kPiece);
  } else {
    converse(server, kConnections, 1, 1);
  }
  const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;
  std::cout << (transfer ? spent.count() : spent.count() * 1000 / kConnections) << "\n";
}
