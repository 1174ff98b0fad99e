#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.hpp"

namespace pvcore::transport {

// Columns come in blocks of this many, so that a set of them is one word.
inline constexpr std::size_t kBlock = 64;

// A row that a search has passed through, and the column by which it came.
struct Reached {
  std::int32_t row;
  std::int32_t column;
  double price;
  double distance;
  double offset;  // Turns the row's priced costs into distances.
};

// An assignment under way. Its rows are the matrix's shorter side: a tall matrix is `turned`.
struct Matching {
  const double* cells;
  double sign;
  double ceiling;  // A cost is the least of this and sign * cell.
  bool turned;
  std::size_t rows;
  std::size_t columns;
  std::size_t padded;  // The columns, rounded up to a multiple of eight.

  std::int32_t* column_of;  // Negative without a partner.
  std::int32_t* row_of;
  std::uint64_t* free;  // A bit for each column without a row.
  double* prices;       // Added to a cost. Infinite in the padding, and once a column is reached.

  double* distances;
  double* block_minima;  // Eight for each block.
  Reached* reached;
  double* last_cells;  // The matrix's last `padded` cells, and as many zeros.

  // A turned matrix's rows are copied when first needed, until the room runs out.
  const double** copies;
  double* room;
  double* end_of_room;

  std::size_t scans;  // Of a row, so far.
};

// Those that can fail do so on meeting NaN or minus infinity, a row that cannot be served, or no
// room.
struct PathKernels {
  // Frees every row and column, at a price of zero.
  void (*reset)(Matching& matching);

  // Pairs what is plainly cheapest in a square matrix.
  bool (*take_cheapest)(Matching& matching);

  // For a turned matrix: each row's least cost among every `step`th column from `first` on.
  bool (*find_least)(const Matching& matching, std::size_t first, std::size_t step, double* least);

  // For a turned matrix: lists and counts the rows to which a column costs less than their bound.
  // The bounds are padded with minus infinity.
  std::size_t (*find_below)(const Matching& matching, std::size_t column, const double* bounds,
                            std::int32_t* rows);

  // Pairs a row with a column, and returns the row that had it.
  std::int32_t (*take)(Matching& matching, std::size_t row, std::size_t column);

  // For a turned matrix: each free row takes a free column that costs just its `least`, if any.
  void (*take_least)(Matching& matching, const double* least);

  // A free row takes its best column, whose price rises until the next best is as good. The row
  // that it displaces does the same.
  bool (*bid)(Matching& matching, std::int32_t row, int most_bids);

  // Dijkstra's search from a free row to a free column.
  bool (*augment)(Matching& matching, std::int32_t row);

  PVCORE_COMPILED_PER_SET(PathKernels);
};

}  // namespace pvcore::transport
