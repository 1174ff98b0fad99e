#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.hpp"

namespace pvcore::forest {

// Arrays of doubles are padded to a multiple of this length.
inline constexpr std::size_t kPadding = 8;
// How many lists `sort_lists` sorts side by side.
inline constexpr std::size_t kLists = 16;

// Sums over some rows; `moment` is that of weight × target.
struct Totals {
  double weight = 0;
  double moment = 0;
  double copies = 0;
};

// The rows of one node. Both `rows` and the totals are padded, with a real row that weighs nothing.
struct NodeColumns {
  const std::uint32_t* rows;
  const double* weights;
  const double* moments;
  const double* copies;
  std::size_t padded_size;
};

struct Cut {
  double threshold;
  Totals left;
  bool constant;
};

struct Kernels {
  // Copies the node's `values` from a column, and cuts at `share` of the way from the lowest to the
  // highest.
  Cut (*cut_at)(const NodeColumns& node, const double* column, double share, double* values);
  // Sorts each column of a row-major matrix of `length` × kLists.
  void (*sort_lists)(std::int32_t* lists, std::size_t length);
  PVCORE_COMPILED_PER_SET(Kernels);
};

}  // namespace pvcore::forest
