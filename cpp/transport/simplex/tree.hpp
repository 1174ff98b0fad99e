#pragma once

#include "transport/amounts.hpp"
#include "transport/costs/costs.hpp"
#include "transport/simplex/tour.hpp"

namespace pvcore::transport {

// A node and the one that it hangs from.
struct Link {
  Node node;
  Node parent;
};

// A basis: a spanning tree of the nodes that have an amount, with its flows and prices. Each node
// holds the flow on the route to its parent. Every other route is empty or full.
//
// The tree is kept strongly feasible: only a giver may hang by an empty route, and only a taker by
// a full one. That is the same as adding a vanishing amount to every giver, so each pivot gains
// something and no basis comes back.
class Tree {
 public:
  // Children come before their parents in `links`.
  void build(const Network& network, std::span<const Link> links);

  // Flows may come out negative. The amounts must outlive the pivots.
  void carry(const Amounts& amounts, std::span<const Candidate> full);

  // Returns false if the tree holds a forbidden route.
  bool price(const Costs& costs);

  // Moves the prices of each subtree at the root, so that its top has the guessed one, and a taker
  // there one that is worse by `penalty`. Returns whether there is such a taker.
  bool hang_at(std::span<const double> guess, double penalty);

  // Primal: sends as much as possible along a route that gains. Returns the route that is then
  // outside the tree in its place, which may be the same one reversed.
  Candidate enter(Candidate entering);

  // Dual: empties the route above `leaving` by means of one that joins its subtree to the rest.
  void replace(Node leaving, Route route, Units reduced_cost);

  // Brings `nodes` up to date after pivots.
  void list_nodes();

  // Parents first, without the root.
  std::span<const Node> nodes() const { return nodes_; }

  const Network& network() const { return network_; }
  const Tour& tour() const { return tour_; }
  bool holds(Node node) const { return parent_[node] >= 0; }
  bool holds(Route route) const {
    return parent_[route.tail] == route.head || parent_[route.head] == route.tail;
  }
  Node parent(Node node) const { return parent_[node]; }
  Route route_above(Node node) const { return route_between(network_, node, parent_[node]); }
  Units flow(Node node) const { return flow_[node]; }

  // For the dual simplex, on a small tree. See the kernels of the same names.
  Node steepest(std::span<const std::int32_t> floors) const {
    return tour_.kernels().steepest(flow_.data(), floors.data(), stay_.data(), floors.size());
  }
  size_t side_of_cut(Node top, bool inside, Node first, float sign, std::span<const float> bases,
                     std::span<float> out) const {
    const Stretch below{tour_.arrival(top), tour_.arrival(top) + stay_[top] - 1};
    return tour_.kernels().side_of_cut(below, inside, tour_.arrivals() + first,
                                       tour_.prices() + first, sign, bases.data(), out.size(),
                                       out.data());
  }

  // A route's reduced cost is its cost, less the tail's price, plus the head's. The root's is zero.
  Units reduced(Candidate candidate) const {
    return candidate.cost - tour_.price(candidate.route.tail) + tour_.price(candidate.route.head);
  }

  // For vector scans. A node outside the tree gets a price that makes its routes infinitely dear.
  void copy_prices(std::vector<double>& prices) const;

 private:
  // From one end of a new route up to, but without, the first node that lies above both ends.
  struct Path {
    std::span<const Node> nodes;
    size_t narrowest = 0;
    Units room = std::numeric_limits<Units>::max();
  };

  bool in_subtree(std::int32_t arrival, Node top) const {
    return static_cast<std::uint32_t>(arrival - tour_.arrival(top)) <
           static_cast<std::uint32_t>(stay_[top]);
  }

  std::pair<Path, Path> climb(Node one, Node other);
  template <bool kHighestWins>
  void find_narrowest(Path& path, bool first_loses) const;
  void exchange(const Path& inner, const Path& outer, Node parent, Units amount, Units change);
  void send(std::span<const Node> path, Units amount, std::int32_t growth);

  Network network_;
  const Amounts* capped_ = nullptr;  // Null without capacities.
  Tour tour_;
  std::vector<Node> parent_;
  std::vector<std::int32_t> stay_;  // Twice the number of nodes in the subtree.
  std::vector<Units> flow_;
  std::vector<Units> capacity_;
  std::vector<Node> nodes_;
  std::vector<Node> scratch_;
};

}  // namespace pvcore::transport
