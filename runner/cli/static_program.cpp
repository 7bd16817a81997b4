// Linked into the static program alone, in place of offline.cpp.

#include <nss.h>

namespace {

/// The C library would load the modules that the host's nsswitch.conf names, which were built for
/// another C library and would crash. These two are built in.
[[gnu::constructor]] void use_built_in_name_services() {
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
}

}  // namespace

// As it starts, libgit2 prepares for TLS and SSH, which takes longer than most of our commands do.
// We never connect, so the linker puts these in their place.
// NOLINTBEGIN(*-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" int __wrap_git_mbedtls_stream_global_init() { return 0; }
extern "C" int __wrap_git_transport_ssh_global_init() { return 0; }
// NOLINTEND(*-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
