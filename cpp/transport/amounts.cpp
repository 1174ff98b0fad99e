#include "transport/amounts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/errors.hpp"

namespace pvcore::transport {
namespace {

constexpr size_t kMostCells = size_t{1} << 31;
constexpr size_t kMostOnShorterSide = size_t{1} << 20;
constexpr double kSmallestUnit = 0x1p-1022;

// An amount of this many units is held to thirteen digits.
constexpr double kEnoughUnits = 0x1p43;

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

void check_sizes(const Problem& problem) {
  const Source& cost = problem.cost;
  require(problem.supply.size() == cost.rows && problem.demand.size() == cost.columns,
          "cost must have a row for each supply and a column for each demand");
  require(cost.is_points() || cost.places() <= kMostCells, "cost is past the limit of 2^31 cells");
  require(std::min(cost.rows, cost.columns) <= kMostOnShorterSide &&
              cost.rows + cost.columns < size_t{1} << 28,
          "cost is past the limit of 2^20 on its shorter side, or of 2^28 rows and columns");
  for (const Limit& limit : {problem.capacity, problem.minimum}) {
    require(limit.values.size() <= 1 || limit.values.size() == cost.places(),
            "capacity and minimum must be one number, or one for each route");
  }
}

}  // namespace

void Amounts::read(const Problem& problem, const Job& job) {
  check_sizes(problem);
  problem_ = &problem;
  const auto supply = problem.supply, demand = problem.demand;
  network_ = {static_cast<Node>(supply.size()), static_cast<Node>(demand.size())};
  const Node rows = network_.rows, root = network_.root();

  // A supply of 1e30, meant as unlimited, must not cost the other amounts their digits.
  const double supplied = checked_total(supply), demanded = checked_total(demand);
  const double useful = 2 * std::min(supplied, demanded);
  choose_unit(std::min(std::max(supplied, demanded), useful * std::max(rows, root - rows)));

  twins_ = {};
  wholes_.resize(root);
  units_.resize(root);
  rounding_.resize(root);
  excess_.resize(root);
  for (Node node = 0; node < root; ++node) {
    const double amount = node < rows ? supply[node] : demand[node - rows];
    const double kept = wholes_[node] = std::min(amount, useful);
    const double share = relative_rounding(kept);
    excess_[node] = amount - kept;
    units_[node] = units_of(kept);
    rounding_[node] = units_of(kept * share) + (share > 0 || unit_ > 1);
  }
  wanted_ = wholes_;
  add_up();
  if (spare_ <= total_rounding_) balance(false);
  if (problem.limited()) read_limits(job);
}

// A node that has shipped most of its amount can give way by a small share of all of it, but by no
// more than a fraction of its rest.
void Amounts::continue_with(std::span<const double> rests, double doubt) {
  const bool balanced = spare_ == 0, rows_give = network_.rows_give;
  wanted_.assign(rests.begin(), rests.end());
  choose_unit(std::reduce(rests.begin(), rests.end()));
  for (Node node = 0; node < network_.root(); ++node) {
    units_[node] = units_of(rests[node]);
    rounding_[node] = units_of(std::min(wholes_[node] * 0x1p-45, rests[node] / 4)) + 1;
  }
  add_up();
  total_rounding_ = units_of(doubt) + network_.root();
  if (balanced || network_.rows_give != rows_give) balance(true);
  network_.rows_give = rows_give;
}

void Amounts::choose_unit(double total) {
  unit_ = total > 0 ? std::max(std::ldexp(1.0, std::ilogb(total) - 60), kSmallestUnit) : 1;
  scale_ = 1 / unit_;
}

Units Amounts::units_of(double amount) const {
  return static_cast<Units>(std::min(amount * scale_, static_cast<double>(kUnlimited)));
}

Units Amounts::room_at(size_t place) const {
  return units_of(problem_->capacity.at(place, kInfinity)) -
         units_of(problem_->minimum.at(place, 0));
}

double Amounts::uncounted(Node node) const {
  if (wholes_[node] * scale_ >= kEnoughUnits || unit_ == kSmallestUnit) return 0;
  // What has been trimmed off beyond that is gone for good.
  return std::clamp(wanted_[node] - value_of(units_[node]), 0.0, 2 * unit_);
}

void Amounts::add_up() {
  const Units of_rows = std::reduce(units_.begin(), units_.begin() + network_.rows);
  const Units of_columns = std::reduce(units_.begin() + network_.rows, units_.end());
  total_ = std::min(of_rows, of_columns);
  spare_ = std::abs(of_rows - of_columns);
  total_rounding_ = std::reduce(rounding_.begin(), rounding_.end());
  network_.rows_give = of_rows >= of_columns;
}

void Amounts::balance(bool by_rounding) {
  if (spare_ > 0) spread_cut(network_.first_giver(), network_.end_of_givers(), spare_, by_rounding);
  spare_ = 0;
  network_.rows_give = true;
}

// The amounts that were rounded give way, or else, if the other side's were, all of them.
void Amounts::spread_cut(Node first, Node last, Units cut, bool by_rounding) {
  const auto sum = [&](const auto& values) {
    return std::reduce(&values[first], values.data() + last);
  };
  const auto& weights = by_rounding || sum(rounding_) >= cut ? rounding_ : units_;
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

// Three capacities of a third must serve a demand of one, so the limits' rounding counts too.
void Amounts::read_limits(const Job& job) {
  const Limit &capacity = problem_->capacity, &minimum = problem_->minimum;
  double share = unit_ > 1 ? 0x1p-46 : 0;
  bool valid = true, all_float32 = true;
  for (size_t place = 0; place < std::max(capacity.values.size(), minimum.values.size()); ++place) {
    if (place % (1 << 20) == 0) job.checkpoint();
    const double most = capacity.at(place, kInfinity), least = minimum.at(place, 0);
    valid &= least >= 0 && least < kInfinity && most >= least;
    for (const double limit : {most, least}) {
      if (!valid || limit > value_of(total_)) continue;
      share = std::max(share, relative_rounding(limit));
      all_float32 &= static_cast<float>(limit) == limit;
    }
  }
  require(valid, "a minimum must be finite, not negative, and at most its route's capacity");
  if (!all_float32) share = std::min(share, 0x1p-46);
  for (Node node = 0; share > 0 && node < network_.root(); ++node) {
    const Units routes = network_.is_row(node) ? network_.columns : network_.rows;
    const Units more = units_of(wholes_[node] * share) + routes;
    rounding_[node] += more;
    total_rounding_ += more;
  }
  if (minimum.given()) take_off_minimums(share, job);
}

void Amounts::take_off_minimums(double rounding, const Job& job) {
  const Node rows = network_.rows;
  std::vector<double> sums(network_.root());
  for_each_minimum(*problem_, job, [&](Node row, Node column, double minimum) {
    for (const Node node : {row, rows + column}) {
      sums[node] += minimum;
      units_[node] = std::max(units_[node] - units_of(minimum), -kUnlimited);
    }
  });
  for (Node node = 0; node < network_.root(); ++node) {
    const double amount = node < rows ? problem_->supply[node] : problem_->demand[node - rows];
    const bool past_units = excess_[node] == 0 && units_[node] < -rounding_[node];
    if (past_units || sums[node] > amount * (1 + 0x1p-20 * (rounding > 0 || rounding_[node] > 0))) {
      Infeasible infeasible;
      infeasible.rows_stranded = node < rows;
      infeasible.stranded = {node < rows ? node : node - rows};
      infeasible.minimums = sums[node];
      throw infeasible;
    }
    units_[node] = std::max<Units>(units_[node], 0);
  }
  Units wanted = 0;
  for (Node node = 0; node < network_.root(); ++node)
    wanted += network_.gives(node) ? 0 : units_[node];
  total_ = wanted;
}

void Amounts::merge(std::span<const Node> twins) {
  twins_ = twins;
  for (Node node = 0; node < std::ssize(twins); ++node) {
    const auto hand_over = [&](auto& values) {
      const auto value = std::exchange(values[node], 0);
      values[twins[node]] += value;
    };
    hand_over(units_);
    hand_over(rounding_);
    hand_over(excess_);
    hand_over(wholes_);
    hand_over(wanted_);
  }
}

}  // namespace pvcore::transport
