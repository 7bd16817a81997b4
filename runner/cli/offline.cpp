// As it starts, libgit2 reads the host's certificates, which takes longer than most of our commands
// do. We never connect, so this stands in for the call of the shared library that does it.

extern "C" int mbedtls_x509_crt_parse_file(void* /*chain*/, const char* /*path*/) { return 0; }
