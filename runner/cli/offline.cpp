// As it starts, libgit2 prepares for TLS and SSH, which takes longer than most of our commands do.
// We never connect, so these stand in for its slowest calls.

// NOLINTBEGIN(*-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
#ifdef VERIGATE_LINK_IN
extern "C" int __wrap_git_mbedtls_stream_global_init() { return 0; }
extern "C" int __wrap_git_transport_ssh_global_init() { return 0; }
#else
extern "C" int mbedtls_x509_crt_parse_file(void* /*chain*/, const char* /*path*/) { return 0; }
#endif
// NOLINTEND(*-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
