#pragma once

#include <cstdint>
#include <span>

#include "base/arrays.hpp"
#include "base/job.hpp"

namespace pvcore::plant {

// Fills times × n `scores` with the sum of several parts, each of which follows
// x[t] = kept[t] · x[t - 1] + gain[t] · shock. `kept` and `gains` are parts × times. A time of gain
// 0 takes no shock; the others' shocks come part by part, then path by path.
void fade(const Job& job, Matrix<const float> kept, Matrix<const float> gains,
          std::span<const float> shocks, Matrix<float> scores);

// Each row's values at scores that run evenly from -reach to reach.
struct Tables {
  Matrix<const double> values;
  float reach;
};

// A sparse matrix of totals × rows.
struct Entries {
  std::span<const std::int64_t> totals;
  std::span<const std::int64_t> rows;
  std::span<const double> weights;
};

// Adds the rows' weighted values to the columns [first, stop) of `totals`: at rows × n `scores`,
// and in the columns beyond those n, at their opposites.
void add_scenarios(const Job& job, Tables tables, Matrix<const float> scores, Entries entries,
                   Matrix<double> totals, size_t first, size_t stop);

}  // namespace pvcore::plant
