// The helper program of the native engine.

#include "sim/engines/native/helper/runner.hpp"
#include "sim/hosting/child.hpp"
#include "sim/hosting/messages.hpp"

int main(int argc, char** argv) {
  using namespace dagcast;
  return serve_parent(argc, argv, [](const std::string& message) {
    return encode_outcome([&] { return native::run_natively(decode_request(message)); });
  });
}
