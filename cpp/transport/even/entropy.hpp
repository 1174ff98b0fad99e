#pragma once

#include "transport/even/fitting.hpp"

namespace pvcore::transport {

// Spreads flows over a graph's edges as evenly as the nodes' totals allow.
//
// Proportional fitting converges only in the limit if some edge can never leave its limit, and
// slowly if a bridge joins two parts. Such edges are found first, and keep the flow that they have.
class Entropy {
 public:
  void maximise(std::span<Edge> edges, size_t nodes, const Job& job);

 private:
  enum class Walk { along_spare_room, without_turning_back };

  struct Step {
    Node to;
    std::uint32_t edge;
  };

  void keep_edges_on_cycles(std::span<const Edge> edges, size_t nodes, Walk walk);
  void list_steps(std::span<const Edge> edges, size_t nodes, Walk walk);
  void label_components(Node start, Walk walk);

  std::vector<std::uint32_t> free_;  // The edges that may change.
  std::vector<size_t> first_step_;
  std::vector<size_t> next_step_;
  std::vector<Step> steps_;
  std::vector<Node> component_;
  std::vector<Node> depth_;  // In `pending_`, counted from one.
  std::vector<Node> lowest_;
  std::vector<Node> pending_;
  std::vector<Step> trail_;
  Fitting fitting_;
};

}  // namespace pvcore::transport
