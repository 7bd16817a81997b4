#include "matrix/services.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include <re2/re2.h>

#include "matrix/commands.hpp"
#include "matrix/suggest.hpp"

namespace verigate::matrix {
namespace {

constexpr const char* kInsteadOfAnImage =
    "Give it a command under 'run'; it runs in the image of its check. To reach a container that "
    "is running, use 'network: {connect: [...]}'.";

void read_ready(const Field& field, Service& service) {
  const Node& value = *field.value;
  const std::string& text = value.items.empty() ? value.text : value.items.front()->text;
  std::string port;
  if (value.items.empty() && RE2::FullMatch(text, R"((?:localhost:|127\.0\.0\.1:)?(\d+))", &port)) {
    service.ready_port = parse_port(port, value.where);
  } else if (value.kind == Node::Kind::kMapping ||
             RE2::FullMatch(text, R"(\w+://\S*|(?:[\w.-]*:)?\d+|\$\S+PORT\S*|\$PORT)")) {
    throw MatrixError(value.where, "'ready' takes one port number or a command",
                      "Write it like 'ready: 5432' or 'ready: curl -fs localhost:8000/health'.");
  } else {
    service.ready_command = read_command(field);
  }
}

/// Those of Compose's and of the CI services' own `services`.
void refuse_foreign_keys(const Node& body) {
  constexpr std::array<std::pair<const char*, const char*>, 6> kRemedies = {
      {{"image", kInsteadOfAnImage},
       {"command", "Put the command under 'run'."},
       {"ports", "Drop it: the check reaches every port of its services, on localhost."},
       {"healthcheck", "Put a port or a command under 'ready'."},
       {"timeout", "Write 'ready-timeout'. A service runs for as long as its check."},
       {"user", "Write 'non-root: true' for a program that refuses root."}}};
  for (const auto& [key, remedy] : kRemedies) {
    if (const Field* field = find_field(body, key))
      throw MatrixError(field->where, "a service has no " + in_quotes(key) + " of its own", remedy);
  }
}

void read_service(const Field& entry, Service& service) {
  parse_check_name(entry.key, entry.where);
  if (RE2::FullMatch(entry.value->text, R"([\w./-]+:[\w.-]+)"))
    throw MatrixError(entry.value->where,
                      in_quotes(entry.value->text) + " is an image, and not a command",
                      kInsteadOfAnImage);
  if (entry.value->kind != Node::Kind::kMapping) {
    service.command = read_command(entry);
    return;
  }
  refuse_foreign_keys(*entry.value);
  read_fields(
      *entry.value,
      {{"run", [&](const Field& f) { service.command = read_command(f); }},
       cwd_key(service),
       {"env", [&](const Field& f) { read_env(f, service.env); }},
       {"ready", [&](const Field& f) { read_ready(f, service); }},
       {"ready-timeout",
        [&](const Field& f) { service.ready_timeout = value_of(f, parse_duration); }},
       {"non-root", [&](const Field& f) { service.non_root = value_of(f, parse_boolean); }}});
  if (find_field(*entry.value, "run") == nullptr)
    throw MatrixError(entry.where, "service " + in_quotes(entry.key) + " has no command",
                      "Add 'run:' with the command.");
}

}  // namespace

void read_services(const Field& field, std::vector<Service>& services) {
  if (field.value->kind == Node::Kind::kList || field.value->kind == Node::Kind::kScalar)
    throw MatrixError(field.where, "at the top level, 'services' defines them",
                      "Write indented lines like 'cache: {run: redis-server, ready: 6379}', and "
                      "list the names under each check's own 'services'.");
  Faults faults;
  for (const Field& entry : field.value->fields) {
    services.push_back({.name = entry.key});
    // The rest are named all the same, so that no check is told that they do not exist.
    if (services.size() > kMaxServices + 1) continue;
    faults.attempt([&] {
      if (services.size() <= kMaxServices) return read_service(entry, services.back());
      throw MatrixError(entry.where,
                        "a matrix holds at most " + std::to_string(kMaxServices) + " services",
                        "Start related ones from one script, or split the matrix.");
    });
  }
  faults.throw_if_any();
}

std::vector<Service> choose_services(const Field& field, const std::vector<Service>& defined) {
  std::vector<std::string_view> names(defined.size());
  std::ranges::copy(defined | std::views::transform(&Service::name), names.begin());
  std::vector<Service> chosen;
  for (const NodeRef& item : scalars_of(field, kMaxServices)) {
    const auto service = std::ranges::find(defined, item->text, &Service::name);
    if (service == defined.end())
      throw MatrixError(item->where, "there is no service named " + in_quotes(item->text),
                        defined.empty() ? "Define it under 'services' at the top level."
                                        : suggest(item->text, names));
    if (std::ranges::count(chosen, item->text, &Service::name) == 0) chosen.push_back(*service);
  }
  return chosen;
}

}  // namespace verigate::matrix
