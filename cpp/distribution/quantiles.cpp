#include "distribution/quantiles.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <limits>

#include "base/errors.hpp"
#include "base/random.hpp"

namespace pvcore::distribution {
namespace {

constexpr double kTailStretch = 1.5;  // of scores, as the slope of the last two alone is noisy
constexpr size_t kRowsBetweenCheckpoints = 1024;
constexpr size_t kAbreast = 32;
constexpr size_t kCellsPerKnot = 4;
constexpr std::uint32_t kDrawnCells = 1024;
constexpr std::uint32_t kTailCells = 4;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

void check(const Knots& knots, size_t rows) {
  require(
      knots.scores.size() >= 2 && std::isfinite(knots.scores.back() - knots.scores.front()) &&
          std::ranges::adjacent_find(knots.scores, std::not_fn(std::less())) == knots.scores.end(),
      "levels must be two or more rising numbers");
  require(knots.values.columns == knots.scores.size(), "values must be rows × levels");
  require(knots.values.rows == 1 || knots.values.rows == rows, "levels must be given for each row");
}

template <class Body>
void for_rows(const Job& job, const Knots& knots, size_t rows, Body body) {
  for (size_t row = 0; row < rows; ++row) {
    if (row % kRowsBetweenCheckpoints == 0) job.checkpoint();
    body(row, knots.values.row(knots.values.rows == 1 ? 0 : row));
  }
}

// A score lies on the line from `knot` to the next, `share` of the way along.
struct Place {
  size_t knot;
  double share;

  double on(std::span<const double> values) const {
    return values[knot] + share * (values[knot + 1] - values[knot]);
  }
};

// Finds places through an even grid, whose cells seldom hold more than one knot.
class Finder {
 public:
  explicit Finder(std::span<const double> scores)
      : scores_(scores),
        last_cell_(kCellsPerKnot * scores.size()),
        gain_(last_cell_ / (scores.back() - scores.front())),
        first_knots_(kCellsPerKnot * scores.size() + 1) {
    for (size_t knot = 0; knot + 1 < scores.size(); ++knot) {
      slopes_.push_back(1 / (scores[knot + 1] - scores[knot]));
      ends_.push_back(scores[knot + 1]);
    }
    ends_.back() = std::numeric_limits<double>::quiet_NaN();  // no score passes it
    for (size_t cell = 0, knot = 0; cell < first_knots_.size(); ++cell) {
      while (knot + 2 < scores.size() && cell_of(ends_[knot]) < cell) ++knot;
      first_knots_[cell] = knot;
    }
  }

  Place operator()(double score) const {
    size_t knot = first_knots_[cell_of(score)];
    knot += score >= ends_[knot];
    while (score >= ends_[knot]) ++knot;
    return {knot, (score - scores_[knot]) * slopes_[knot]};
  }

 private:
  size_t cell_of(double score) const {
    return static_cast<std::ptrdiff_t>(
        std::min(last_cell_, std::max(0.0, (score - scores_[0]) * gain_)));
  }

