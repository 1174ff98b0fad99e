#pragma once

// Quantile functions that run straight between knots, and on beyond the first and the last.

#include <cstdint>

#include "base/arrays.hpp"
#include "base/job.hpp"

namespace pvcore::distribution {

// Rising `scores`, and for each row the values at them. A single row serves any number of rows.
struct Knots {
  std::span<const double> scores;
  Matrix<const double> values;
};

// Sorts each row into the middle of `table`, whose first and last columns become the values one
// unit of score further out.
void tabulate(const Job& job, const Knots& given, Matrix<double> table);

// Each row's values at its own row of `scores`, or at the only one.
void values_at(const Job& job, const Knots& knots, Matrix<const double> scores,
               Matrix<double> values);

// The score of each row's value: the first, or if `inclusive` the last, where the function is flat.
void scores_of(const Job& job, const Knots& knots, std::span<const double> values, bool inclusive,
               std::span<double> scores);

// Fills each row with its centre plus its width times draws from one row of knots, whose scores are
// logits.
void draw(const Job& job, const Knots& shape, std::span<const double> centres,
          std::span<const double> widths, std::uint64_t seed, Matrix<double> draws);

}  // namespace pvcore::distribution
