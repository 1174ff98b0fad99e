#include "transport/costs/costs.hpp"

#include <algorithm>
#include <numeric>

#include "base/errors.hpp"
#include "base/parallel.hpp"

namespace pvcore::transport {
namespace {

// No path costs more than this many units, which leaves room to add four of them in 53 bits.
constexpr double kDearestPath = 0x1p50;

// A new unit leaves room for costs this many times those in play.
constexpr double kHeadroom = 64;

// Gains under this share of the dearest cost in use count as ties. Distances are rounded as they
// are computed, so their last digits mean nothing.
constexpr double kNegligible = 0x1p-128;
constexpr double kNegligibleDistance = 0x1p-44;

// No distance is longer than the diagonal of a box round all the points.
double longest_distance(const Source& source) {
  double sum = 0;
  for (size_t k = 0; k < source.from.columns; ++k) {
    double low = kInfinity, high = -kInfinity;
    for (const auto& points : {source.from, source.to}) {
      for (size_t p = 0; p < points.rows; ++p) {
        require(std::isfinite(points(p, k)), "points must be finite");
        low = std::min(low, points(p, k));
        high = std::max(high, points(p, k));
      }
    }
    sum += axis_term(source.metric, std::max(high - low, 0.0));
  }
  require(sum < 0x1p1000, "the points lie too far apart for their distances to be held");
  return distance_of_sum(source.metric, sum);
}

}  // namespace

void Costs::read(const Problem& problem, const Network& network, const Job& job) {
  kernels_ = simd::kernels<Kernels>();
  source_ = problem.cost;
  network_ = network;
  sign_ = problem.maximize ? -1 : 1;
  dearest_fitting_ = std::ldexp(1.0, std::ilogb(kDearestPath / network.longest_path()));
  largest_ = source_.is_points() ? longest_distance(source_) : largest_cell(problem.maximize, job);
  if (source_.is_points()) column_points_.build(source_.to, source_.metric, sign_);
  coarsest_ = scale_for(largest_);
  forget_rounds();
}

double Costs::largest_cell(bool maximize, const Job& job) const {
  constexpr size_t kStretch = size_t{1} << 19;
  const size_t cells = source_.places();
  const auto survey = [&](size_t first) {
    const auto found = kernels_.survey(source_.cells + first, std::min(kStretch, cells - first));
    require(!found.has_nan, "cost must not hold NaN");
    require(maximize || !found.has_minus_infinity, "cost must not hold -inf");
    return found.largest;
  };
  if (cells <= kStretch) return survey(0);
  std::vector<double> largest(blocks_of(cells, kStretch));
  parallel_for(job, largest.size(), kStretch / 8,
               [&](size_t part) { largest[part] = survey(part * kStretch); });
  return std::ranges::max(largest);
}

double Costs::scale_for(double largest) const {
  if (largest == 0) return 1;
  return std::ldexp(1.0, std::min(std::ilogb(dearest_fitting_) - std::ilogb(largest) - 1, 1000));
}

double Costs::focus_on(double units) {
  if (!rounds_.empty() || units == 0) return 1;
  // No cost may overflow.
  const double finest = std::min(coarsest_ * 0x1p940, 0x1p1000);
  const double factor = std::min(scale_for(units * kHeadroom), finest / scale_);
  if (factor < kHeadroom) return 1;
  scale_ *= factor;
  return factor;
}

void Costs::widen_to(double units) {
  const double least = rounds_.empty() ? coarsest_ : scale_for(recipe().ceiling + 1);
  scale_ = std::max(scale_ * scale_for(units) / kHeadroom, least);
}

bool Costs::refine(std::span<const double> prices, double dearest) {
  const double negligible =
      to_units(dearest) * (source_.is_points() ? kNegligibleDistance : kNegligible);
  constexpr double kGainLeft = 2 * kLeastGain;
  if (negligible >= kGainLeft) return false;
  if (round_prices_.size() == rounds_.size()) round_prices_.emplace_back();
  auto& kept = round_prices_[rounds_.size()];
  kept.assign(prices.begin(), prices.end());
  rounds_.push_back({scale_, kept.data()});
  scale_ = scale_for(kGainLeft * kHeadroom);
  if (negligible > 0) {
    scale_ = std::min(scale_, std::exp2(std::ceil(std::log2(kGainLeft / negligible))));
  }
  return true;
}

void Costs::forget_rounds() {
  scale_ = coarsest_;
  rounds_.clear();
  hidden_.clear();
}

void Costs::as_given() {
  forget_rounds();
  scale_ = 1;
}

// A round ends when no route gains more than kLeastGain, give or take rounding. A route that then
// loses more than a whole cycle could gain is empty in every optimal plan, or full if reversed.
Remainders Costs::recipe() const {
  const auto ceiling = static_cast<double>((kLeastGain + 4) * network_.longest_path());
  return {rounds_.data(), rounds_.size(), sign_, ceiling};
}

void Costs::hide(std::span<const Candidate> full) {
  hidden_.resize(full.size());
  if (full.empty()) return;
  first_hidden_.assign(network_.rows + 1, 0);
  for (const auto& [cost, route] : full) ++first_hidden_[route.head];
  std::partial_sum(first_hidden_.begin(), first_hidden_.end(), first_hidden_.begin());
  for (const auto& [cost, route] : full) {
    hidden_[--first_hidden_[route.head]] = route.tail - network_.rows;
  }
}

// The prices of all rounds together, in the caller's units.
double Costs::given_price(Node node, std::span<const double> prices) const {
  double price = prices[node] / scale_;
  for (auto round = rounds_.rbegin(); round != rounds_.rend(); ++round) {
    price = (price + round->prices[node]) / round->scale;
  }
  return price;
}

void Costs::prepare(std::span<const double> prices) {
  if (!source_.is_points()) return;
  auto& given = memory_.prices;
  given.resize(network_.columns);
  double largest = largest_;
  for (Node column = 0; column < network_.columns; ++column) {
    const double price = given[column] = given_price(network_.rows + column, prices);
    if (price < kInfinity) largest = std::max(largest, std::abs(price));
  }
  point_slack_ = largest * 0x1p-45;
  column_points_.set_prices(given);
}

Row Costs::row(Node row, const Query& query, size_t wanted, RowMemory& memory) const {
  const double* const prices = query.prices.data() + network_.rows;
  Row routes{{nullptr, scale_, prices, 0}};
  if (source_.is_points()) {
    const double bound = query.bound == kInfinity
                             ? kInfinity
                             : query.bound / to_units(1) + given_price(row, query.prices);
    column_points_.search(source_.from.row(row), bound + point_slack_,
                          wanted > 0 ? wanted + hidden_in(row) : 0, memory.near);
    routes.cells = memory.near.distances.data();
    routes.columns = memory.near.points.data();
    routes.count = memory.near.points.size();
  } else {
    const size_t first = source_.first_place(row);
    routes.cells = source_.cells + first;
    routes.columns = source_.is_sparse() ? source_.entry_columns + first : nullptr;
    routes.count = query.width > 0 ? query.width : source_.first_place(row + 1) - first;
    routes.first = static_cast<Node>(query.first);
    routes.cells += query.first;
    routes.prices += query.first;
  }
  if (!plain()) take_remainders(row, routes, memory);
  if (hidden_in(row) > 0) leave_out_hidden(row, routes, memory);
  if (routes.columns) {
    if (memory.prices.size() < routes.count) memory.prices.resize(routes.count);
    for (size_t k = 0; k < routes.count; ++k) memory.prices[k] = prices[routes.columns[k]];
    routes.prices = memory.prices.data();
  }
  return routes;
}

void Costs::take_remainders(Node row, Row& routes, RowMemory& memory) const {
  if (memory.cells.size() < routes.count + kStrands) memory.cells.resize(routes.count + kStrands);
  routes.exact = kernels_.remainders(recipe(), routes.cells, row, network_.rows + routes.first,
                                     routes.columns, routes.count, memory.cells.data());
  routes.cells = memory.cells.data();
}

void Costs::leave_out_hidden(Node row, Row& routes, RowMemory& memory) const {
  const std::span hidden(&hidden_[first_hidden_[row]], hidden_in(row));
  if (routes.cells != memory.cells.data()) {
    memory.cells.assign(routes.cells, routes.cells + routes.count);
    routes.cells = memory.cells.data();
  }
  if (source_.is_dense()) {
    for (const Node column : hidden) memory.cells[column] = kInfinity;
    return;
  }
  memory.hidden.resize(network_.columns);
  for (const Node column : hidden) memory.hidden[column] = true;
  for (size_t k = 0; k < routes.count; ++k) {
    if (memory.hidden[routes.columns[k]]) memory.cells[k] = kInfinity;
  }
  for (const Node column : hidden) memory.hidden[column] = false;
}

void Costs::least_from_points(Matrix<const double> from, std::span<const double> row_prices,
                              std::span<double> least, const Job& job) {
  constexpr size_t kPart = 512;
  PointTree row_points;
  row_points.build(from, source_.metric, sign_);
  std::vector<double> given(row_prices.size());
  std::ranges::transform(row_prices, given.begin(), [&](double price) { return -price / scale_; });
  row_points.set_prices(given);
  parallel_for(job, blocks_of(least.size(), kPart), 500 * kPart, [&](size_t part) {
    PointTree::Found near;
    for (size_t column = part * kPart; column < std::min((part + 1) * kPart, least.size());
         ++column) {
      row_points.search(source_.to.row(column), kInfinity, 1, near);
      least[column] = near.points.empty()
                          ? kInfinity
                          : sign_ * near.distances[0] * scale_ - row_prices[near.points[0]];
    }
  });
}

double Costs::computed(Route route, bool* exact) const {
  const bool at_root = network_.at_root(route);
  if (at_root && network_.rows_give != (route.head == network_.root())) return 2 * kDearestPath;
  if (!at_root && network_.is_reversed(route)) return -computed(reversed(route), exact);
  const double cell = at_root ? 0 : source_(route.tail, route.head - network_.rows);
  if (rounds_.empty()) return std::isinf(cell) ? kInfinity : cell * sign_ * scale_;
  double remainder[kStrands];
  const bool whole =
      kernels_.remainders(recipe(), &cell, route.tail, route.head, nullptr, 1, remainder);
  if (exact) *exact &= whole;
  return remainder[0] * scale_;
}

double Costs::to_units(double cost) const {
  for (const auto& round : rounds_) cost *= round.scale;
  return cost * scale_;
}

}  // namespace pvcore::transport
