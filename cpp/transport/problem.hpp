#pragma once

#include <cstdint>
#include <exception>
#include <limits>
#include <span>
#include <vector>

#include "base/arrays.hpp"

namespace pvcore::transport {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr size_t kMostCells = size_t{1} << 31;

// Rows are numbered first, then columns, then the root, which takes up what is left over.
using Node = std::int32_t;

// An amount or a cost as a whole number of some small unit, so that sums are exact.
using Units = std::int64_t;

struct Route {
  Node tail;  // A row, or the root.
  Node head;  // A column, or the root.
};

struct Problem {
  Matrix<const double> cost;  // Infinity forbids a route.
  std::span<const double> supply;
  std::span<const double> demand;
  bool maximize = false;
  bool even = false;  // Of all optimal plans, the one of greatest entropy rather than a vertex.

  double cost_of(Route route) const { return cost(route.tail, route.head - cost.rows); }
};

struct Flow {
  std::int32_t row;
  std::int32_t column;
  double amount;
};

struct Solution {
  std::vector<Flow> flows;       // Positive, in no particular order.
  std::vector<double> prices;    // Of the rows, then of the columns.
  std::vector<double> leftover;  // The rows' surplus, then the columns' shortfall.
  double cost = 0;
  double gap = 0;

  // An even plan is held in short: rows, or columns, that tie on the same routes form a group,
  // whose flows are listed under its leader and split by these shares. Empty if each stands alone.
  std::vector<std::int32_t> leaders;
  std::vector<double> shares;
};

// The `stranded` rows, or columns, have routes to `partners` alone, whose amounts are too small.
struct Infeasible : std::exception {
  const char* what() const noexcept override { return "forbidden routes leave no feasible plan"; }

  bool rows_stranded = false;
  std::vector<Node> stranded;
  std::vector<Node> partners;
  size_t problem = 0;  // Its place in a batch.
};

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

}  // namespace pvcore::transport
