// Runs one simulation for the library's simulate().

#include "importers/load_scenario.hpp"
#include "sim/engine.hpp"
#include "sim/hosting/child.hpp"
#include "sim/hosting/messages.hpp"

int main(int argc, char** argv) {
  using namespace dagcast;
  return serve_parent(argc, argv, [](const std::string& message) {
    return encode_outcome([&] {
      const RunRequest request = decode_request(message);
      return run_in_this_process(load_scenario(request), request);
    });
  });
}
