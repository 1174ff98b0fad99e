#include "plant/scenarios.hpp"

#include <algorithm>
#include <vector>

#include "base/errors.hpp"

namespace pvcore::plant {
namespace {

constexpr size_t kRowsPerCheckpoint = 256;

size_t count_moves(std::span<const float> gains) {
  return gains.size() - std::ranges::count(gains, 0.0f);
}

void add_part(const Job& job, std::span<const float> kept, std::span<const float> gains,
              Matrix<const float> shocks, Matrix<float> scores) {
  std::vector<float> paths(shocks.rows);
  for (size_t time = 0, move = 0; time < scores.rows; ++time) {
    if (time % kRowsPerCheckpoint == 0) job.checkpoint();
    const float share = kept[time], gain = gains[time];
    if (gain != 0) {
      for (size_t k = 0; k < paths.size(); ++k)
        paths[k] = share * paths[k] + gain * shocks(k, move);
      ++move;
    }
    for (size_t k = 0; k < paths.size(); ++k) scores(time, k) += paths[k];
  }
}

// Linear between the table's values, and constant beyond its ends.
void add_values(std::span<const double> table, float origin, float scale, const float* scores,
                double weight, std::span<double> totals) {
  const float last = static_cast<float>(table.size() - 1) * (1 - 1e-6f);
  for (size_t k = 0; k < totals.size(); ++k) {
    const float place = std::min(last, std::max(0.0f, origin + scale * scores[k]));  // NaN gives 0
    const int knot = static_cast<int>(place);
    const double share = place - static_cast<float>(knot);
    totals[k] += weight * (table[knot] + share * (table[knot + 1] - table[knot]));
  }
}

bool all_below(std::span<const std::int64_t> indices, size_t count) {
  return std::ranges::all_of(indices, [=](auto i) { return static_cast<size_t>(i) < count; });
}

}  // namespace

void fade(const Job& job, Matrix<const float> kept, Matrix<const float> gains,
          std::span<const float> shocks, Matrix<float> scores) {
  require(kept.rows == gains.rows && kept.columns == scores.rows && gains.columns == scores.rows,
          "kept and gains must both be parts × times");
  require(shocks.size() == scores.columns * count_moves({gains.data, gains.size()}),
          "shocks must hold one value for each path and each gain that is not 0");
  std::fill_n(scores.data, scores.size(), 0.0f);
  const float* next = shocks.data();
  for (size_t part = 0; part < gains.rows; ++part) {
    const Matrix<const float> own{next, scores.columns, count_moves(gains.row(part))};
    add_part(job, kept.row(part), gains.row(part), own, scores);
    next += own.size();
  }
}

void add_scenarios(const Job& job, Tables tables, Matrix<const float> scores, Entries entries,
                   Matrix<double> totals, size_t first, size_t stop) {
  const size_t count = entries.weights.size(), n = scores.columns;
  require(tables.values.columns >= 2 && tables.values.rows == scores.rows,
          "table must have two or more values for each row of scores");
  require(first <= stop && stop <= totals.columns && n <= stop - first && stop - first <= 2 * n,
          "the columns must lie in totals, and number once to twice those of scores");
  require(entries.totals.size() == count && entries.rows.size() == count &&
              all_below(entries.totals, totals.rows) && all_below(entries.rows, scores.rows),
          "each weight must have a target in totals and a source in scores");
  const float origin = static_cast<float>(tables.values.columns - 1) / 2;
  const float scale = origin / tables.reach;
  for (size_t entry = 0; entry < count; ++entry) {
    if (entry % kRowsPerCheckpoint == 0) job.checkpoint();
    const auto table = tables.values.row(entries.rows[entry]);
    const float* own = scores.row(entries.rows[entry]).data();
    const auto sums = totals.row(entries.totals[entry]).subspan(first, stop - first);
    add_values(table, origin, scale, own, entries.weights[entry], sums.first(n));
    add_values(table, origin, -scale, own, entries.weights[entry], sums.subspan(n));
  }
}

}  // namespace pvcore::plant
