#include <pybind11/stl.h>

#include <optional>

#include "bindings/common.hpp"
#include "forest/boost.hpp"
#include "forest/predict.hpp"

namespace pvcore::bindings {
namespace {

using forest::Index;
using Bags = std::optional<Array<bool>>;

// Keeps the arrays of a `pvcore.learn.learners.trees.Trees` alive while the core reads them.
struct Forest {
  explicit Forest(const py::object& trees)
      : roots(trees.attr("roots")),
        links(trees.attr("links")),
        kept(trees.attr("kept")),
        thresholds(trees.attr("thresholds")),
        means(trees.attr("means")),
        targets(trees.attr("targets")),
        view{as_span(roots, "roots"),   as_span(thresholds, "thresholds"),
             as_matrix(links, "links"), as_span(means, "means"),
             as_matrix(kept, "kept"),   as_span(targets, "targets")},
        routes(view, trees.attr("n_inputs").cast<size_t>()) {}

  Array<Index> roots, links, kept;
  Array<double> thresholds, means, targets;
  forest::Forest view;
  forest::Routes routes;
};

forest::Query as_query(const Array<double>& X, const Bags& in_bag) {
  return {as_matrix(X, "X"), in_bag ? as_matrix(*in_bag, "in_bag") : Matrix<const bool>{}};
}

// Hands the memory to NumPy, as a copy of a large forest would take seconds.
template <class T>
py::array moved(std::vector<T>& values, size_t columns = 0) {
  auto* const held = new std::vector<T>(std::move(values));
  const py::capsule owner(held, [](void* old) { delete static_cast<std::vector<T>*>(old); });
  if (columns == 0) return Array<T>(held->size(), held->data(), owner);
  return Array<T>({held->size() / columns, columns}, held->data(), owner);
}

py::dict arrays_of(forest::Grown&& grown) {
  return py::dict("roots"_a = moved(grown.roots), "thresholds"_a = moved(grown.thresholds),
                  "links"_a = moved(grown.links, forest::kLinks), "means"_a = moved(grown.means),
                  "kept"_a = moved(grown.kept, forest::kKept));
}

py::tuple grow(const Array<double>& X, const Array<double>& y, const Array<double>& weights,
               const Array<double>& copies, const Array<double>& chances, size_t trees,
               bool random_splits, size_t min_leaf, size_t inputs_tried, std::uint64_t seed,
               size_t threads) {
  const forest::Rows rows{as_matrix(X, "X"), as_span(y, "y"), as_span(weights, "weights"),
                          as_span(copies, "copies"), as_span(chances, "chances")};
  NewMatrix<bool> in_bag(trees, rows.inputs.rows);
  auto grown = without_gil(threads, [&](const Job& job) {
    return forest::grow(job, rows, {trees, random_splits, min_leaf, inputs_tried, seed},
                        in_bag.view);
  });
  const auto gains = to_array(grown.gains);
  return py::make_tuple(arrays_of(std::move(grown)), gains, in_bag.array);
}

py::dict boost(const Array<double>& X, const Array<double>& y, const Array<double>& weights,
               size_t training, size_t most_trees, size_t patience, double rate, size_t depth,
               size_t min_leaf, size_t inputs_tried, double bag_share, double least_gain,
               std::uint64_t seed) {
  const forest::BoostingRows rows{as_matrix(X, "X"), as_span(y, "y"), as_span(weights, "weights"),
                                  training};
  const forest::Boosting settings{most_trees,   patience,  rate,       depth, min_leaf,
                                  inputs_tried, bag_share, least_gain, seed};
  return arrays_of(
      without_gil(1, [&](const Job& job) { return forest::boost(job, rows, settings); }));
}

Array<double> predict(const Forest& trees, const Array<double>& X, size_t threads,
                      const Bags& in_bag) {
  const auto query = as_query(X, in_bag);
  NewVector<double> means(query.inputs.rows);
  without_gil(threads, [&](const Job& job) {
    forest::predict(job, trees.view, trees.routes, query, means.view);
  });
  return means.array;
}

Array<double> predict_quantiles(const Forest& trees, const Array<double>& X,
                                const Array<double>& levels, size_t threads, const Bags& in_bag) {
  const auto query = as_query(X, in_bag);
  const auto wanted = as_span(levels, "levels");
  NewMatrix<double> quantiles(query.inputs.rows, wanted.size());
  without_gil(threads, [&](const Job& job) {
    forest::predict_quantiles(job, trees.view, trees.routes, query, wanted, quantiles.view);
  });
  return quantiles.array;
}

void bind(py::module_& module) {
  module.def("grow", grow, "X"_a, "y"_a, "weights"_a, "copies"_a, "chances"_a, "trees"_a,
             "random_splits"_a, "min_leaf"_a, "inputs_tried"_a, "seed"_a, "threads"_a);
  module.def("boost", boost, "X"_a, "y"_a, "weights"_a, "training"_a, "most_trees"_a, "patience"_a,
             "rate"_a, "depth"_a, "min_leaf"_a, "inputs_tried"_a, "bag_share"_a, "least_gain"_a,
             "seed"_a);
  py::class_<Forest>(module, "Forest")
      .def(py::init<const py::object&>())
      .def("predict", predict)
      .def("predict_quantiles", predict_quantiles);
}

const Submodule registered("forest", bind);

}  // namespace
}  // namespace pvcore::bindings
