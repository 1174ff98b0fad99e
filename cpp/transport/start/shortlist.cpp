#include "transport/start/shortlist.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/random.hpp"

namespace pvcore::transport {
namespace {

// A route is near if it is among the cheapest two or so for each node. At the edge of that, its
// flow is taken to have halved this many times.
constexpr double kHalvings = 8;

// The reduced cost up to which the routes could carry all amounts one and a half times, going by a
// sample. It is zero if that takes too few routes to tell.
double reach_of_capacities(const Amounts& amounts, const Costs& costs,
                           std::span<const double> prices) {
  const Source& source = costs.source();
  const size_t draws = std::min<size_t>(source.places(), 2000);
  std::vector<std::pair<double, double>> sample;
  Random random(0);
  for (size_t k = 0; k < draws; ++k) {
    const Node row = random.below(source.rows);
    const size_t first = source.first_place(row), count = source.first_place(row + 1) - first;
    if (count == 0) continue;
    const Route route{row,
                      costs.network().rows + source.column_at(row, first + random.below(count))};
    const double cost = costs(route), reduced = cost - prices[route.tail] + prices[route.head];
    const Units room = std::min({amounts.room(route), amounts[route.tail], amounts[route.head]});
    if (costs.fits(cost) && reduced < kInfinity) {
      sample.emplace_back(reduced, static_cast<double>(room) * static_cast<double>(count));
    }
  }
  std::ranges::sort(sample);
  double lacking = 1.5 * static_cast<double>(amounts.total()) * draws / source.rows;
  size_t needed = 0;
  while (needed < sample.size() && lacking > 0) lacking -= sample[needed++].second;
  return needed < 8 ? 0 : sample[needed - 1].first;
}

}  // namespace

double Shortlist::make(const Amounts& amounts, Costs& costs, std::span<double> prices,
                       std::vector<Candidate>& list, const Job& job) {
  routes_.clear();
  best_routes(costs, amounts, {prices}, routes_, job);
  finish_list(amounts, costs, {prices});
  double blur = near_for(amounts) / kHalvings;
  if (amounts.capped()) blur = std::max(blur, reach_of_capacities(amounts, costs, prices) / 5);
  if (blur <= kLeastGain) {
    blur = 0;
  } else if (amounts.capped()) {
    blur = sharpen_within_capacities(blur, amounts, costs, prices, job);
  } else {
    blur = sharpen(blur, amounts, costs, prices, job);
  }
  keep_cheapest(amounts, blur, list);
  return blur;
}

// Returns the last blur, as does the next. The larger the problem, the more a pivot costs beside a
// sweep. The schedules were set on random costs and distances of 1,500 rows, on sparse networks of
// 20,000 and on 10,000 points.
double Shortlist::sharpen(double blur, const Amounts& amounts, Costs& costs,
                          std::span<double> prices, const Job& job) {
  const Network& network = amounts.network();
  const double shorter = std::min(network.rows, network.columns);
  const int sweeps = static_cast<int>(std::max(4.0, 0.25 * std::sqrt(shorter)));
  const int scans = shorter < 500 ? 1 : 2, halvings = shorter < 500                ? 0
                                                      : costs.source().is_sparse() ? 4
                                                                                   : 2;
  if (costs.source().is_points()) blur *= 2;
  for (int stage = 0; stage <= scans + halvings; ++stage) {
    if (stage > scans) {
      blur /= 2;
    } else if (stage > 0) {
      // Where costs tie, a sample of a row's routes must do.
      list_within(kHalvings * blur, 32 * network.nodes() / network.rows, amounts, costs, prices,
                  job);
    }
    sinkhorn_.balance(amounts, routes_, blur,
                      stage < scans && costs.source().is_dense() ? std::min(sweeps, 6) : sweeps,
                      prices, job);
  }
  return blur;
}

// Many routes are full, so the blur starts wide and shrinks until few are in doubt.
double Shortlist::sharpen_within_capacities(double blur, const Amounts& amounts, Costs& costs,
                                            std::span<double> prices, const Job& job) {
  const Network& network = amounts.network();
  const int sweeps =
      static_cast<int>(std::max(4.0, 0.2 * std::sqrt(std::min(network.rows, network.columns))));
  // Where costs tie, a sample of a row's routes must do.
  const size_t most = std::max<size_t>(32 * network.nodes(), size_t{1} << 24) / network.rows;
  for (int stage = 0;; ++stage, blur /= 3) {
    list_within(kHalvings * blur, most, amounts, costs, prices, job);
    sinkhorn_.balance(amounts, routes_, blur, sweeps, prices, job);
    const size_t doubtful = std::ranges::count_if(
        routes_, [&](const Offer& offer) { return std::abs(offer.reduced) < kHalvings * blur; });
    if (doubtful < 3 * network.nodes() || stage == 6) return blur;
  }
}

void Shortlist::list_within(double bound, size_t most, const Amounts& amounts, Costs& costs,
                            std::span<const double> prices, const Job& job) {
  routes_.clear();
  routes_within(costs, {prices, bound}, most, routes_, job);
  finish_list(amounts, costs, {prices, bound});
}

void Shortlist::finish_list(const Amounts& amounts, const Costs& costs, const Query& query) {
  if (amounts.has_spare()) routes_to_root(costs, query, routes_);
  std::erase_if(routes_, [&](const Offer& offer) { return !costs.fits(offer.cost); });
}

// The reduced cost up to which a route is near. It is zero where the guess is hard to better: in a
// very thin problem, or one with much to spare.
double Shortlist::near_for(const Amounts& amounts) const {
  const Network& network = amounts.network();
  const size_t wanted = 2 * network.nodes();
  if (routes_.size() <= wanted || network.root() > 32 * network.longest_path() ||
      amounts.spare() >= amounts.total())
    return 0;
  std::array<double, 31> sample;
  for (std::uint32_t k = 0; k < sample.size(); ++k)
    sample[k] = routes_[scattered(k, routes_.size())].reduced;
  const auto found = sample.begin() + sample.size() * wanted / routes_.size();
  std::ranges::nth_element(sample, found);
  return *found;
}

// A counting sort, which stops at the rank that makes up the number wanted. Ranks rise by four with
// each blur, or without one each time the reduced cost doubles.
void Shortlist::keep_cheapest(const Amounts& amounts, double blur, std::vector<Candidate>& list) {
  constexpr int kRanks = 512, kBreakingEven = kRanks / 2;
  std::array<std::uint32_t, kRanks> places{};
  ranks_.resize(routes_.size());
  for (size_t k = 0; k < routes_.size(); ++k) {
    const double reduced = routes_[k].reduced;
    const double rank = blur > 0 ? 4 * reduced / blur
                                 : std::max((std::bit_cast<std::int64_t>(reduced) >> 50) - 4 * 1023,
                                            std::int64_t{0});
    ++places[ranks_[k] =
                 static_cast<std::uint16_t>(std::clamp(kBreakingEven + rank, 0.0, kRanks - 1.0))];
  }
  const Network& network = amounts.network();
  const double cells = static_cast<double>(network.rows) * network.columns;
  double wanted = 1.1 * network.root() + 2 * std::sqrt(cells);
  std::uint32_t count = 0;
  int end = 0;
  for (; end < kRanks && count < wanted; ++end) {
    if (amounts.capped() && end < kBreakingEven) wanted += places[end];
    count += std::exchange(places[end], count);
  }
  list.resize(count);
  for (size_t k = 0; k < routes_.size(); ++k) {
    if (ranks_[k] < end) list[places[ranks_[k]]++] = {rounded(routes_[k].cost), routes_[k].route};
  }
}

}  // namespace pvcore::transport
