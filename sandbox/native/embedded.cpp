#include "sandbox/native/embedded.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

namespace verigate::sandbox {
namespace {

constexpr unsigned kExecutable = 0x10;  // MFD_EXEC, since Linux 6.3

}  // namespace

asm(".pushsection .rodata\n"
    "verigate_helper_begin: .incbin \"" VERIGATE_HELPER_FILE
    "\"\n"
    "verigate_helper_end:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char verigate_helper_begin;
extern "C" [[gnu::visibility("hidden")]] const char verigate_helper_end;

std::string_view helper_bytes() { return {&verigate_helper_begin, &verigate_helper_end}; }

const os::Fd& helper_image() {
  static const os::Fd kImage = sealed_file("verigate-init", helper_bytes(), kExecutable);
  return kImage;
}

os::Fd sealed_file(const char* name, std::string_view bytes, unsigned extra_flags) {
  constexpr unsigned kFlags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
  int fd = memfd_create(name, kFlags | extra_flags);
  if (fd < 0 && errno == EINVAL) fd = memfd_create(name, kFlags);
  os::Fd file(os::check(fd, "create a memory file for", name));
  os::write_all(fd, bytes);
  os::check(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL),
            "seal", name);
  os::check(lseek(fd, 0, SEEK_SET), "rewind", name);
  return file;
}

}  // namespace verigate::sandbox
