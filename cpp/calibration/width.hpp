#pragma once

// How the size of a model's errors follows some covariates, such as its inputs and its prediction:
// the logarithm of the width is a sum of one broken line per covariate.

#include <vector>

#include "base/arrays.hpp"
#include "base/job.hpp"

namespace pvcore::calibration {

inline constexpr size_t kKnots = 5;

// A row per covariate: the place of the first knot, knots per unit of the covariate, then the
// line's heights.
inline constexpr size_t kLineSize = 2 + kKnots;

// Fits the lines, for errors of mean size 1. Writes each error over the width that the other rows
// would have given it.
void fit_width(const Job& job, Matrix<const double> covariates, std::span<const double> errors,
               Matrix<double> lines, std::span<double> standardised);

// The covariates may come as several tables, side by side.
void log_width(const Job& job, Matrix<const double> lines,
               std::span<const Matrix<const double>> covariates, std::span<double> logs);

}  // namespace pvcore::calibration
