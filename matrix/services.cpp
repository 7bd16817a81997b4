#include "matrix/services.hpp"

#include <algorithm>
#include <ranges>

#include "matrix/commands.hpp"
#include "matrix/suggest.hpp"

namespace verigate::matrix {
namespace {

void read_ready(const Field& field, Service& service) {
  const std::string& text = field.value->text;
  if (!text.empty() && text.find_first_not_of("0123456789") == std::string::npos) {
    service.ready_port = value_of(field, parse_port);
  } else {
    service.ready_command = read_command(field);
  }
}

void read_service(const Field& entry, Service& service) {
  parse_check_name(entry.key, entry.where);
  if (entry.value->kind != Node::Kind::kMapping) {
    service.command = read_command(entry);
    return;
  }
  if (const Field* image = find_field(*entry.value, "image"))
    throw MatrixError(
        image->where, "a service has no image of its own",
        "Give it a command under 'run'; it runs in the image of its check. To reach a "
        "container that is running, use 'network: {connect: [...]}'.");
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
    faults.attempt([&] {
      if (services.size() <= kMaxServices) return read_service(entry, services.back());
      throw MatrixError(entry.where,
                        "a matrix holds at most " + std::to_string(kMaxServices) + " services",
                        "Start related ones from one script, or split the matrix.");
    });
    if (services.size() > kMaxServices) break;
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
