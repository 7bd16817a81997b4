#include "runner/isolation/remedies.hpp"

#include "receipts/text.hpp"
#include "runner/base/names.hpp"

namespace verigate::runner {
namespace {

std::string own_path() {
  std::error_code unknown;
  return fs::read_symlink("/proc/self/exe", unknown);
}

}  // namespace

std::string apparmor_profile() {
  std::string path;
  for (const char letter : own_path()) {
    if (std::string_view(R"(\"*?[]{}^@)").find(letter) != std::string_view::npos) path += '\\';
    path += letter;
  }
  return "abi <abi/4.0>,\nprofile verigate \"" + path + "\" flags=(unconfined) {\n  userns,\n}\n";
}

std::string remedy_for(sandbox::Restriction restriction) {
  using sandbox::Restriction;
  std::string container =
      "Start the container with: --security-opt seccomp=unconfined --security-opt "
      "apparmor=unconfined --security-opt systempaths=unconfined\n"
      "  For a GitLab runner, set security_opt or privileged = true under [runners.docker].";
  std::string apparmor = "AppArmor restricts user namespaces. Allow them for this program:\n    " +
                         receipts::one_line(receipts::shell_word(own_path())) +
                         " doctor --apparmor-profile | sudo tee /etc/apparmor.d/verigate\n"
                         "    sudo apparmor_parser --replace /etc/apparmor.d/verigate\n"
                         "  or for all: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0";
  switch (restriction) {
    case Restriction::kAppArmor: return apparmor;
    case Restriction::kContainer: return container;
    case Restriction::kNoUserNamespaces:
      return "User namespaces are switched off. Run: sudo sysctl user.max_user_namespaces=15000";
    case Restriction::kDebianSwitch:
      return "User namespaces are for root alone. Run: sudo sysctl "
             "kernel.unprivileged_userns_clone=1";
    case Restriction::kNoMemoryExec:
      return "The sandbox's helper runs from memory. Run: sudo sysctl vm.memfd_noexec=1";
    case Restriction::kUnknown: break;
  }
  return "The host must allow user namespaces, and mounts in them. If this is Docker:\n  " +
         container;
}

}  // namespace verigate::runner
