// Screens a shell line, and runs it in the current folder with no network.
#include <iostream>
#include <matrix/rules/classify.hpp>
#include <sandbox/sandbox.hpp>

int main(int argc, char** argv) {
  using namespace verigate;
  const std::string line = argc > 1 ? argv[1] : "true";
  const auto approve = [](const std::string& rule) { return rule == "file-permission"; };
  if (const auto no = screen(matrix::ShellLine{line}, {}, matrix::Containment::kPartial, approve)) {
    std::cerr << "The command " << no->problem << ".\n";
    return 2;
  }
  const sandbox::Sandbox box(".", sandbox::Profile::kCi);
  const auto print = [](std::string_view text) { std::cout << text; };
  const sandbox::Outcome outcome = box.run_shell(line, {.on_output = print});
  std::cerr << outcome.detail;
  return outcome.exit_code.value_or(1);
}
