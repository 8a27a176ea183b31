// The yardstick for our speed: one S4U actor that executes, or transfers, in a loop and does nothing else.
// Usage: dagcast-bare-loop executions|transfers COUNT

#include <cstdlib>
#include <simgrid/s4u/Comm.hpp>
#include <string_view>

#include "sim/engines/simgrid/platform_api.hpp"

using namespace dagcast::platform_api;

int main(int argc, char** argv) {
  const s4u::Engine engine(&argc, argv);
  if (argc != 3) return 2;
  const bool transfers = std::string_view(argv[1]) == "transfers";
  const auto count = std::strtol(argv[2], nullptr, 10);

  s4u::NetZone* root = make_root();
  s4u::NetZone* zone = add_full_zone(root, "pair");
  s4u::Host* source = add_host(zone, "source", 1e9)->seal();
  s4u::Host* target = add_host(zone, "target", 1e9)->seal();
  const s4u::LinkInRoute link(add_link(zone, "link", 1e9)->set_latency(1e-5)->seal());
  for (const auto& [from, to] : {std::pair(source, target), {target, source}})
    add_one_way_route(zone, from, to, {link});
  root->seal();

  add_actor(source, [=] {
    for (auto left = count; left > 0; --left) {
      if (transfers) {
        s4u::Comm::sendto(source, target, 1000000);
      } else {
        s4u::this_actor::execute(1e6);
      }
    }
  });
  engine.run();
  return 0;
}
