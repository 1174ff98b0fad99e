#include <pybind11/stl.h>

#include "bindings/common.hpp"
#include "mlp/predict.hpp"
#include "mlp/train.hpp"

namespace pvcore::bindings {
namespace {

using Sizes = Array<std::int64_t>;

template <class T>
std::vector<mlp::Trained> train_on(const mlp::Shape& shape, const Array<T>& x, const Array<T>& y,
                                   const Array<float>& weights,
                                   const Array<float>& held_out_weights,
                                   const mlp::Settings& settings, size_t threads) {
  const mlp::TrainingRows<T> rows{as_matrix(x, "X"), as_span(y, "y"), as_matrix(weights, "weights"),
                                  as_span(held_out_weights, "held_out_weights")};
  return without_gil(threads,
                     [&](const Job& job) { return mlp::train(job, shape, rows, settings); });
}

py::list train(const Sizes& sizes, std::string_view activation, const py::array& x,
               const py::array& y, const Array<float>& weights,
               const Array<float>& held_out_weights, std::string_view solver, size_t max_iter,
               bool early_stopping, std::optional<double> alpha, std::uint64_t seed,
               size_t judged_rows, bool alone, double tolerance, size_t batch_size,
               double learning_rate, std::vector<float> levels, size_t threads) {
  const mlp::Shape shape(as_span(sizes, "sizes"), activation);
  const mlp::Settings settings{max_iter, early_stopping, alpha,      seed,          judged_rows,
                               alone,    tolerance,      batch_size, learning_rate, levels};
  py::list members;
  for (const auto& member :
       solver == "adam"
           ? train_on<float>(shape, x, y, weights, held_out_weights, settings, threads)
           : train_on<double>(shape, x, y, weights, held_out_weights, settings, threads)) {
    members.append(py::make_tuple(to_array(member.weights), to_array(member.losses),
                                  to_array(member.held_out_losses),
                                  to_array(member.honest_outputs)));
  }
  return members;
}

mlp::Ensemble ensemble_of(const Sizes& sizes, std::string_view activation,
                          const Array<double>& weights, const Array<double>& scaling) {
  return {{as_span(sizes, "sizes"), activation},
          as_matrix(weights, "weights"),
          as_matrix(scaling, "scaling")};
}

template <class T>
py::object predict_as(const mlp::Ensemble& ensemble, const Array<T>& x, bool with_deviation,
                      size_t threads) {
  const auto inputs = as_matrix(x, "X");
  NewVector<T> mean(inputs.rows * ensemble.shape.outputs());
  std::optional<NewVector<T>> deviation;
  if (with_deviation) deviation.emplace(mean.view.size());
  without_gil(threads, [&](const Job& job) {
    mlp::predict(job, ensemble, inputs, mean.view, deviation ? deviation->view : std::span<T>());
  });
  if (deviation) return py::make_tuple(mean.array, deviation->array);
  return mean.array;
}

template <bool with_deviation>
py::object predict(const mlp::Ensemble& ensemble, const py::array& x, size_t threads) {
  return x.itemsize() == sizeof(float) ? predict_as<float>(ensemble, x, with_deviation, threads)
                                       : predict_as<double>(ensemble, x, with_deviation, threads);
}

void bind(py::module_& module) {
  module.def("train", train, "sizes"_a, "activation"_a, "X"_a, "y"_a, "weights"_a,
             "held_out_weights"_a, "solver"_a, "max_iter"_a, "early_stopping"_a, "alpha"_a,
             "seed"_a, "judged_rows"_a, "alone"_a, "tolerance"_a, "batch_size"_a, "learning_rate"_a,
             "levels"_a, "threads"_a);
  py::class_<mlp::Ensemble>(module, "Ensemble")
      .def(py::init(&ensemble_of))
      .def("predict", predict<false>)
      .def("predict_with_deviation", predict<true>);
}

const Submodule registered("mlp", bind);

}  // namespace
}  // namespace pvcore::bindings
