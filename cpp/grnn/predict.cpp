#include "grnn/predict.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/errors.hpp"
#include "base/parallel.hpp"

namespace pvcore::grnn {
namespace {

constexpr double kSkippedWeight = 1e-9;  // of the total, at most; so too of the target's range
constexpr double kFarthest = 1e6;        // half-ranges; further off, rounding hides who is nearest
constexpr double kValuesPerTask = 1e8;   // a few hundredths of a second

// The same steps as the training rows took, so that a training row finds itself at distance 0.
double scaled(const Model& model, size_t column, double value) {
  const double scale = model.scaling(1, column);
  if (!(scale > 0)) return 0;
  return std::clamp((value - model.scaling(0, column)) / scale, -kFarthest, kFarthest);
}

void write_results(const Model& model, Sums kind, const double* sums, double shift,
                   std::span<double> results) {
  const size_t inputs = model.scaling.columns - 1;
  const double mean = sums[1] / sums[0];
  results[0] = model.scaling(0, inputs) + model.scaling(1, inputs) * mean;
  if (kind == Sums::variance) {
    results[1] = std::max(0.0, sums[2] / sums[0] - mean * mean);
    results[2] = std::log2(sums[0]) - shift;
  } else if (kind == Sums::gradient) {
    const double gain = 2 * std::numbers::ln2 * model.scaling(1, inputs) / sums[0];
    for (size_t k = 0; k + 1 < results.size(); ++k) {
      results[1 + k] = gain * (sums[3 + 2 * k] - mean * sums[2 + 2 * k]);
    }
  }
}

}  // namespace

void predict(const Job& job, const Model& model, Matrix<const double> queries,
             std::span<const double> own_targets, Sums sums, Matrix<double> results) {
  const bool weighted = model.scaling.columns == queries.columns + 2;
  const size_t inputs = queries.columns + weighted, rows = model.blocks.rows * kBlockRows;
  require(rows > 0 && model.blocks.columns == (inputs + 1) * kBlockRows &&
              model.boxes.rows == 2 * inputs && model.boxes.columns == box_count(rows) &&
              model.scaling.rows == 3 && model.scaling.columns == inputs + 1,
          "X does not fit the shape of the model");
  require(own_targets.size() == queries.rows || (own_targets.empty() && sums != Sums::gradient),
          "X and y differ in length");
  const Blocks blocks{model.blocks.data,   model.boxes.data, model.blocks.rows,
                      model.boxes.columns, inputs,           weighted};
  const auto weigh = simd::kernels<Kernels>().weigh;
  const size_t count = sum_count(sums, inputs);
  const auto task_rows = static_cast<size_t>(
      std::clamp<double>(kValuesPerTask / model.blocks.size(), 1, kMostQueries));
  const size_t most = std::min(task_rows, queries.rows);
  const double reach = std::log2(rows / kSkippedWeight);

  parallel_workers(
      job, blocks_of(queries.rows, task_rows), 0.05 * most * model.blocks.size(),
      [&](Tasks& tasks) {
        Buffer<double> scratch(most * (blocks.box_count + kBoxPadding * (count + 1)));
        std::vector<double> points(most * inputs), totals(most * count);
        double targets[kMostQueries], shifts[kMostQueries];
        while (const auto task = tasks.next()) {
          const size_t first = *task * task_rows, size = std::min(task_rows, queries.rows - first);
          for (size_t i = 0; i < size; ++i) {
            for (size_t k = 0; k < queries.columns; ++k) {
              const double value = queries(first + i, k);
              require_finite_input(value);
              points[i * inputs + k] = scaled(model, k, value) / (2 * model.scaling(2, k));
            }
            if (!own_targets.empty()) targets[i] = scaled(model, inputs, own_targets[first + i]);
          }
          weigh(blocks,
                {points.data(), size, own_targets.empty() ? nullptr : targets, reach,
                 scratch.data(), totals.data(), shifts},
                sums);
          for (size_t i = 0; i < size; ++i) {
            write_results(model, sums, &totals[i * count], shifts[i], results.row(first + i));
          }
        }
      });
}

}  // namespace pvcore::grnn
