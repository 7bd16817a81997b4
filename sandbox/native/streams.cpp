#include "sandbox/native/streams.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>

namespace verigate::sandbox {
namespace {

os::Fd copy_of(const os::Fd& fd) {
  return os::Fd(os::check(fcntl(fd.get(), F_DUPFD_CLOEXEC, 0), "copy a descriptor"));
}

os::Fd non_blocking(os::Fd fd) {
  os::check(fcntl(fd.get(), F_SETFL, O_NONBLOCK), "prepare a pipe");
  return fd;
}

/// Keeps the reading end of a new pipe, and returns the other.
os::Fd pipe_to(os::Fd& ours) {
  os::Pipe pipe = os::make_pipe();
  ours = non_blocking(std::move(pipe.read));
  return std::move(pipe.write);
}

}  // namespace

std::array<os::Fd, 3> Streams::open() {
  std::array<os::Fd, 3> theirs = {os::open_file("/dev/null", O_RDONLY), pipe_to(output_)};
  theirs[2] = command_.output == Output::kSeparate ? pipe_to(errors_) : copy_of(theirs[1]);
  if (command_.input && command_.output != Output::kTerminal) {
    os::Pipe pipe = os::make_pipe();
    input_ = non_blocking(std::move(pipe.write));
    reader_ = copy_of(pipe.read);
    theirs[0] = std::move(pipe.read);
  }
  return theirs;
}

void Streams::use_terminal(os::Fd master) {
  if (command_.input) input_ = copy_of(master);
  output_ = std::move(master);
}

void Streams::add_service(std::size_t number, os::Fd output) {
  services_.at(number) = non_blocking(std::move(output));
}

std::vector<pollfd> Streams::watch() const {
  std::vector<pollfd> events = {{output_.get(), POLLIN, 0},
                                {errors_.get(), POLLIN, 0},
                                input_ && unsent_.empty() ? pollfd{*command_.input, POLLIN, 0}
                                                          : pollfd{input_.get(), POLLOUT, 0}};
  for (const os::Fd& service : services_) events.push_back({service.get(), POLLIN, 0});
  return events;
}

bool Streams::serve(std::span<const pollfd> events) {
  if (command_.output == Output::kTerminal) follow_size();
  if (events[0].revents != 0) pass_on(output_, observer_.on_output);
  if (events[1].revents != 0) pass_on(errors_, observer_.on_errors);
  if (events[2].revents != 0) relay_input();
  for (std::size_t i = 0; i < services_.size(); ++i) {
    if (events[3 + i].revents != 0) pass_on_service(i);
  }
  return (events[0].revents | events[1].revents | events[2].revents) != 0;
}

void Streams::drain() {
  while (pass_on(output_, observer_.on_output) || pass_on(errors_, observer_.on_errors)) {
  }
  for (std::size_t i = 0; i < services_.size(); ++i) {
    while (pass_on_service(i)) {
    }
  }
}

bool Streams::pass_on_service(std::size_t number) {
  return pass_on(services_[number],
                 [&](std::string_view bytes) { observer_.on_service_output(number, bytes); });
}

bool Streams::pass_on(os::Fd& from, const std::function<void(std::string_view)>& to) {
  const ssize_t got = TEMP_FAILURE_RETRY(read(from.get(), buffer_.data(), buffer_.size()));
  if (got > 0) {
    to({buffer_.data(), static_cast<std::size_t>(got)});
    // A command that fills its pipe gets a larger one, so that we take turns less often.
    constexpr int kLargePipe = 1 << 20;
    if (std::cmp_equal(got, buffer_.size()) && !std::exchange(enlarged_, true))
      fcntl(from.get(), F_SETPIPE_SZ, kLargePipe);
  } else if (got == 0 || errno != EAGAIN) {
    from = {};
  }
  return got > 0;
}

void Streams::relay_input() {
  const bool reading = unsent_.empty();
  const ssize_t moved = reading ? read(*command_.input, buffer_.data(), buffer_.size())
                                : write(input_.get(), unsent_.data(), unsent_.size());
  if (moved > 0 && reading) {
    unsent_.assign(buffer_.data(), static_cast<std::size_t>(moved));
  } else if (moved > 0) {
    unsent_.erase(0, static_cast<std::size_t>(moved));
  } else if (moved == 0 || (errno != EAGAIN && errno != EINTR)) {
    input_ = {};
  }
}

void Streams::follow_size() const {
  // The kernel signals the command only if the size is new.
  winsize size{};
  if (ioctl(command_.input.value_or(-1), TIOCGWINSZ, &size) == 0)
    ioctl(output_.get(), TIOCSWINSZ, &size);
}

}  // namespace verigate::sandbox
