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

// We never connect. These take the place of libgit2's ways to do so, which leaves its libraries for
// TLS, SSH and Kerberos out of the program, and their slow set-up too.
extern "C" {
bool git_http__expect_continue = false;  // NOLINT
int git_mbedtls_stream_global_init() { return 0; }
int git_transport_ssh_global_init() { return 0; }
int git_mbedtls__set_cert_location(const char* /*file*/, const char* /*folder*/) {
  return -1;
}  // NOLINT
int git_transport_new(void* /*out*/, void* /*remote*/, const char* /*url*/) { return -1; }
bool git_smart__ofs_delta_enabled = true;  // NOLINT
}
