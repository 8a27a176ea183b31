// The yardstick for our speed: one S4U actor that executes, or transfers, in a loop and does nothing else.
// Usage: dagcast-bare-loop executions|transfers COUNT

#include <cstdlib>
#include <simgrid/s4u.hpp>
#include <string_view>

namespace s4u = simgrid::s4u;

int main(int argc, char** argv) {
  const s4u::Engine engine(&argc, argv);
  if (argc != 3) return 2;
  const bool transfers = std::string_view(argv[1]) == "transfers";
  const auto count = std::strtol(argv[2], nullptr, 10);

  s4u::NetZone* zone = s4u::create_full_zone("pair");
  s4u::Host* source = zone->create_host("source", 1e9)->seal();
  s4u::Host* target = zone->create_host("target", 1e9)->seal();
  const s4u::LinkInRoute link(zone->create_link("link", 1e9)->set_latency(1e-5)->seal());
  zone->add_route(source->get_netpoint(), target->get_netpoint(), nullptr, nullptr, {link});
  zone->seal();

  s4u::Actor::create("actor", source, [=] {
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
