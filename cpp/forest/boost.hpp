#pragma once

// Gradient boosting on squared error: each tree learns the errors of those before it.

#include "forest/forest.hpp"

namespace pvcore::forest {

// A member holds out the rows to which it gives a weight of 0, and stops when they stop gaining.
struct BoostingRows {
  Matrix<const double> inputs;
  std::span<const double> targets;
  Matrix<const float> weights;  // members × rows, about 1 on average
  std::span<const float> held_out_weights;
};

struct Boosting {
  size_t most_trees;
  size_t patience;  // trees without a gain on the held-out rows
  double rate;
  size_t depth;
  size_t min_leaf;
  size_t inputs_tried;
  double bag_share;
  double least_gain;  // of a split below the root, in variances of the errors
  std::uint64_t seed;
};

// A forest for each member, whose mean over its trees is the prediction. Its leaves keep no
// targets.
std::vector<Grown> boost(const Job& job, const BoostingRows& rows, const Boosting& settings);

}  // namespace pvcore::forest
