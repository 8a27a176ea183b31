#pragma once

#include <string>

#include "conformance/random_case.hpp"
#include "sim/result.hpp"
#include "sim/traces/trace.hpp"

namespace dagcast::conformance {

// These check a noise-free run against the case's own facts. They return the first violation, or an empty string.

/// Each task once and for its time, one at a time per worker, dependencies kept, times and energy adding up.
std::string check_schedule(const RandomCase& facts, const Trace& trace, const RunResult& result);

/// Replays buffers, transfers and tasks with symbolic values: every task must find, in its own memory, exactly the
/// value that running the graph in order would give it, and no memory may overflow.
std::string check_data(const RandomCase& facts, const Trace& trace, const RunResult& result);

}  // namespace dagcast::conformance
