#pragma once

#include <string>

namespace dagcast {

/// What, besides the inputs and the seed, decides a result.
struct Versions {
  std::string dagcast;
  std::string source_sha256;  // of the model: all the code and presets up to the engines
  std::string simgrid;
  std::string starpu;  // the names of its builds; empty without one
  std::string compiler;
};

Versions versions();

}  // namespace dagcast
