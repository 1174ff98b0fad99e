#pragma once

#include <cstdint>
#include <limits>

#include "base/arrays.hpp"

namespace pvcore::transport {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Rows are numbered first, then columns, then the root, which takes up what is left over.
using Node = std::int32_t;

// An amount or a cost as a whole number of some small unit, so that sums are exact.
using Units = std::int64_t;

// More than any total.
inline constexpr Units kUnlimited = Units{1} << 62;

struct Route {
  Node tail;  // A row, or the root.
  Node head;  // A column, or the root.
};

// A route outside the tree. One that is full is held reversed, from its column to its row and at
// the opposite cost: all that it can do is carry less.
struct Candidate {
  Units cost;
  Route route;
};

inline Route reversed(Route route) { return {route.head, route.tail}; }

// Routes lead from rows to columns. The side with the larger total is the givers: they may keep
// some of their amount, on a free route to or from the root. The takers must be served in full.
struct Network {
  Node rows = 0;
  Node columns = 0;
  bool rows_give = true;

  Node root() const { return rows + columns; }
  size_t nodes() const { return static_cast<size_t>(root()) + 1; }
  bool is_row(Node node) const { return node < rows; }
  bool gives(Node node) const { return is_row(node) == rows_give; }
  Node first_giver() const { return rows_give ? 0 : rows; }
  Node end_of_givers() const { return rows_give ? rows : root(); }
  bool at_root(Route route) const { return route.tail == root() || route.head == root(); }
  bool is_reversed(Route route) const { return is_row(route.head); }

  // The price at which every route of a node is infinitely dear.
  double absent_price(Node node) const { return is_row(node) ? -kInfinity : kInfinity; }

  // No path or cycle has more routes than this.
  Units longest_path() const { return 2 * Units{rows < columns ? rows : columns} + 2; }

  bool operator==(const Network&) const = default;
};

// The route between a row or column and its neighbour.
inline Route route_between(const Network& network, Node node, Node neighbour) {
  return network.is_row(node) ? Route{node, neighbour} : Route{neighbour, node};
}

// Spreads 0, 1, 2, ... evenly below `count`, in steps of the golden ratio.
inline size_t scattered(std::uint32_t index, size_t count) {
  return std::uint64_t{index * 0x9e3779b9u} * count >> 32;
}

}  // namespace pvcore::transport
