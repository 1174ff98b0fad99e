#include "transport/amounts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/errors.hpp"

namespace pvcore::transport {
namespace {

double checked_total(std::span<const double> amounts) {
  double total = 0;
  bool valid = true;
  for (const double amount : amounts) {
    valid &= amount >= 0;
    total += amount;
  }
  require(valid && total < kInfinity, "supply and demand must be finite and not negative");
  return total;
}

// A fraction that fills a float32's digits and no more was surely rounded to one.
double relative_rounding(double amount) {
  if (amount < 0x1p53 && static_cast<double>(static_cast<Units>(amount)) == amount) return 0;
  const auto bits = std::bit_cast<std::uint64_t>(amount);
  const bool was_float32 = bits << 35 == 0 && bits << 23 != 0;
  return was_float32 ? 0x1p-22 : 0x1p-46;
}

}  // namespace

void Amounts::read(const Problem& problem) {
  const auto cost = problem.cost;
  const auto supply = problem.supply, demand = problem.demand;
  require(supply.size() == cost.rows && demand.size() == cost.columns,
          "cost must have a row for each supply and a column for each demand");
  require(cost.size() <= kMostCells && cost.rows + cost.columns < size_t{1} << 30,
          "cost is past the limit of 2^31 cells, or of 2^30 rows and columns");
  network_ = {static_cast<Node>(cost.rows), static_cast<Node>(cost.columns)};
  const Node rows = network_.rows, root = network_.root();

  // A supply of 1e30, meant as unlimited, must not cost the other amounts their digits.
  const double supplied = checked_total(supply), demanded = checked_total(demand);
  const double useful = 2 * std::min(supplied, demanded);
  const double bound = std::min(std::max(supplied, demanded), useful * std::max(rows, root - rows));
  const int exponent = bound > 0 ? std::max(std::ilogb(bound) - 60, -1022) : 0;
  unit_ = std::ldexp(1.0, exponent);
  const double scale = 1 / unit_;

  twins_ = {};
  units_.resize(root);
  rounding_.resize(root);
  excess_.resize(root);
  total_rounding_ = 0;
  for (Node node = 0; node < root; ++node) {
    const double amount = node < rows ? supply[node] : demand[node - rows];
    const double kept = std::min(amount, useful);
    const double share = relative_rounding(kept);
    excess_[node] = amount - kept;
    units_[node] = static_cast<Units>(kept * scale);
    rounding_[node] = static_cast<Units>(kept * scale * share) + (share > 0 || unit_ > 1);
    total_rounding_ += rounding_[node];
  }

  const Units of_rows = std::reduce(units_.begin(), units_.begin() + rows);
  const Units of_columns = std::reduce(units_.begin() + rows, units_.end());
  total_ = std::min(of_rows, of_columns);
  spare_ = std::abs(of_rows - of_columns);
  if (spare_ > total_rounding_) {
    network_.rows_give = of_rows > of_columns;
  } else if (of_rows > of_columns) {
    spread_cut(0, rows, spare_);
  } else if (of_columns > of_rows) {
    spread_cut(rows, root, spare_);
  }
}

void Amounts::merge(std::span<const Node> twins) {
  twins_ = twins;
  for (Node node = 0; node < std::ssize(twins); ++node) {
    units_[twins[node]] += std::exchange(units_[node], 0);
    rounding_[twins[node]] += std::exchange(rounding_[node], 0);
    excess_[twins[node]] += std::exchange(excess_[node], 0);
  }
}

// The amounts that were rounded give way, or else, if the other side's were, all of them.
void Amounts::spread_cut(Node first, Node last, Units cut) {
  const auto sum = [&](const auto& values) {
    return std::reduce(&values[first], values.data() + last);
  };
  const auto& weights = sum(rounding_) >= cut ? rounding_ : units_;
  const auto heaviest = std::max_element(&weights[first], weights.data() + last) - weights.data();
  const double share = static_cast<double>(cut) / static_cast<double>(sum(weights));
  total_rounding_ += cut;
  for (Node node = first; node < last; ++node) {
    const Units part =
        std::min(units_[node], static_cast<Units>(static_cast<double>(weights[node]) * share));
    units_[node] -= part;
    rounding_[node] += part;
    cut -= part;
  }
  units_[heaviest] -= cut;
  rounding_[heaviest] += std::abs(cut);
}

}  // namespace pvcore::transport
