#include "bindings/common.hpp"
#include "distribution/quantiles.hpp"

namespace pvcore::bindings {
namespace {

distribution::Knots as_knots(const Array<double>& scores, const Array<double>& values) {
  return {as_span(scores, "levels"), as_matrix(values, "values")};
}

Array<double> tabulate(const Array<double>& scores, const Array<double>& values) {
  const auto given = as_knots(scores, values);
  NewMatrix<double> table(given.values.rows, given.values.columns + 2);
  without_gil(1, [&](const Job& job) { distribution::tabulate(job, given, table.view); });
  return table.array;
}

Array<double> values_at(const Array<double>& knot_scores, const Array<double>& knot_values,
                        const Array<double>& score_array) {
  const auto knots = as_knots(knot_scores, knot_values);
  const auto scores = as_matrix(score_array, "levels");
  NewMatrix<double> values(scores.rows == 1 ? knots.values.rows : scores.rows, scores.columns);
  without_gil(1, [&](const Job& job) { distribution::values_at(job, knots, scores, values.view); });
  return values.array;
}

Array<double> scores_of(const Array<double>& knot_scores, const Array<double>& knot_values,
                        const Array<double>& value_array, bool inclusive) {
  const auto knots = as_knots(knot_scores, knot_values);
  const auto values = as_span(value_array, "x");
  NewVector<double> scores(values.size());
  without_gil(1, [&](const Job& job) {
    distribution::scores_of(job, knots, values, inclusive, scores.view);
  });
  return scores.array;
}

Array<double> draw(const Array<double>& knot_scores, const Array<double>& knot_values,
                   const Array<double>& centre_array, const Array<double>& width_array,
                   size_t count, std::uint64_t seed) {
  const auto shape = as_knots(knot_scores, knot_values);
  const auto centres = as_span(centre_array, "centres"), widths = as_span(width_array, "widths");
  NewMatrix<double> draws(centres.size(), count);
  without_gil(1, [&](const Job& job) {
    distribution::draw(job, shape, centres, widths, seed, draws.view);
  });
  return draws.array;
}

void bind(py::module_& module) {
  module.def("draw", draw);
  module.def("tabulate", tabulate);
  module.def("values_at", values_at);
  module.def("scores_of", scores_of);
}

const Submodule registered("distribution", bind);

}  // namespace
}  // namespace pvcore::bindings
