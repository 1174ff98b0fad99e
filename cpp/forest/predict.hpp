#pragma once

#include "forest/routes.hpp"

namespace pvcore::forest {

// Rows to predict. `in_bag` is empty, or trees × rows: then each row is left to the trees that did
// not grow on it, and is NaN if there are none.
struct Query {
  Matrix<const double> inputs;
  Matrix<const bool> in_bag;
};

void predict(const Job& job, const Forest& forest, const Routes& routes, const Query& query,
             std::span<double> means);

void predict_quantiles(const Job& job, const Forest& forest, const Routes& routes,
                       const Query& query, std::span<const double> levels,
                       Matrix<double> quantiles);

}  // namespace pvcore::forest
