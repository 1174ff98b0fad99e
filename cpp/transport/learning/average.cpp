#include "transport/learning/average.hpp"

#include <utility>

#include "base/errors.hpp"

namespace pvcore::learning {

void add_empty_cells(const Job& job, const Decisions& decisions, std::span<const double> weights,
                     Matrix<const double> normals, std::span<double> parameters) {
  require(weights.size() == decisions.count() && normals.size() == decisions.cells(),
          "there must be a weight per decision and a normal per cell");
  const size_t rows = decisions.rows(), columns = decisions.columns();
  // A run of decisions among the same rows and columns could have used the same cells.
  std::vector<char> present, of_run(rows + columns);
  std::vector<double> used(decisions.cells());
  double run_weight = 0;
  const auto end_run = [&](size_t decision) {
    job.checkpoint();
    for (size_t i = 0; i < rows; ++i) {
      for (size_t j = 0; of_run[i] && j < columns; ++j) {
        if (!of_run[rows + j]) continue;
        const size_t cell = i * columns + j;
        const double empty = run_weight - std::exchange(used[cell], 0);
        decisions.add_slope(decision, cell, empty * normals.data[cell], parameters);
      }
    }
    run_weight = 0;
  };
  for (size_t decision = 0; decision < decisions.count(); ++decision) {
    if (weights[decision] == 0) continue;
    present.assign(rows + columns, false);
    for (const Flow& flow : decisions.plan(decision)) {
      present[flow.row] = present[rows + flow.column] = true;
    }
    if (run_weight > 0 && present != of_run) end_run(decision);
    of_run.swap(present);
    run_weight += weights[decision];
    for (const Flow& flow : decisions.plan(decision))
      used[decisions.cell(flow)] += weights[decision];
    if (decisions.costs_vary()) end_run(decision);
  }
  if (run_weight > 0) end_run(0);
}

}  // namespace pvcore::learning
