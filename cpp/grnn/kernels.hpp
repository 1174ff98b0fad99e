#pragma once

// A training row at distance d, in units of the spreads, weighs 2^(-d²).

#include <cstddef>

#include "simd/dispatch.hpp"

namespace pvcore::grnn {

using std::size_t;

inline constexpr size_t kBlockRows = 64;
inline constexpr size_t kBoxPadding = 8;  // the boxes are a multiple of this
inline constexpr size_t kMostQueries = 32;

// Training rows in blocks of neighbours. A block holds its rows' values input by input, and last
// their targets. `boxes` holds the blocks' least and then greatest values, input by input.
struct Blocks {
  const double* rows;
  const double* boxes;
  size_t count;
  size_t box_count;
  size_t inputs;
  bool weighted;  // the last input is 0 in every query, and sets a light row further from them all
};

// What is summed for a query: the weights w and w·y; then w·y²; or else, for each input with its
// squared distance t, w·t and w·t·y.
enum class Sums { mean, variance, gradient };

static constexpr size_t sum_count(Sums sums, size_t inputs) {
  return sums == Sums::mean ? 2 : sums == Sums::variance ? 3 : 2 + 2 * inputs;
}

struct Queries {
  const double* rows;  // count × inputs
  size_t count;
  const double* own_targets;  // if given, a row equal to the query in inputs and target is left out
  double reach;               // a block is skipped if its d² is this much above the nearest row's
  double* scratch;            // count × (box_count + kBoxPadding × (sum_count + 1))
  double* sums;               // count × sum_count, with the weights times 2^shift
  double* shifts;
};

struct Kernels {
  void (*weigh)(const Blocks&, const Queries&, Sums);

  PVCORE_COMPILED_PER_SET(Kernels);
};

}  // namespace pvcore::grnn
