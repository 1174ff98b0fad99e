#include "transport/assignment/assignment.hpp"

#include <algorithm>
#include <numeric>

#include "base/errors.hpp"
#include "transport/assignment/paths.hpp"
#include "transport/assignment/sparse_paths.hpp"
#include "transport/solver.hpp"

namespace pvcore::transport {
namespace {

// Past this many cells a pass over the matrix would delay Ctrl-C.
constexpr size_t kMostPathCells = size_t{1} << 27;

// Prices are sums of costs, and so round off the last digits of the largest. That may blur the low
// end of an even spread of costs, but not integers, nor all costs beside a penalty.
bool rounding_is_harmless(const Pairs& pairs) {
  double largest = 0;
  for (const auto& [partner, cost, price] : pairs)
    largest = std::max({largest, std::abs(cost), std::abs(price)});
  const auto any_between = [&](double low, double high) {
    return std::ranges::any_of(pairs, [&](const Pair& pair) {
      return std::abs(pair.cost) > low * largest && std::abs(pair.cost) <= high * largest;
    });
  };
  const bool blurred = any_between(0, 0x1p-26) && !any_between(0x1p-26, 0x1p-10);
  return !pairs.empty() && largest < 0x1p48 && !blurred;
}

// Returns false, and writes nothing, if the pairs cannot be trusted.
bool accept(const Pairs& pairs, const Source& cost, std::span<Node> column_of) {
  if (!rounding_is_harmless(pairs)) return false;
  const bool tall = cost.rows > cost.columns;
  for (Node member = 0; member < std::ssize(pairs); ++member) {
    const Node partner = pairs[member].partner;
    if (static_cast<size_t>(partner) >= std::max(cost.rows, cost.columns)) continue;
    column_of[tall ? partner : member] = tall ? member : partner;
  }
  return true;
}

std::vector<Flow> by_simplex(const Source& cost, bool maximize, const Job& job) {
  const std::vector<double> supply(cost.rows, 1), demand(cost.columns, 1);
  return Solver().solve({cost, supply, demand, maximize}, job).flows;
}

// The pairs that are allowed and within the ceiling, to be minimised, with the smaller side as
// rows. Under a finite ceiling each row has a further column of its own, to stay alone in.
class AllowedPairs {
 public:
  AllowedPairs(const Source& cost, double sign, double ceiling, const Job& job) {
    const auto [members, partners] = std::minmax(cost.rows, cost.columns);
    const bool tall = cost.rows > cost.columns, optional = ceiling < kInfinity;
    PointTree tree;
    if (cost.is_points()) {
      tree.build(cost.to, cost.metric, sign);
      tree.set_prices(std::vector<double>(cost.columns));
    }
    const auto for_each_pair = [&](auto visit) {
      PointTree::Found near;
      std::vector<Node> columns;
      for (Node row = 0; row < static_cast<Node>(cost.rows); ++row) {
        if (row % 64 == 0) job.checkpoint();
        const auto meet = [&](Node column, double cell) {
          require(!std::isnan(cell) && (sign < 0 || cell > -kInfinity),
                  "cost must not hold NaN or -inf");
          if (std::isinf(cell) || sign * cell > ceiling) return;
          tall ? visit(column, row, sign * cell) : visit(row, column, sign * cell);
        };
        if (cost.is_sparse()) {
          for (auto k = cost.starts[row]; k < cost.starts[row + 1]; ++k)
            meet(cost.entry_columns[k], cost.cells[k]);
          continue;
        }
        tree.search(cost.from.row(row), ceiling + std::abs(ceiling) * 0x1p-20, 0, near);
        std::ranges::sort(near.points);
        for (const Node column : near.points) meet(column, cost(row, column));
      }
    };
    starts_.assign(members + 2, optional);
    size_t count = 0;
    for_each_pair([&](Node member, Node, double) {
      ++starts_[member + 2];
      require(++count < size_t{1} << 30, "over 2^30 pairs lie within the limit; lower it");
    });
    starts_[0] = starts_[1] = 0;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    columns_.resize(starts_.back());
    cells_.resize(starts_.back());
    const auto add = [&](Node member, Node partner, double cell) {
      columns_[starts_[member + 1]] = partner;
      cells_[starts_[member + 1]++] = cell;
    };
    for_each_pair(add);
    for (size_t k = 0; optional && k < members; ++k)
      add(static_cast<Node>(k), static_cast<Node>(partners + k), ceiling);
    source_ = {cells_.data(), std::span(starts_).first(members + 1), columns_.data(),
               partners + optional * members};
  }

  const Source& source() const { return source_; }

 private:
  std::vector<std::int64_t> starts_;
  std::vector<Node> columns_;
  std::vector<double> cells_;
  Source source_;
};

void assign_dense(const Source& cost, double sign, double ceiling, std::span<Node> column_of,
                  const Job& job) {
  if (cost.places() <= kMostPathCells &&
      accept(pair_dense(cost.matrix(), sign, ceiling, job), cost, column_of))
    return;
  std::vector<double> capped;
  if (ceiling < kInfinity) {
    capped.assign(cost.cells, cost.cells + cost.places());
    for (double& cell : capped) {
      if (cell == kInfinity || sign * cell > ceiling) cell = sign * ceiling;
    }
  }
  const Source source = capped.empty() ? cost : Source{capped.data(), cost.rows, cost.columns};
  for (const Flow& flow : by_simplex(source, sign < 0, job)) column_of[flow.row] = flow.column;
}

void assign_listed(const Source& cost, double sign, double ceiling, std::span<Node> column_of,
                   const Job& job) {
  if (cost.is_sparse() || ceiling < kInfinity) {
    const AllowedPairs allowed(cost, sign, ceiling, job);
    if (accept(pair_sparse(allowed.source(), job), cost, column_of)) return;
    if (ceiling < kInfinity) {
      Pairs pairs(allowed.source().rows);
      for (const Flow& flow : by_simplex(allowed.source(), false, job))
        pairs[flow.row].partner = flow.column;
      accept(pairs, cost, column_of);
      return;
    }
  }
  for (const Flow& flow : by_simplex(cost, sign < 0, job)) column_of[flow.row] = flow.column;
}

// Parts the pairs that are past the limit, and joins what is left alone where it costs just that.
void hold_to_limit(const Source& cost, double sign, double limit, std::span<Node> column_of) {
  std::vector<bool> taken(cost.columns);
  for (size_t row = 0; row < cost.rows; ++row) {
    if (column_of[row] < 0) continue;
    const double cell = cost(row, column_of[row]);
    if (std::isinf(cell) || sign * cell > sign * limit) {
      column_of[row] = -1;
    } else {
      taken[column_of[row]] = true;
    }
  }
  for (size_t row = 0; row < cost.rows && !cost.is_points(); ++row) {
    const size_t end = cost.first_place(row + 1);
    for (size_t place = cost.first_place(row); column_of[row] < 0 && place < end; ++place) {
      if (cost.cells[place] != limit || taken[cost.column_at(row, place)]) continue;
      taken[column_of[row] = cost.column_at(row, place)] = true;
    }
  }
}

}  // namespace

void assign(const Source& cost, bool maximize, double limit, std::span<Node> column_of,
            const Job& job) {
  std::ranges::fill(column_of, -1);
  if (cost.rows == 0 || cost.columns == 0) return;
  const double sign = maximize ? -1 : 1, ceiling = sign * limit;
  (cost.is_dense() ? assign_dense : assign_listed)(cost, sign, ceiling, column_of, job);
  if (ceiling < kInfinity) hold_to_limit(cost, sign, limit, column_of);
}

}  // namespace pvcore::transport
