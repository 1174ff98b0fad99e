#include "bindings/common.hpp"
#include "plant/kernels.hpp"
#include "plant/scenarios.hpp"

namespace pvcore::bindings {
namespace {

Array<float> fade(const Array<float>& kept_array, const Array<float>& gain_array,
                  const Array<float>& shock_array, size_t n) {
  const auto kept = as_matrix(kept_array, "kept"), gains = as_matrix(gain_array, "gains");
  const auto shocks = as_span(shock_array, "shocks");
  NewMatrix<float> scores(gains.columns, n);
  without_gil(1, [&](const Job& job) { plant::fade(job, kept, gains, shocks, scores.view); });
  return scores.array;
}

void add_scenarios(const Array<double>& table, float reach, const Array<float>& score_array,
                   const Array<std::int64_t>& targets, const Array<std::int64_t>& sources,
                   const Array<double>& weights, Array<double> total_array, size_t first,
                   size_t stop) {
  const plant::Tables tables{as_matrix(table, "table"), reach};
  const auto scores = as_matrix(score_array, "scores");
  const plant::Entries entries{as_span(targets, "targets"), as_span(sources, "sources"),
                               as_span(weights, "weights")};
  const auto shape = as_matrix(total_array, "totals");
  const Matrix<double> totals{total_array.mutable_data(), shape.rows, shape.columns};
  without_gil(1, [&](const Job& job) {
    plant::add_scenarios(job, tables, scores, entries, totals, first, stop);
  });
}

Array<double> panel_power(const Array<double>& light_array, const Array<double>& warmth_array,
                          double rated, double exponent, double per_kelvin) {
  const auto light = as_span(light_array, "irradiance");
  const auto warmth = as_span(warmth_array, "temperature");
  require(light.size() == warmth.size(), "irradiance and temperature must be equally long");
  NewVector<double> watts(light.size());
  without_gil(1, [&](const Job&) {
    simd::kernels<plant::Kernels>().panel_power({rated, exponent, per_kelvin}, light.data(),
                                                warmth.data(), light.size(), watts.view.data());
  });
  return watts.array;
}

void bind(py::module_& module) {
  module.def("panel_power", panel_power);
  module.def("fade", fade);
  // The totals are changed in place, so a converted copy would not do.
  module.def("add_scenarios", add_scenarios, "table"_a, "reach"_a, "scores"_a, "targets"_a,
             "sources"_a, "weights"_a, "totals"_a.noconvert(), "first"_a, "stop"_a);
}

const Submodule registered("plant", bind);

}  // namespace
}  // namespace pvcore::bindings
