#include "importers/dot/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>

#include "importers/dot/tokens.hpp"
#include "importers/dot_writer.hpp"
#include "importers/nesting.hpp"

namespace dagcast::dot {
namespace {

/// What a statement sets.
struct Settings {
  std::optional<std::string> size;
  std::optional<std::string> own;
  std::optional<std::string> key;  // edges with the same ends and key are one

  void set(const std::string& name, std::string value) {
    if (name == "size") {
      size = std::move(value);
    } else if (name == kOwnAttribute) {
      own = std::move(value);
    } else if (name == "key") {
      key = std::move(value);
    }
  }
  void apply_to(Attributes& attributes) const {
    if (size) attributes.size = *size;
    if (own) attributes.own = *own;
  }
};

/// The graph or a subgraph. One with a name may be opened again, and keeps its nodes and defaults.
struct Scope {
  Scope* parent = nullptr;
  Settings for_graph;
  Settings for_nodes;
  Settings for_edges;
  std::set<TaskId> nodes;  // not kept for the graph itself
  std::map<std::string, std::unique_ptr<Scope>> named;
};

/// One side of an arrow: a list of nodes, or a subgraph.
struct End {
  std::vector<TaskId> listed;
  const Scope* subgraph = nullptr;
  std::unique_ptr<Scope> unnamed;

  std::vector<TaskId> nodes() const {
    return subgraph == nullptr ? listed : std::vector(subgraph->nodes.begin(), subgraph->nodes.end());
  }
};

/// What a new node or edge starts with.
struct Defaults {
  Attributes node;
  Attributes edge;
};

class Parser {
 public:
  Parser(std::string_view text, const std::string& origin) : tokens_(text, origin) {}

  Graph parse() && {
    is_strict_ = tokens_.accept("strict");
    if (tokens_.is_at("graph")) tokens_.fail("the graph is undirected, so it gives no order; write 'digraph' and '->'");
    tokens_.expect("digraph");
    if (tokens_.is_at_name()) tokens_.take_value();
    Scope root;
    read_body(root, {});
    tokens_.accept(";");
    if (tokens_.is_at("digraph") || tokens_.is_at("graph") || tokens_.is_at("strict"))
      tokens_.fail("it holds several graphs; keep one");
    if (!tokens_.is_at("")) tokens_.fail_for_want_of("the end of the file");
    root.for_graph.apply_to(graph_.attributes);
    std::ranges::stable_sort(graph_.edges, {}, [](const Graph::Edge& edge) { return std::pair(edge.from, edge.to); });
    return std::move(graph_);
  }

 private:
  // NOLINTBEGIN(misc-no-recursion): kMaxNesting bounds it
  void read_body(Scope& scope, Defaults defaults) {
    if (++depth_ > kMaxNesting)
      tokens_.fail(fmt::format("the nesting is over {} deep, which is above the limit", kMaxNesting));
    tokens_.expect("{");
    while (!tokens_.accept("}")) {
      scope.for_nodes.apply_to(defaults.node);
      scope.for_edges.apply_to(defaults.edge);
      if (tokens_.accept("graph")) {
        read_attributes(scope.for_graph, true);
      } else if (tokens_.accept("node")) {
        read_attributes(scope.for_nodes, true);
      } else if (tokens_.accept("edge")) {
        read_attributes(scope.for_edges, true);
      } else {
        read_statement(scope, defaults);
      }
      tokens_.accept(";");
    }
    --depth_;
  }

  void read_statement(Scope& scope, const Defaults& defaults) {
    std::optional<std::string> name;
    if (tokens_.is_at_name()) {
      name = tokens_.take_name("a name");
      if (tokens_.accept("=")) return scope.for_graph.set(*name, tokens_.take_value());
    }
    std::vector<End> ends;
    ends.push_back(name ? read_nodes(scope, defaults, std::move(*name))
                        : read_subgraph(scope, defaults, "a statement or '}'"));
    while (tokens_.accept("->")) {
      ends.push_back(tokens_.is_at_name() ? read_nodes(scope, defaults, tokens_.take_name("a node"))
                                          : read_subgraph(scope, defaults, "a node after '->'"));
    }
    if (tokens_.is_at("--")) tokens_.fail("'--' gives no order; write '->'");
    Settings settings;
    read_attributes(settings, false);
    for (std::size_t end = 1; end < ends.size(); ++end)
      add_edges(ends[end - 1].nodes(), ends[end].nodes(), defaults.edge, settings);
    if (ends.size() > 1) return;
    for (const TaskId node : ends.front().listed) settings.apply_to(graph_.nodes[node].attributes);
  }

