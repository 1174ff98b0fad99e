#pragma once

#include <atomic>
#include <exception>
#include <span>
#include <vector>

#include "transport/costs/source.hpp"

namespace pvcore::transport {

// A value for each place of the source of costs, or one for all, or none.
struct Limit {
  std::span<const double> values = {};

  bool given() const { return !values.empty(); }
  double at(size_t place, double otherwise) const {
    return given() ? values[values.size() > 1 ? place : 0] : otherwise;
  }
};

struct Problem {
  Source cost;
  std::span<const double> supply;
  std::span<const double> demand;
  bool maximize = false;
  bool even = false;  // Of all optimal plans, the one of greatest entropy rather than a vertex.
  Limit capacity = {};
  Limit minimum = {};
  std::atomic<double>* progress = nullptr;  // Gets an estimate of the share that is done.

  bool limited() const { return capacity.given() || minimum.given(); }
  Node column_of(Route route) const { return route.head - static_cast<Node>(cost.rows); }
  double cost_of(Route route) const { return cost(route.tail, column_of(route)); }
  size_t place_of(Route route) const { return cost.place_of(route.tail, column_of(route)); }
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

// The `stranded` rows, or columns, lack some amount although `partners` give them all they can and
// their other routes are full. Or else the minimums on a stranded one's routes exceed its amount.
struct Infeasible : std::exception {
  const char* what() const noexcept override { return "the routes leave no feasible plan"; }

  bool rows_stranded = false;
  std::vector<Node> stranded;
  std::vector<Node> partners;
  std::vector<Flow> full;  // With their capacities.
  double minimums = 0;     // Their sum, if they are at fault.
  size_t problem = 0;      // Its place in a batch.
};

}  // namespace pvcore::transport
