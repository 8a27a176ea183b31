#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/ids.hpp"

namespace dagcast::dot {

/// An edge between two groups of nodes stands for every pair, so a short file can hold very many.
inline constexpr std::size_t kMaxEdges = 20'000'000;

/// Those that dagcast reads. One that is not set is empty.
struct Attributes {
  std::string size;
  std::string own;  // see kOwnAttribute
};

struct Graph {
  struct Node {
    std::string name;
    Attributes attributes;
  };
  struct Edge {
    TaskId from;
    TaskId to;
    std::string size;
  };

  Attributes attributes;
  std::vector<Node> nodes;  // in the order in which the file first names them
  std::vector<Edge> edges;  // by their ends, then in the file's order
};

/// The one directed graph of the text, with defaults, subgraphs and strictness applied as Graphviz does.
Graph parse(std::string_view text, const std::string& origin);

}  // namespace dagcast::dot
