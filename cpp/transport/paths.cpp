#include "transport/paths.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "transport/kernels.hpp"
#include "transport/path_kernels.hpp"
#include "transport/rank_one.hpp"

namespace pvcore::transport {
namespace {

// Memory that is not cleared. A small problem takes less time than a few allocations would.
class Scratch {
 public:
  template <class T>
  T* take(size_t count) {
    const size_t lines = blocks_of(count * sizeof(T), sizeof(Line));
    if (used_ + lines > std::size(near_)) {
      far_.push_back(std::unique_ptr<Line[]>(new Line[lines]));
      return reinterpret_cast<T*>(far_.back().get());
    }
    return reinterpret_cast<T*>(&near_[std::exchange(used_, used_ + lines)]);
  }

 private:
  struct alignas(kAlignment) Line {
    std::byte bytes[kAlignment];
  };

  Line near_[256];
  size_t used_ = 0;
  std::vector<std::unique_ptr<Line[]>> far_;
};

Matching empty_matching(Matrix<const double> cost, bool maximize, Scratch& scratch) {
  const auto [rows, columns] = std::minmax(cost.rows, cost.columns);
  const size_t padded = round_up(columns, kStrands), blocks = blocks_of(columns, kBlock);
  const bool turned = cost.rows > cost.columns;
  const size_t copies = turned ? std::min(rows, std::max(rows / 8, (1 << 20) / padded)) : 0;
  double* const room = scratch.take<double>(copies * padded);
  const Matching matching{.cells = cost.data,
                          .sign = maximize ? -1.0 : 1.0,
                          .turned = turned,
                          .rows = rows,
                          .columns = columns,
                          .padded = padded,
                          .column_of = scratch.take<Node>(rows),
                          .row_of = scratch.take<Node>(columns),
                          .free = scratch.take<std::uint64_t>(2 * blocks),
                          .prices = scratch.take<double>(padded),
                          .distances = scratch.take<double>(padded),
                          .block_minima = scratch.take<double>(blocks * kStrands),
                          .reached = scratch.take<Reached>(rows),
                          .last_cells = scratch.take<double>(2 * padded),
                          .copies = scratch.take<const double*>(rows),
                          .room = room,
                          .end_of_room = room + copies * padded};
  std::fill_n(matching.column_of, rows, -1);
  std::fill_n(matching.row_of, columns, -1);
  if (turned) std::fill_n(matching.copies, rows, nullptr);
  const size_t last = std::min(cost.size(), padded);
  std::copy_n(cost.data + cost.size() - last, last, matching.last_cells + padded - last);
  std::fill_n(matching.last_cells + padded, kStrands, 0);
  return matching;
}

bool complete(Matching& matching, Matrix<const double> cost, const Job& job) {
  const auto kernels = simd::kernels<PathKernels>();
  const auto rows = static_cast<Node>(matching.rows);
  const auto for_free_rows = [&](auto serve) {
    for (Node row = 0; row < rows; ++row) {
      if (matching.column_of[row] >= 0) continue;
      if (cost.size() > 1 << 20) job.checkpoint();
      if (!serve(row)) return false;
    }
    return true;
  };
  kernels.reset(matching);
  const bool square = cost.rows == cost.columns;
  const bool guessed =
      square && guess_rank_one_prices(cost, matching.sign, {matching.prices, cost.rows});
  if (!guessed && cost.rows >= cost.columns && !kernels.take_cheapest(matching)) return false;
  for (const int most_bids : {std::min(1 + rows / 256, 4), std::min(rows / 32, 16)}) {
    if (!for_free_rows([&](Node row) { return kernels.bid(matching, row, most_bids); })) {
      return false;
    }
  }
  // Many rows left over mean long paths.
  const auto left = std::count(matching.column_of, matching.column_of + rows, -1);
  return left <= std::max(100, rows / 6) &&
         for_free_rows([&](Node row) { return kernels.augment(matching, row); });
}

}  // namespace

bool assign_by_paths(Matrix<const double> cost, bool maximize, std::span<std::int64_t> partners,
                     const Job& job) {
  Scratch scratch;
  Matching matching = empty_matching(cost, maximize, scratch);
  if (!complete(matching, cost, job)) return false;

  // Prices are sums of costs. Small ones leave integers exact, and the least cost half its digits.
  double largest = 0, least = 0x1p24;
  for (size_t k = 0; k < matching.rows; ++k) {
    const Node partner = partners[k] = matching.column_of[k];
    const double size = std::abs(matching.turned ? cost(partner, k) : cost(k, partner));
    largest = std::max({largest, size, std::abs(matching.prices[partner])});
    least = size > 0 ? std::min(least, size) : least;
  }
  return largest <= 0x1p26 * least;
}

}  // namespace pvcore::transport
