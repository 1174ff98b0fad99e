#pragma once

#include "base/job.hpp"
#include "transport/problem.hpp"

namespace pvcore::transport {

// Problems of one shape. Each picks a row from each of the five tables.
struct Batch {
  Source source;               // Its cells are replaced by the row of `costs`.
  Matrix<const double> costs;  // A row has a value for each place of the source.
  Matrix<const double> supplies;
  Matrix<const double> demands;
  Matrix<const double> capacities;  // A row is a Limit, as in the next.
  Matrix<const double> minimums;
  Matrix<const std::int64_t> picks;  // Five a problem.
  bool maximize = false;
  bool even = false;
  std::atomic<double>* progress = nullptr;  // Gets the share of the problems that is done.
};

// A row for each problem, as in Solution. `leaders` and `shares` have no columns unless even.
struct BatchSolution {
  std::span<double> cost;
  std::span<double> gap;
  Matrix<double> prices;
  Matrix<double> leftover;
  Matrix<std::int32_t> leaders;
  Matrix<double> shares;
  Matrix<std::int64_t> flow_ranges;  // Where a problem's flows begin and end.
};

// Returns every problem's flows, in pieces that are to be joined in order.
std::vector<std::vector<Flow>> solve_batch(const Batch& batch, const BatchSolution& out,
                                           const Job& job);

// Adds flows to a dense plan. `leaders` and `shares` are as in Solution, and may be empty.
void add_to_plan(std::span<const Flow> flows, std::span<const std::int32_t> leaders,
                 std::span<const double> shares, Matrix<double> plan);

}  // namespace pvcore::transport