  End read_subgraph(Scope& scope, const Defaults& defaults, std::string_view wanted) {
    if (!tokens_.accept("subgraph") && !tokens_.is_at("{")) tokens_.fail_for_want_of(wanted);
    End end;
    std::unique_ptr<Scope>& owner = tokens_.is_at_name() ? scope.named[tokens_.take_value()] : end.unnamed;
    if (!owner) owner = std::make_unique<Scope>(Scope{.parent = &scope});
    end.subgraph = owner.get();
    read_body(*owner, defaults);
    return end;
  }
  // NOLINTEND(misc-no-recursion)

  // These stay out of line, or their locals would be on the stack at every level of nesting.
  [[gnu::noinline]] End read_nodes(Scope& scope, const Defaults& defaults, std::string name) {
    End end;
    for (;; name = tokens_.take_name("a node after ','")) {
      const auto [known, is_new] = ids_.try_emplace(name, static_cast<TaskId>(graph_.nodes.size()));
      if (is_new) graph_.nodes.push_back({name, defaults.node});
      end.listed.push_back(known->second);
      for (Scope* around = &scope; around->parent != nullptr && around->nodes.insert(known->second).second;)
        around = around->parent;
      while (tokens_.accept(":")) tokens_.take_value();
      if (!tokens_.accept(",")) return end;
    }
  }

  [[gnu::noinline]] void read_attributes(Settings& settings, bool is_required) {
    if (is_required && !tokens_.is_at("[")) tokens_.fail_for_want_of("'['");
    while (tokens_.accept("[")) {
      while (!tokens_.accept("]")) {
        const std::string name = tokens_.take_name("an attribute or ']'");
        tokens_.expect("=");
        settings.set(name, tokens_.take_value());
        if (!tokens_.accept(",")) tokens_.accept(";");
      }
    }
  }

  [[gnu::noinline]] void add_edges(const std::vector<TaskId>& tails, const std::vector<TaskId>& heads,
                                   const Attributes& defaults, const Settings& settings) {
    if (stated_edges_ += tails.size() * heads.size(); stated_edges_ > kMaxEdges)
      tokens_.fail(fmt::format("the graph has over {} edges, which is above the limit", kMaxEdges));
    for (const TaskId from : tails) {
      for (const TaskId to : heads) {
        std::size_t edge = graph_.edges.size();
        if (settings.key) edge = keyed_edges_.try_emplace({from, to, *settings.key}, edge).first->second;
        if (is_strict_) {
          const std::size_t only = strict_edges_.try_emplace({from, to}, edge).first->second;
          // Another key asks for another edge, which a strict graph does not make.
          if (settings.key && only != edge) {
            keyed_edges_.erase({from, to, *settings.key});
            continue;
          }
          edge = only;
        }
        if (edge == graph_.edges.size()) graph_.edges.push_back({from, to, defaults.size});
        if (settings.size) graph_.edges[edge].size = *settings.size;
      }
    }
  }

  Tokens tokens_;
  Graph graph_;
  bool is_strict_ = false;
  int depth_ = 0;
  std::size_t stated_edges_ = 0;
  std::unordered_map<std::string, TaskId> ids_;
  std::map<std::tuple<TaskId, TaskId, std::string>, std::size_t> keyed_edges_;
  std::map<std::pair<TaskId, TaskId>, std::size_t> strict_edges_;
};

}  // namespace

Graph parse(std::string_view text, const std::string& origin) { return Parser(text, origin).parse(); }

}  // namespace dagcast::dot
