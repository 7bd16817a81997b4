#pragma once

#include <functional>
#include <memory>

// Calling libgit2 from C++.
namespace verigate::runner::git {

void start_libgit2();

/// Passes on a status, or throws std::runtime_error with libgit2's message if it is negative.
int require(int status);

template <typename Object>
using Owned = std::unique_ptr<Object, std::function<void(Object*)>>;

/// Calls a function that returns a new object through its first parameter.
template <typename Object, typename Create, typename... Arguments>
Owned<Object> make(void (*release)(Object*), const Create& create, Arguments... arguments) {
  start_libgit2();
  Object* object = nullptr;
  require(create(&object, arguments...));
  return Owned<Object>(object, release);
}

}  // namespace verigate::runner::git
