#include "transport/start/shortlist.hpp"

#include <array>
#include <bit>
#include <utility>

namespace pvcore::transport {
namespace {

// A route is near if it is among the cheapest two or so for each node. At the edge of that, its
// flow is taken to have halved this many times.
constexpr double kHalvings = 8;

// Rises by four each time the value doubles.
int rank_of(float value) { return std::max(std::bit_cast<std::int32_t>(value) >> 21, 0); }

}  // namespace

void Shortlist::make(const Amounts& amounts, Costs& costs, std::span<double> prices,
                     std::vector<Candidate>& list, const Job& job) {
  const Network& network = amounts.network();
  routes_.clear();
  best_routes(costs, amounts, {prices}, routes_, job);
  finish_list(amounts, costs, {prices});
  if (const double near = near_for(amounts); near > kHalvings * kLeastGain) {
    const int scans = std::min(network.rows, network.columns) < 500 ? 1 : 2;
    for (int scan = 0; scan <= scans; ++scan) {
      if (scan > 0) {
        routes_.clear();
        // Where costs tie, a sample of a row's routes must do.
        routes_within(costs, {prices, near}, 32 * network.nodes() / network.rows, routes_, job);
        finish_list(amounts, costs, {prices, near});
      }
      sinkhorn_.balance(amounts, routes_, near / kHalvings, keys_, prices);
    }
  }
  keep_cheapest(network, list);
}

void Shortlist::finish_list(const Amounts& amounts, const Costs& costs, const Query& query) {
  if (amounts.has_spare()) routes_to_root(costs, query, routes_);
  std::erase_if(routes_, [&](const Offer& offer) { return !costs.fits(offer.cost); });
  keys_.resize(routes_.size());
  std::ranges::transform(routes_, keys_.begin(),
                         [](const Offer& offer) { return static_cast<float>(offer.reduced); });
}

// The reduced cost up to which a route is near. It is zero where the guess is hard to better: in a
// very thin problem, or one with much to spare.
double Shortlist::near_for(const Amounts& amounts) const {
  const Network& network = amounts.network();
  const size_t wanted = 2 * network.nodes();
  if (keys_.size() <= wanted || network.root() > 32 * network.longest_path() ||
      amounts.spare() >= amounts.total())
    return 0;
  std::array<float, 31> sample;
  for (std::uint32_t k = 0; k < sample.size(); ++k) sample[k] = keys_[scattered(k, keys_.size())];
  const auto found = sample.begin() + sample.size() * wanted / keys_.size();
  std::ranges::nth_element(sample, found);
  return *found;
}

// A counting sort, which stops at the rank that makes up the number wanted.
void Shortlist::keep_cheapest(const Network& network, std::vector<Candidate>& list) {
  constexpr int kRanks = 512;
  int lowest = 0;
  for (const float key : keys_) lowest = std::max(lowest, rank_of(key) + 1 - kRanks);
  const auto place_of = [&](float key) { return std::max(rank_of(key) - lowest, 0); };
  std::array<std::uint32_t, kRanks> places{};
  for (const float key : keys_) ++places[place_of(key)];
  const double cells = static_cast<double>(network.rows) * network.columns;
  const double wanted = 1.1 * network.root() + 2 * std::sqrt(cells);
  std::uint32_t count = 0;
  int end = 0;
  for (; end < kRanks && count < wanted; ++end) count += std::exchange(places[end], count);
  list.resize(count);
  for (size_t k = 0; k < keys_.size(); ++k) {
    const int place = place_of(keys_[k]);
    if (place < end) list[places[place]++] = {rounded(routes_[k].cost), routes_[k].route};
  }
}

}  // namespace pvcore::transport
