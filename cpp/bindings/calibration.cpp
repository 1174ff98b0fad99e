#include <pybind11/stl.h>

#include "bindings/common.hpp"
#include "calibration/width.hpp"

namespace pvcore::bindings {
namespace {

py::tuple fit_width(const Array<double>& covariate_array, const Array<double>& error_array) {
  const auto covariates = as_matrix(covariate_array, "covariates");
  const auto errors = as_span(error_array, "errors");
  NewMatrix<double> lines(covariates.columns, calibration::kLineSize);
  NewVector<double> standardised(errors.size());
  without_gil(1, [&](const Job& job) {
    calibration::fit_width(job, covariates, errors, lines.view, standardised.view);
  });
  return py::make_tuple(lines.array, standardised.array);
}

Array<double> log_width(const Array<double>& line_array, const std::vector<Array<double>>& tables,
                        size_t threads) {
  const auto lines = as_matrix(line_array, "lines");
  std::vector<Matrix<const double>> covariates;
  for (const auto& table : tables) covariates.push_back(as_matrix(table, "covariates"));
  NewVector<double> logs(covariates.at(0).rows);
  without_gil(threads,
              [&](const Job& job) { calibration::log_width(job, lines, covariates, logs.view); });
  return logs.array;
}

void bind(py::module_& module) {
  module.def("fit_width", fit_width);
  module.def("log_width", log_width);
}

const Submodule registered("calibration", bind);

}  // namespace
}  // namespace pvcore::bindings