  std::span<const double> scores_;
  double last_cell_, gain_;
  std::vector<size_t> first_knots_;
  std::vector<double> slopes_, ends_;
};

void sort(std::span<double> values) {
  if (std::ranges::is_sorted(values)) return;
  const auto gaps =
      std::partition(values.begin(), values.end(), [](double x) { return !std::isnan(x); });
  std::sort(values.begin(), gaps);
}

}  // namespace

void tabulate(const Job& job, const Knots& given, Matrix<double> table) {
  check(given, table.rows);
  const auto scores = given.scores;
  const auto count_below = [&](double score) {
    return static_cast<size_t>(std::ranges::lower_bound(scores, score) - scores.begin());
  };
  const size_t last = scores.size() - 1;
  const size_t low = std::min(count_below(scores[0] + kTailStretch), last);
  const size_t high = std::max<size_t>(count_below(scores[last] - kTailStretch), 1) - 1;
  for_rows(job, given, table.rows, [&](size_t row, std::span<const double> unsorted) {
    const auto values = table.row(row).subspan(1, scores.size());
    std::ranges::copy(unsorted, values.begin());
    sort(values);
    table.row(row).front() = values[0] - (values[low] - values[0]) / (scores[low] - scores[0]);
    table.row(row).back() =
        values[last] + (values[last] - values[high]) / (scores[last] - scores[high]);
  });
}

void values_at(const Job& job, const Knots& knots, Matrix<const double> scores,
               Matrix<double> values) {
  check(knots, values.rows);
  const Finder find(knots.scores);
  std::vector<Place> shared;
  if (scores.rows == 1) std::ranges::transform(scores.row(0), std::back_inserter(shared), find);
  for_rows(job, knots, values.rows, [&](size_t row, std::span<const double> line) {
    const auto to = values.row(row).begin();
    if (scores.rows == 1) {
      std::ranges::transform(shared, to, [=](Place place) { return place.on(line); });
    } else {
      std::ranges::transform(scores.row(row), to, [&](double s) { return find(s).on(line); });
    }
  });
}

void scores_of(const Job& job, const Knots& knots, std::span<const double> values, bool inclusive,
               std::span<double> scores) {
  check(knots, values.size());
  const size_t size = knots.scores.size(), step = knots.values.rows == 1 ? 0 : size;
  const auto passed = [=](double knot, double x) { return inclusive ? knot <= x : knot < x; };
  // Searches go side by side, as each alone would mostly wait for its loads.
  for (size_t first = 0; first < values.size(); first += kAbreast) {
    if (first % kRowsBetweenCheckpoints == 0) job.checkpoint();
    const auto some = values.subspan(first, std::min(kAbreast, values.size() - first));
    const double* const lines = knots.values.data + first * step;
    size_t at[kAbreast];
    for (size_t i = 0; i < some.size(); ++i) at[i] = i * step;
    for (size_t left = size - 1; left > 1; left -= left / 2) {
      for (size_t i = 0; i < some.size(); ++i) {
        at[i] += passed(lines[at[i] + left / 2], some[i]) * (left / 2);
      }
    }
    for (size_t i = 0; i < some.size(); ++i) {
      const double low = lines[at[i]], rise = lines[at[i] + 1] - low;
      const double share = rise > 0               ? (some[i] - low) / rise
                           : passed(low, some[i]) ? kInfinity
                                                  : -kInfinity;
      scores[first + i] = Place{at[i] - i * step, share}.on(knots.scores);
    }
  }
}

// Away from the tails a draw falls evenly between two of 1,024 quantiles, which takes no logarithm.
void draw(const Job& job, const Knots& shape, std::span<const double> centres,
          std::span<const double> widths, std::uint64_t seed, Matrix<double> draws) {
  check(shape, 1);
  require(widths.size() == centres.size(), "there must be a width for each centre");
  const Finder find(shape.scores);
  const auto exactly = [&](double cell, double share) {
    return find(std::log((cell + share) / (kDrawnCells - cell - share))).on(shape.values.row(0));
  };
  Random random(seed);
  std::vector<double> bounds(kDrawnCells);
  for (auto cell = kTailCells; cell <= kDrawnCells - kTailCells; ++cell) {
    bounds[cell] = exactly(cell, 0);
  }
  for_rows(job, shape, draws.rows, [&](size_t row, std::span<const double>) {
    const double centre = centres[row], width = widths[row];
    for (double& value : draws.row(row)) {
      const std::uint64_t bits = random.bits();
      const auto cell = static_cast<std::uint32_t>(bits % kDrawnCells);
      const double share = static_cast<std::int64_t>(bits >> 12 | 1) * 0x1p-52;
      const bool inner = kTailCells <= cell && cell < kDrawnCells - kTailCells;
      value = centre + width * (inner ? Place{cell, share}.on(bounds) : exactly(cell, share));
    }
  });
}

}  // namespace pvcore::distribution
