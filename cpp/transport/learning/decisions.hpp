#pragma once

#include <cstdint>
#include <vector>

#include "base/arrays.hpp"
#include "transport/problem.hpp"

namespace pvcore::learning {

using transport::Flow;

// Observed plans, each balanced and scaled to a total of 1, and how costs follow from parameters:
// they are the parameters themselves, or a weighted sum of criteria.
struct Decisions {
  std::span<const Flow> flows;
  std::span<const std::int64_t> starts;  // of each decision's flows, then their end
  Matrix<const bool> forbidden;
  Matrix<const double> criteria;  // empty, or criteria × cells: a row for all, or for each

  void check() const;

  size_t count() const { return starts.size() - 1; }
  size_t rows() const { return forbidden.rows; }
  size_t columns() const { return forbidden.columns; }
  size_t cells() const { return forbidden.size(); }
  size_t parameters() const { return criteria.size() ? criteria.columns / cells() : cells(); }
  bool costs_vary() const { return criteria.size() && criteria.rows > 1; }

  std::span<const Flow> plan(size_t decision) const {
    return flows.subspan(starts[decision], starts[decision + 1] - starts[decision]);
  }
  size_t cell(const Flow& flow) const { return flow.row * columns() + flow.column; }

  // What each row sent, and then what each column received.
  void amounts(size_t decision, std::vector<double>& out) const;

  // The cost of every cell, infinite where it is forbidden.
  void costs(size_t decision, std::span<const double> parameters, std::span<double> out) const;

  // Adds to the parameters' slopes what a slope on one cell's cost makes of them.
  void add_slope(size_t decision, size_t cell, double slope, std::span<double> slopes) const {
    if (!criteria.size()) {
      slopes[cell] += slope;
      return;
    }
    const double* const values = &criteria(costs_vary() ? decision : 0, cell);
    for (size_t k = 0; k < slopes.size(); ++k) slopes[k] += slope * values[k * cells()];
  }
};

}  // namespace pvcore::learning
