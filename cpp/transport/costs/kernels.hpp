#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.hpp"

namespace pvcore::transport {

// Scans treat a row as this many interleaved strands, whatever the width of a vector, so that every
// instruction set finds the same plan.
inline constexpr std::size_t kStrands = 8;

// A stretch of a row. The value of a cell is cells[j] * scale + prices[j].
struct PricedRow {
  const double* cells;
  double scale;
  const double* prices;
  std::size_t count;
};

struct StrandMinima {
  double value[kStrands];  // Infinite if the strand has no finite cell.
  double place[kStrands];
};

struct Survey {
  double largest;  // Finite magnitude.
  bool has_nan;
  bool has_minus_infinity;
};

// A finished round of the solver: its factor from the previous round's units, and its node prices.
struct Round {
  double scale;
  const double* prices;
};

// What is left of some costs once the rounds' prices are taken off.
struct Remainders {
  const Round* rounds;
  std::size_t round_count;
  double sign;
  double ceiling;  // A cell that any round leaves farther from zero than this becomes infinite.
};

struct Kernels {
  Survey (*survey)(const double* cells, std::size_t count);

  // Among equal values, the first from `start` on wins.
  void (*strand_minima)(const PricedRow& row, std::size_t start, StrandMinima& minima);

  double (*minimum)(const PricedRow& row);

  // least[j] = min(least[j], cells[j] * scale - price)
  void (*lower)(const double* cells, double scale, double price, std::size_t count, double* least);

  // How many cells may have a value less `price`, plus corrections[j], under the bound.
  std::size_t (*count_doubtful)(const PricedRow& row, double price, const double* corrections,
                                double bound);

  // Sets bit j % 64 of words[j / 64] if the cell's value less `price`, plus corrections[j], is at
  // most the bound.
  void (*mark_ties)(const PricedRow& row, double price, const double* corrections, double bound,
                    std::uint64_t* words);

  // For the routes from `tail` to `count` nodes from `head` on, or to head + columns[j] if there
  // are `columns`. Returns whether no digit was lost.
  bool (*remainders)(const Remainders& recipe, const double* cells, std::size_t tail,
                     std::size_t head, const std::int32_t* columns, std::size_t count, double* out);

  PVCORE_COMPILED_PER_SET(Kernels);
};

}  // namespace pvcore::transport
