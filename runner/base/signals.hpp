#pragma once

#include <stdexcept>

namespace verigate::runner {

/// Unwinds long work once the gate has been told to stop.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

/// From here on SIGINT, SIGTERM and SIGHUP are noted instead of ending the process.
void catch_stop_signals();

/// The first such signal, or zero.
int stop_signal();

void throw_if_interrupted();

}  // namespace verigate::runner
