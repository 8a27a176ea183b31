#pragma once

#include <functional>
#include <new>
#include <string>

#include "sim/request.hpp"
#include "sim/result.hpp"

namespace dagcast {

// How requests and results travel between processes.

/// With the plug-ins that this process has loaded.
std::string encode_request(RunRequest request);
RunRequest decode_request(const std::string& message);

/// In a user's words.
inline std::string describe_failure(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "this machine's memory ran out" : error.what();
}

/// The result of `simulation`, or the error that it raises.
std::string encode_outcome(const std::function<RunResult()>& simulation);
/// Raises the error again.
RunResult decode_outcome(const std::string& message);

}  // namespace dagcast
