#include "transport/assignment/paths.hpp"

#include <algorithm>
#include <memory>
#include <numeric>

#include "transport/assignment/path_kernels.hpp"
#include "transport/assignment/sparse_paths.hpp"
#include "transport/costs/kernels.hpp"

namespace pvcore::transport {
namespace {

// A row's bound is the dearest of its least costs in this many groups of columns. Where costs come
// in no order, some 20 lie below that, and seldom more than a shortlist may hold.
constexpr size_t kGroups = 8;
constexpr std::int64_t kLongestShortlist = 64;

// The memory that a Matching points to.
class Search {
 public:
  Search(Matrix<const double> cost, double sign, double ceiling, const Job& job);

  bool complete();
  Pairs pairs() const;

 private:
  template <class Serve>
  bool for_free_rows(Serve serve);
  bool find_bounds(std::vector<double>& bounds);
  Pairs pair_below(std::vector<double>& bounds);
  bool start_from_shortlists();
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

bool Search::find_bounds(std::vector<double>& bounds) {
  bounds.assign(matching_.padded, -kInfinity);
  const size_t groups = std::min(kGroups, matching_.columns);
  for (size_t group = 0; group < groups; ++group) {
    if (!kernels_.find_least(matching_, group, groups, distances_.data())) return false;
    for (size_t row = 0; row < matching_.rows; ++row)
      bounds[row] = std::max(bounds[row], distances_[row]);
  }
  return true;
}

// Assigns among the cells below each row's bound. A further column for each row, which costs the
// bound, stands for all its other cells. The bound falls where a shortlist is full.
Pairs Search::pair_below(std::vector<double>& bounds) {
  struct Entry {
    Node row;
    Node column;
    double cost;
  };
  const size_t rows = matching_.rows, columns = matching_.columns;
  std::vector<Entry> entries;
  entries.reserve(rows * 3 * kGroups);
  std::vector<std::int64_t> starts(rows + 2);
  std::vector<Node> found(rows);
  for (size_t column = 0; column < columns; ++column) {
    if (column % 1024 == 1023) job_.checkpoint();
    const size_t count = kernels_.find_below(matching_, column, bounds.data(), found.data());
    for (const Node row : std::span(found).first(count)) {
      const double cost = matching_.sign * matching_.cells[column * rows + row];
      if (starts[row + 2] == kLongestShortlist) {
        bounds[row] = cost;
        continue;
      }
      ++starts[row + 2];
      entries.push_back({row, static_cast<Node>(column), cost});
    }
  }
  for (size_t row = 0; row < rows; ++row) {
    if (bounds[row] == kInfinity) continue;
    ++starts[row + 2];
    entries.push_back({static_cast<Node>(row), static_cast<Node>(columns + row), bounds[row]});
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Node> partners(entries.size());
  std::vector<double> costs(entries.size());
  for (const auto [row, column, cost] : entries) {
    partners[starts[row + 1]] = column;
    costs[starts[row + 1]++] = cost;
  }
  return pair_sparse(
      {costs.data(), std::span(starts).first(rows + 1), partners.data(), columns + rows}, job_);
}

// To copy a turned matrix's rows takes longer than to search them, so most are paired from their
// cheapest cells alone. No price is negative, so no cell left out is better than the row's bound:
// the pairs and prices found hold for the whole matrix.
bool Search::start_from_shortlists() {
  std::vector<double> bounds;
  if (!find_bounds(bounds)) return false;
  const Pairs pairs = pair_below(bounds);
  if (pairs.empty()) return false;
  for (size_t row = 0; row < pairs.size(); ++row) {
    const auto [column, cost, price] = pairs[row];
    if (static_cast<size_t>(column) >= matching_.columns) continue;
    kernels_.take(matching_, row, column);
    prices_[column] = price;
  }
  kernels_.take_least(matching_, bounds.data());
  return true;
}

bool Search::bid(int most_bids) {
  return for_free_rows([&](Node row) { return kernels_.bid(matching_, row, most_bids); });
}

bool Search::complete() {
  const auto rows = static_cast<int>(matching_.rows);
  const bool square = matching_.rows == matching_.columns;
  kernels_.reset(matching_);
  if (matching_.turned && !start_from_shortlists()) return false;
  if (!bid(1)) return false;
  // Prices that start equal keep the costs' ties, which end paths early. So columns start from
  // their cheapest cell only where the rows all want the same few.
  if (square && free_rows() > matching_.rows * 0.55) {
    kernels_.reset(matching_);
    if (!kernels_.take_cheapest(matching_) || !bid(1)) return false;
  }
  const int most_bids = std::clamp(rows / 32, 1, 24);
  if (!bid(most_bids) || !bid(most_bids)) return false;
  return augment();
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
