#include "transport/assignment/paths.hpp"

#include <algorithm>
#include <memory>

#include "transport/assignment/path_kernels.hpp"
#include "transport/costs/kernels.hpp"

namespace pvcore::transport {
namespace {

// The memory that a Matching points to.
class Search {
 public:
  Search(Matrix<const double> cost, double sign, double ceiling, const Job& job);

  bool complete();
  Pairs pairs() const;

 private:
  template <class Serve>
  bool for_free_rows(Serve serve);
  bool bid(int most_bids);
  bool augment();
  size_t free_rows() const { return std::ranges::count(column_of_, -1); }

  const PathKernels kernels_ = simd::kernels<PathKernels>();
  const Job& job_;
  Matching matching_;
  std::vector<Node> column_of_;
  std::vector<Node> row_of_;
  std::vector<std::uint64_t> free_;
  Buffer<double> prices_;
  Buffer<double> distances_;
  Buffer<double> block_minima_;
  std::vector<Reached> reached_;
  std::vector<double> last_cells_;
  std::vector<const double*> copies_;
  std::unique_ptr<double[]> room_;  // Untouched until it is needed.
};

Search::Search(Matrix<const double> cost, double sign, double ceiling, const Job& job) : job_(job) {
  const auto [rows, columns] = std::minmax(cost.rows, cost.columns);
  const size_t padded = round_up(columns, kStrands), blocks = blocks_of(columns, kBlock);
  const bool turned = cost.rows > cost.columns;
  const size_t copies = turned ? std::min(rows, std::max(rows / 8, (1 << 23) / padded)) : 0;
  const auto sized = [](auto& values, size_t count) {
    values.resize(count);
    return values.data();
  };
  room_.reset(new double[copies * padded]);
  matching_ = {.cells = cost.data,
               .sign = sign,
               .ceiling = ceiling,
               .turned = turned,
               .rows = rows,
               .columns = columns,
               .padded = padded,
               .column_of = sized(column_of_, rows),
               .row_of = sized(row_of_, columns),
               .free = sized(free_, 2 * blocks),
               .prices = sized(prices_, padded),
               .distances = sized(distances_, padded),
               .block_minima = sized(block_minima_, blocks * kStrands),
               .reached = sized(reached_, rows),
               .last_cells = sized(last_cells_, 2 * padded),
               .copies = sized(copies_, rows),
               .room = room_.get(),
               .end_of_room = room_.get() + copies * padded,
               .scans = 0};
  const size_t last = std::min(cost.size(), padded);
  std::copy_n(cost.data + cost.size() - last, last, &last_cells_[padded - last]);
}

template <class Serve>
bool Search::for_free_rows(Serve serve) {
  for (Node row = 0; row < std::ssize(column_of_); ++row) {
    if (column_of_[row] >= 0) continue;
    if (matching_.columns > 500) job_.checkpoint();
    if (!serve(row)) return false;
  }
  return true;
}

bool Search::bid(int most_bids) {
  return for_free_rows([&](Node row) { return kernels_.bid(matching_, row, most_bids); });
}

bool Search::complete() {
  const auto rows = static_cast<int>(matching_.rows);
  const bool square = matching_.rows == matching_.columns;
  kernels_.reset(matching_);
  if (matching_.turned && !kernels_.take_cheapest(matching_)) return false;
  if (!bid(1)) return false;
  // Prices that start equal keep the costs' ties, which end paths early. So columns start from
  // their cheapest cell only where the rows all want the same few.
  if (square && free_rows() > matching_.rows * 0.55) {
    kernels_.reset(matching_);
    if (!kernels_.take_cheapest(matching_) || !bid(1)) return false;
  }
  const int most_bids = std::clamp(rows / 32, 1, 24);
  if (!bid(most_bids) || !bid(most_bids)) return false;
  const bool done = augment();
  return done;
}

bool Search::augment() {
  // On distances the simplex takes some 30 microseconds a row and ten passes; a scan takes 30 ns
  // and 0.2 ns a cell.
  const double rows = matching_.rows, columns = matching_.columns;
  const double worth = rows * (10 + 30'000 / (30 + 0.2 * columns));
  double left = free_rows(), usual = 0;
  return for_free_rows([&](Node row) {
    const size_t before = matching_.scans;
    if (!kernels_.augment(matching_, row)) return false;
    usual += (static_cast<double>(matching_.scans - before) - usual) / 16;
    return usual * --left <= worth;
  });
}

Pairs Search::pairs() const {
  Pairs pairs(column_of_.size());
  for (size_t row = 0; row < pairs.size(); ++row) {
    const Node column = column_of_[row];
    const size_t cell =
        matching_.turned ? column * matching_.rows + row : row * matching_.columns + column;
    pairs[row] = {column, std::min(matching_.sign * matching_.cells[cell], matching_.ceiling),
                  prices_[column]};
  }
  return pairs;
}

}  // namespace

Pairs pair_dense(Matrix<const double> cost, double sign, double ceiling, const Job& job) {
  Search search(cost, sign, ceiling, job);
  return search.complete() ? search.pairs() : Pairs{};
}

}  // namespace pvcore::transport
