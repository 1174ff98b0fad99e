#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "simd/dispatch.hpp"

namespace pvcore::transport {

// The arrays that these kernels read are padded to a multiple of this.
inline constexpr std::size_t kNodesPerStep = 16;

// The dual simplex packs a node's number into the low bits of a float.
inline constexpr std::int32_t kMostDualNodes = 1 << 12;

// The single-precision cost of a route that is forbidden or left out.
inline constexpr float kNever = std::numeric_limits<float>::infinity();

// An arrival above bounds[k], and at most bounds[k + 1], moves by moves[k].
struct TourShift {
  std::int32_t bounds[4];
  std::int32_t moves[3];
};

// A subtree's stretch of the tour.
struct Stretch {
  std::int32_t first;
  std::int32_t last;
};

// One side's prices, signed so that they add to a cost, and infinite for a node that is left out.
struct SidePrices {
  const float* prices;
  std::size_t count;
};

struct Crossing {
  std::int32_t line;  // Negative if every route is infinitely dear.
  std::int32_t place;
};

// What a pivot does for every node, or for every route across a cut.
struct TreeKernels {
  // Also adds `change` to the price of each node that arrived within `moved`.
  void (*shift_tour)(const TourShift& shift, Stretch moved, std::int64_t change, std::size_t count,
                     std::int32_t* arrivals, std::int64_t* prices);

  // Of the nodes whose flow is under its floor, the one of greatest flow^2 / stay; or else -1.
  std::int32_t (*steepest)(const std::int64_t* flows, const std::int32_t* floors,
                           const std::int32_t* stays, std::size_t count);

  // out = bases + sign * prices, for the nodes that arrived within the stretch, or for the others.
  // Returns how many those are.
  std::size_t (*side_of_cut)(Stretch stretch, bool inside, const std::int32_t* arrivals,
                             const std::int64_t* prices, float sign, const float* bases,
                             std::size_t count, float* out);

  // The least of cells[line][place] + lines.prices[line] + places.prices[place].
  Crossing (*cheapest_crossing)(const float* cells, SidePrices lines, SidePrices places);

  // out = cells * scale. Returns whether that changed it.
  bool (*narrow)(const double* cells, double scale, std::size_t count, float* out);

  PVCORE_COMPILED_PER_SET(TreeKernels);
};

}  // namespace pvcore::transport
