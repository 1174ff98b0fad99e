#pragma once

#include <cstddef>

#include "simd/dispatch.hpp"

namespace pvcore::learning {

inline constexpr std::size_t kColumnPadding = 8;

// One decision's margins, cost less row price less column price. A row or column that takes no
// part has the price -infinity.
struct Margins {
  const double* costs;  // rows × stride
  const double* row_prices;
  const double* column_prices;
  std::size_t rows;
  std::size_t stride;  // a multiple of kColumnPadding
  double weight;
  double* cost_slopes;    // added to
  double* row_slopes;     // set
  double* column_slopes;  // set
};

struct Kernels {
  // The weighted sum of log(1 + exp(-margin)).
  double (*logistic_loss)(const Margins&);

  PVCORE_COMPILED_PER_SET(Kernels);
};

}  // namespace pvcore::learning
