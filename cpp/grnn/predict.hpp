#pragma once

#include "grnn/blocks.hpp"

namespace pvcore::grnn {

struct Model {
  Matrix<const double> blocks;
  Matrix<const double> boxes;
  // Rows: centres, scales that give [-1, 1], and spreads. A column per input, then the target's.
  // Rows that differ in weight have one more input than the queries: see `Blocks::weighted`.
  Matrix<const double> scaling;
};

constexpr size_t result_count(Sums sums, size_t inputs) {
  return sums == Sums::mean ? 1 : sums == Sums::variance ? 3 : 1 + inputs;
}

// Writes a row per query: the weighted mean of the targets; then either their variance on the
// scaled target and log2 of their total weight, or the mean's slope along each log spread.
// With `own_targets`, each query leaves out the training rows that equal it.
void predict(const Job& job, const Model& model, Matrix<const double> queries,
             std::span<const double> own_targets, Sums sums, Matrix<double> results);

}  // namespace pvcore::grnn
