#include "sandbox/proxy/proxy.hpp"

#include <algorithm>
#include <mutex>

#include "sandbox/proxy/server.hpp"

namespace verigate::sandbox {
namespace {

constexpr std::size_t kMaxProxied = 256;
constexpr std::size_t kMaxNoted = 256;

template <typename Item>
void note(std::vector<Item>& noted, const Item& item) {
  if (noted.size() < kMaxNoted && std::ranges::count(noted, item) == 0) noted.push_back(item);
}

}  // namespace

/// A name lookup cannot be cancelled, so a connection's thread may outlive the Proxy.
struct Proxy::Shared {
  NetworkRules rules;
  std::mutex mutex;
  bool stopped = false;
  std::vector<std::string> allowed;
  std::vector<Violation> refused;

  Route route(const Destination& destination) {
    const Verdict verdict = judge(destination, rules, look_up);
    const std::scoped_lock lock(mutex);
    if (verdict.refusal) {
      note(refused, {*verdict.refusal, verdict.subject});
      return {verdict.subject + (verdict.refusal == Violation::Kind::kAddressBlocked
                                     ? " is a blocked address"
                                     : " is not allowed")};
    }
    note(allowed, verdict.subject);
    Route found;
    for (const Address& address : verdict.addresses) found.addresses.push_back(to_string(address));
    return found;
  }
};

void announce_proxy(Environment& env) {
  // It speaks SOCKS5 too, but httpx cannot make a client if any of these says so.
  for (const char* name :
       {"http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"})
    env[name] = "http://127.0.0.1:" + std::to_string(kProxyPort);
  const std::string direct = env.contains("NO_PROXY")
                                 ? env["NO_PROXY"]
                                 : env.emplace("no_proxy", "localhost,127.0.0.1,::1").first->second;
  env.insert({{"no_proxy", direct}, {"NO_PROXY", direct}, {"NODE_USE_ENV_PROXY", "1"}});
}

Proxy::Proxy(const NetworkRules& rules)
    : shared_(std::make_shared<Shared>()), acceptor_(kMaxProxied) {
  shared_->rules = rules;
  if (!rules.ask) return;
  shared_->rules.ask = [ask = rules.ask, &shared = *shared_](const std::string& host,
                                                             std::uint16_t port) {
    const std::scoped_lock lock(shared.mutex);
    return !shared.stopped && ask(host, port);
  };
}

Proxy::~Proxy() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->stopped = true;
}

void Proxy::serve(os::Fd listener) {
  acceptor_.serve(std::move(listener), [shared = shared_](os::Fd client, int stop) {
    serve_client(client.release(), {stop, shared->rules.upstream, [&](const Destination& wanted) {
                                      return shared->route(wanted);
                                    }});
  });
}

void Proxy::report(Outcome& outcome) const {
  const std::scoped_lock lock(shared_->mutex);
  outcome.allowed_hosts = shared_->allowed;
  outcome.violations.insert(outcome.violations.end(), shared_->refused.begin(),
                            shared_->refused.end());
}

}  // namespace verigate::sandbox
