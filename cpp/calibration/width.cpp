#include "calibration/width.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <cmath>

#include "base/errors.hpp"
#include "base/parallel.hpp"

namespace pvcore::calibration {
namespace {

constexpr size_t kMostCues = 12;
constexpr int kScoringSteps = 5;
constexpr double kRidge = 8;         // a prior deviation of about 0.35 on each height
constexpr double kLargestRatio = 6;  // of error to width: one outlier must not bend a line
constexpr double kChanceGain = 3;    // in variances: about what one idle covariate gains
constexpr size_t kRowsPerTask = 512;

// A value lies between two knots; `share` is the upper one's part in it.
struct Place {
  size_t knot;
  double share;

  double of(const double* heights) const {
    return heights[knot] + share * (heights[knot + 1] - heights[knot]);
  }
  void add(double amount, double* sums) const {
    sums[knot] += amount * (1 - share);
    sums[knot + 1] += amount * share;
  }
};

Place place_on(std::span<const double> line, double value) {
  const double along = std::min(kKnots - 1.0, std::max(0.0, (value - line[0]) * line[1]));
  const int knot = std::min<int>(static_cast<int>(along), kKnots - 2);
  return {static_cast<size_t>(knot), along - knot};
}

// Knots span two deviations either side of the mean, within the values seen.
void set_knots(Matrix<const double> covariates, size_t covariate, std::span<double> line) {
  const double origin = covariates(0, covariate);
  double sum = 0, squares = 0, least = 0, most = 0;
  for (size_t i = 0; i < covariates.rows; ++i) {
    const double value = covariates(i, covariate) - origin;
    sum += value;
    squares += value * value;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  const double mean = sum / covariates.rows;
  const double reach = 2 * std::sqrt(std::max(0.0, squares / covariates.rows - mean * mean));
  const double low = std::max(least, mean - reach), high = std::min(most, mean + reach);
  std::ranges::fill(line, 0);
  line[0] = origin + low;
  if (high - low > 1e-300) line[1] = (kKnots - 1) / (high - low);
}

double surprise(double ratio) { return std::min(std::abs(ratio), kLargestRatio) - 1; }

// The covariates that tell most about the errors' size, each taken alone, and more than chance
// would.
std::vector<size_t> best_covariates(const Job& job, Matrix<const double> covariates,
                                    std::span<const double> errors, Matrix<double> lines) {
  double mean = 0, square = 0;
  for (const double error : errors) {
    mean += surprise(error) / errors.size();
    square += surprise(error) * surprise(error) / errors.size();
  }
  const double by_chance =
      (square - mean * mean) * (kChanceGain + 2 * std::log(covariates.columns));
  std::vector<size_t> order;
  std::vector<double> gain(covariates.columns);
  for (size_t covariate = 0; covariate < covariates.columns; ++covariate) {
    job.checkpoint();
    std::array<double, kKnots> sums{}, counts{};
    for (size_t i = 0; i < covariates.rows; ++i) {
      const Place place = place_on(lines.row(covariate), covariates(i, covariate));
      place.add(surprise(errors[i]) - mean, sums.data());
      place.add(1, counts.data());
    }
    for (size_t k = 0; k < kKnots; ++k) gain[covariate] += sums[k] * sums[k] / (counts[k] + kRidge);
    if (gain[covariate] > by_chance) order.push_back(covariate);
  }
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return gain[a] > gain[b]; });
  order.resize(std::min(order.size(), kMostCues));
  return order;
}

// Each row's places on the chosen lines, numbered along all their knots.
struct Design {
  size_t covariates;
  std::vector<Place> places;

  std::span<const Place> row(size_t i) const {
    return {places.data() + i * covariates, covariates};
  }

  double dot(size_t i, const double* heights) const {
    double sum = 0;
    for (const Place& place : row(i)) sum += place.of(heights);
    return sum;
  }
  void add(size_t i, double amount, double* sums) const {
    for (const Place& place : row(i)) place.add(amount, sums);
  }
};

}  // namespace

// Fisher scoring on a Laplace likelihood, whose information matrix is the same at every step.
void fit_width(const Job& job, Matrix<const double> covariates, std::span<const double> errors,
               Matrix<double> lines, std::span<double> standardised) {
  require(covariates.rows == errors.size() && covariates.size() > 0,
          "covariates must have one row per error");
  for (size_t covariate = 0; covariate < covariates.columns; ++covariate)
    set_knots(covariates, covariate, lines.row(covariate));
  const auto chosen = best_covariates(job, covariates, errors, lines);
  std::ranges::copy(errors, standardised.begin());
  if (chosen.empty()) return;
  const size_t rows = covariates.rows, size = chosen.size() * kKnots;

  Design design{chosen.size(), {}};
  design.places.reserve(rows * chosen.size());
  Eigen::MatrixXd information = kRidge * Eigen::MatrixXd::Identity(size, size);
  for (size_t i = 0; i < rows; ++i) {
    for (size_t c = 0; c < chosen.size(); ++c) {
      const Place place = place_on(lines.row(chosen[c]), covariates(i, chosen[c]));
      design.places.push_back({c * kKnots + place.knot, place.share});
    }
    for (const Place& place : design.row(i)) {
      design.add(i, 1 - place.share, &information(0, place.knot));
      design.add(i, place.share, &information(0, place.knot + 1));
    }
  }
  const Eigen::MatrixXd inverse = information.llt().solve(Eigen::MatrixXd::Identity(size, size));

  Eigen::VectorXd heights = Eigen::VectorXd::Zero(size);
  for (int step = 0; step <= kScoringSteps; ++step) {
    job.checkpoint();
    Eigen::VectorXd score = -kRidge * heights;
    for (size_t i = 0; i < rows; ++i) {
      standardised[i] = errors[i] * std::exp(-design.dot(i, heights.data()));
      design.add(i, surprise(standardised[i]), score.data());
    }
    if (step < kScoringSteps) heights += inverse * score;
  }

  for (size_t i = 0; i < rows; ++i) {
    double leverage = 0;
    for (const Place& place : design.row(i)) {
      leverage += (1 - place.share) * design.dot(i, &inverse(0, place.knot)) +
                  place.share * design.dot(i, &inverse(0, place.knot + 1));
    }
    standardised[i] *= std::exp(leverage / (1 - leverage) * surprise(standardised[i]));
  }
  for (size_t c = 0; c < chosen.size(); ++c) {
    std::copy_n(&heights[c * kKnots], kKnots, &lines(chosen[c], 2));
  }
}

void log_width(const Job& job, Matrix<const double> lines,
               std::span<const Matrix<const double>> covariates, std::span<double> logs) {
  size_t count = 0;
  for (const auto& table : covariates) {
    require(table.rows == logs.size(), "the covariates differ in length");
    count += table.columns;
  }
  require(lines.rows == count && lines.columns == kLineSize,
          "the calibration does not have one line per covariate");
  parallel_for(job, blocks_of(logs.size(), kRowsPerTask), kRowsPerTask * count, [&](size_t task) {
    const size_t first = task * kRowsPerTask, end = std::min(logs.size(), first + kRowsPerTask);
    std::fill(&logs[first], logs.data() + end, 0.0);
    for (size_t covariate = 0; const auto& table : covariates) {
      for (size_t column = 0; column < table.columns; ++column) {
        std::array<double, kLineSize> line;  // a copy, which the sums cannot overwrite
        std::ranges::copy(lines.row(covariate++), line.begin());
        for (size_t i = first; i < end; ++i)
          logs[i] += place_on(line, table(i, column)).of(&line[2]);
      }
    }
  });
}

}  // namespace pvcore::calibration
