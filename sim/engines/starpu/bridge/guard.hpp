#pragma once

#include <fmt/core.h>

#include <exception>

#include "sim/hosting/child.hpp"
#include "sim/hosting/messages.hpp"

namespace dagcast::starpu {

/// Runs code that StarPU or SimGrid has called. An error cannot unwind through them, so it is the helper's reply.
template <class Action>
void guard(Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    reply_and_exit(encode_outcome([]() -> RunResult { throw; }));
  }
}

}  // namespace dagcast::starpu
