#pragma once

// Gradient boosting on squared error: each tree learns the errors of those before it.

#include "forest/forest.hpp"

namespace pvcore::forest {

// The first rows train. Any others are held out, and training stops when they stop gaining.
struct BoostingRows {
  Matrix<const double> inputs;
  std::span<const double> targets;
  std::span<const double> weights;  // about 1 on average
  size_t training;
};

struct Boosting {
  size_t most_trees;
  size_t patience;  // trees without a gain on the held-out rows
  double rate;      // the share of its errors that each tree takes on
  size_t depth;
  size_t min_leaf;
  size_t inputs_tried;
  double bag_share;
  double least_gain;  // of a split below the root, in variances of the errors
  std::uint64_t seed;
};

// A forest whose mean over its trees is the prediction. Its leaves keep no targets.
Grown boost(const Job& job, const BoostingRows& rows, const Boosting& settings);

}  // namespace pvcore::forest
