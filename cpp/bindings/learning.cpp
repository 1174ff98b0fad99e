#include "bindings/common.hpp"
#include "transport/learning/average.hpp"
#include "transport/learning/logistic.hpp"
#include "transport/learning/replay.hpp"

namespace pvcore::bindings {
namespace {

// Checked decisions, and the arrays that they point into.
class Log {
 public:
  Log(const Array<std::int32_t>& route_array, const Array<double>& amount_array,
      Array<std::int64_t> starts, Array<bool> forbidden, Array<double> criteria)
      : starts_(std::move(starts)),
        forbidden_(std::move(forbidden)),
        criteria_(std::move(criteria)) {
    const auto routes = as_matrix(route_array, "routes");
    const auto amounts = as_span(amount_array, "amounts");
    require(routes.rows == amounts.size() && routes.columns == 2, "each amount needs a route");
    for (size_t f = 0; f < amounts.size(); ++f)
      flows_.push_back({routes(f, 0), routes(f, 1), amounts[f]});
    decisions = {flows_, as_span(starts_, "starts"), as_matrix(forbidden_, "forbidden"),
                 as_matrix(criteria_, "criteria")};
    decisions.check();
  }
  Log(const Log&) = delete;

  learning::Decisions decisions;

 private:
  std::vector<learning::Flow> flows_;
  Array<std::int64_t> starts_;
  Array<bool> forbidden_;
  Array<double> criteria_;
};

Array<double> average(const Log& log, const Array<double>& weight_array,
                      const Array<double>& normal_array) {
  const auto weights = as_span(weight_array, "weights");
  const auto normals = as_matrix(normal_array, "normals");
  std::vector<double> parameters(log.decisions.parameters());
  without_gil(1, [&](const Job& job) {
    learning::add_empty_cells(job, log.decisions, weights, normals, parameters);
  });
  return to_array(parameters);
}

learning::LogisticLoss logistic_loss(const Log& log, const Array<double>& weight_array) {
  const auto weights = as_span(weight_array, "weights");
  return without_gil(
      1, [&](const Job& job) { return learning::LogisticLoss(job, log.decisions, weights); });
}

py::tuple evaluate(const learning::LogisticLoss& loss, const Array<double>& at_array,
                   size_t threads) {
  const auto at = as_span(at_array, "at");
  NewVector<double> slopes(at.size());
  const double value =
      without_gil(threads, [&](const Job& job) { return loss.evaluate(job, at, slopes.view); });
  return py::make_tuple(value, slopes.array);
}

Array<double> fit(const learning::LogisticLoss& loss, double ridge,
                  const Array<double>& start_array, size_t threads) {
  const auto start = as_span(start_array, "start");
  std::vector parameters(start.begin(), start.end());
  without_gil(threads, [&](const Job& job) { loss.fit(job, ridge, parameters); });
  return to_array(parameters);
}

Array<double> perturbed(const Log& log, const Array<double>& weight_array,
                        const Array<double>& length_array, const Array<double>& start_array,
                        size_t steps, std::uint64_t seed, size_t threads) {
  const learning::Descent descent{as_span(weight_array, "weights"), as_span(start_array, "start"),
                                  steps, seed};
  const auto lengths = as_span(length_array, "lengths");
  NewMatrix<double> parameters(lengths.size(), descent.start.size());
  without_gil(threads, [&](const Job& job) {
    learning::descend_perturbed(job, log.decisions, descent, lengths, parameters.view);
  });
  return parameters.array;
}

Array<double> agreement(const Log& log, const Array<double>& parameter_array,
                        const Array<std::int64_t>& chosen_array, size_t threads) {
  const auto parameters = as_span(parameter_array, "parameters");
  const auto chosen = as_span(chosen_array, "chosen");
  NewVector<double> shares(chosen.size());
  without_gil(threads, [&](const Job& job) {
    learning::agreement(job, log.decisions, parameters, chosen, shares.view);
  });
  return shares.array;
}

void bind(py::module_& module) {
  py::class_<learning::LogisticLoss>(module, "LogisticLoss")
      .def_property_readonly("variables", &learning::LogisticLoss::variables)
      .def("evaluate", evaluate)
      .def("fit", fit);
  py::class_<Log>(module, "Log")
      .def(py::init<const Array<std::int32_t>&, const Array<double>&, Array<std::int64_t>,
                    Array<bool>, Array<double>>())
      .def_property_readonly("parameters",
                             [](const Log& log) { return log.decisions.parameters(); })
      .def("average", average)
      .def("logistic_loss", logistic_loss, py::keep_alive<0, 1>())
      .def("perturbed", perturbed)
      .def("agreement", agreement);
}

const Submodule registered("learning", bind);

}  // namespace
}  // namespace pvcore::bindings
