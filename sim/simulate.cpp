#include "sim/simulate.hpp"

#include "sim/engine.hpp"
#include "sim/hosting/child.hpp"
#include "sim/hosting/messages.hpp"

namespace dagcast {

RunResult simulate(const RunRequest& request) {
  outputs_beside(request).claim("--trace", request.trace_path);
  return decode_outcome(Child::spawn_helper("dagcast-worker", encode_request(request)).reply());
}

}  // namespace dagcast
