#include "calibrate/meter_client.hpp"

#include "core/error.hpp"
#include "sim/hosting/child.hpp"
#include "sim/hosting/messages.hpp"

namespace dagcast {

std::string run_meter(const std::string& job) {
  constexpr const char* kHelper = "dagcast-meter";
  if (!Child::has_helper(kHelper))
    reject("the real kernels are not built: run scripts/build, without DAGCAST_STARPU=OFF");
  const std::string reply = Child::spawn_helper(kHelper, job).reply();
  if (!reply.starts_with(kMeterReplyMark)) decode_outcome(reply);
  return reply.substr(kMeterReplyMark.size());
}

std::pair<std::string, std::string> split_first_word(const std::string& text) {
  const std::size_t space = text.find(' ');
  return {text.substr(0, space), space == std::string::npos ? "" : text.substr(space + 1)};
}

}  // namespace dagcast
