#include "transport/shortlist.hpp"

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
  const auto take = [&](Route route, double cost, double reduced) { add(route, cost, reduced); };
  routes_.clear();
  keys_.clear();
  scan_matrix(network, costs, prices, kInfinity, job, take);
  if (amounts.has_spare()) scan_root(network, costs, prices, kInfinity, take);
  if (const double near = near_for(amounts); near > kHalvings * kLeastGain) {
    const int scans = std::min(network.rows, network.columns) < 500 ? 1 : 2;
    for (int scan = 0; scan <= scans; ++scan) {
      if (scan > 0) list_within(near, amounts, costs, prices, job);
      sinkhorn_.balance(amounts, routes_, near / kHalvings, keys_, prices);
    }
  }
  keep_cheapest(network, list);
}

void Shortlist::add(Route route, double cost, double reduced) {
  routes_.push_back({rounded(cost), route});
  keys_.push_back(static_cast<float>(reduced));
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

void Shortlist::list_within(double bound, const Amounts& amounts, Costs& costs,
                            std::span<const double> prices, const Job& job) {
  const Network& network = amounts.network();
  const size_t columns = network.columns, most = 32 * network.nodes() / network.rows;
  routes_.clear();
  keys_.clear();
  zeros_.resize(columns);
  marks_.resize(blocks_of(columns, 64));
  for (Node row = 0; row < network.rows; ++row) {
    checkpoint_at(row, network, job);
    if (prices[row] == -kInfinity) continue;
    const PricedRow priced{costs.row(row), costs.scale(), &prices[network.rows], columns};
    costs.kernels().mark_ties(priced, prices[row], zeros_.data(), bound, marks_.data());
    // Where costs tie, a sample of the row's routes must do.
    size_t count = 0;
    for (const auto word : marks_) count += std::popcount(word);
    const size_t step = count > most ? blocks_of(count, most) : 1;
    size_t due = step > 1 ? scattered(row, step) : 0;
    for_each_mark(marks_, [&](Node column) {
      if (due-- > 0) return;
      due = step - 1;
      const double cost = priced.cells[column] * priced.scale;
      add({row, network.rows + column}, cost, cost - prices[row] + priced.prices[column]);
    });
  }
  if (!amounts.has_spare()) return;
  scan_root(network, costs, prices, bound,
            [&](Route route, double cost, double reduced) { add(route, cost, reduced); });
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
    if (const int place = place_of(keys_[k]); place < end) list[places[place]++] = routes_[k];
  }
}

}  // namespace pvcore::transport
