#pragma once

#include <simgrid/engine.h>  // version.h needs its macros
#include <simgrid/version.h>

#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>

// SimGrid 4 renamed the calls that build a platform. These work with it and with 3.32.
namespace dagcast::platform_api {

namespace s4u = simgrid::s4u;
using Hops = std::vector<s4u::LinkInRoute>;

struct FatTreeShape {
  std::vector<unsigned> down;
  std::vector<unsigned> up;
  std::vector<unsigned> parallel_links;
};
using HostMaker = std::function<s4u::Host*(s4u::NetZone*)>;

#if SIMGRID_VERSION >= 40000

inline s4u::NetZone* make_root() { return s4u::Engine::get_instance()->get_netzone_root()->add_netzone_empty("world"); }
inline s4u::NetZone* add_full_zone(s4u::NetZone* parent, const std::string& name) {
  return parent->add_netzone_full(name);
}
inline s4u::NetZone* add_star_zone(s4u::NetZone* parent, const std::string& name) {
  return parent->add_netzone_star(name);
}
inline void add_fat_tree(s4u::NetZone* parent, const FatTreeShape& shape, double bytes_per_s,
                         const HostMaker& make_host) {
  parent
      ->add_netzone_fatTree("network", shape.down.size(), shape.down, shape.up, shape.parallel_links, bytes_per_s, 0,
                            s4u::Link::SharingPolicy::SPLITDUPLEX)
      ->set_host_cb(
          [=](s4u::NetZone* tree, const std::vector<unsigned long>&, unsigned long) { return make_host(tree); })
      ->seal();
}
inline s4u::Host* add_host(s4u::NetZone* zone, const std::string& name, double flops_per_s) {
  return zone->add_host(name, flops_per_s);
}
inline s4u::Link* add_link(s4u::NetZone* zone, const std::string& name, double bytes_per_s) {
  return zone->add_link(name, bytes_per_s);
}
// In a star, a null host stands for all the others.
inline void add_one_way_route(s4u::NetZone* zone, const s4u::Host* source, const s4u::Host* target, const Hops& hops) {
  zone->add_route(source, target, hops, false);
}
inline void add_actor(s4u::Host* host, const std::function<void()>& code) {
  s4u::Engine::add_actor("actor", host, code);
}

#else

using NetPoint = simgrid::kernel::routing::NetPoint;

inline s4u::NetZone* make_root() { return s4u::create_empty_zone("world"); }
inline s4u::NetZone* add_full_zone(s4u::NetZone* parent, const std::string& name) {
  return s4u::create_full_zone(name)->set_parent(parent);
}
inline s4u::NetZone* add_star_zone(s4u::NetZone* parent, const std::string& name) {
  return s4u::create_star_zone(name)->set_parent(parent);
}
inline void add_fat_tree(s4u::NetZone* parent, const FatTreeShape& shape, double bytes_per_s,
                         const HostMaker& make_host) {
  const s4u::ClusterCallbacks leaves([&](s4u::NetZone* tree, const std::vector<unsigned long>&, unsigned long) {
    return std::pair<NetPoint*, NetPoint*>(make_host(tree)->get_netpoint(), nullptr);
  });
  s4u::create_fatTree_zone("network", parent,
                           s4u::FatTreeParams(shape.down.size(), shape.down, shape.up, shape.parallel_links), leaves,
                           bytes_per_s, 0, s4u::Link::SharingPolicy::SPLITDUPLEX);
}
inline s4u::Host* add_host(s4u::NetZone* zone, const std::string& name, double flops_per_s) {
  return zone->create_host(name, flops_per_s);
}
inline s4u::Link* add_link(s4u::NetZone* zone, const std::string& name, double bytes_per_s) {
  return zone->create_link(name, bytes_per_s);
}
inline void add_one_way_route(s4u::NetZone* zone, const s4u::Host* source, const s4u::Host* target, const Hops& hops) {
  const auto point = [](const s4u::Host* host) { return host == nullptr ? nullptr : host->get_netpoint(); };
  zone->add_route(point(source), point(target), nullptr, nullptr, hops, false);
}
inline void add_actor(s4u::Host* host, const std::function<void()>& code) { s4u::Actor::create("actor", host, code); }

#endif

}  // namespace dagcast::platform_api
