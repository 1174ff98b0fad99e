#include "transport/primal.hpp"

#include <algorithm>
#include <numeric>

namespace pvcore::transport {

void Primal::update_costs(const Costs& costs) {
  std::erase_if(candidates_, [&](Candidate& candidate) {
    const double cost = costs(candidate.route);
    if (cost < kInfinity) candidate.cost = rounded(cost);
    return cost == kInfinity;
  });
}

void Primal::list_all(const Tree& tree, Costs& costs) {
  const Network& network = tree.network();
  candidates_.resize(network.rows * network.columns + network.nodes());
  Candidate* next = candidates_.data();
  const auto list = [&](Route route, double cost) {
    if (cost < kInfinity) *next++ = {rounded(cost), route};
  };
  for (Node row = 0; row < network.rows; ++row) {
    if (!tree.holds(row)) continue;
    const double* cell = costs.row(row);
    for (Node head = network.rows; head < network.root(); ++head, ++cell) {
      if (tree.holds(head)) list({row, head}, *cell * costs.scale());
    }
  }
  for (Node giver = network.first_giver(); giver < network.end_of_givers(); ++giver) {
    if (!tree.holds(giver)) continue;
    list(route_between(network, giver, network.root()), costs.of_keeping(giver));
  }
  candidates_.resize(next - candidates_.data());
}

void Primal::optimise(Tree& tree, Costs& costs, const Job& job) {
  const bool complete = lists_all(tree.network());
  if (complete) list_all(tree, costs);
  const auto take = [&](Route route, double cost, double) {
    candidates_.push_back({rounded(cost), route});
  };
  // A scan's rounding is under two units, so what it finds does gain.
  constexpr double kBound = -(kLeastGain + 2);
  for (;;) {
    pivot_among_candidates(tree, job);
    if (complete) break;
    if (candidates_.size() > 4 * tree.network().nodes()) clear();
    const size_t known = candidates_.size();
    tree.copy_prices(prices_);
    scan_matrix(tree.network(), costs, prices_, kBound, job, take);
    scan_root(tree.network(), costs, prices_, kBound, take);
    if (candidates_.size() == known) break;
  }
  tree.list_nodes();
}

// Takes the best of each block of candidates in turn. Neighbouring blocks tend to gain at the same
// prices, so the turns go round in long strides.
void Primal::pivot_among_candidates(Tree& tree, const Job& job) {
  constexpr Units kLongestBlock = 256;
  const Units block_length =
      std::clamp<Units>(static_cast<Units>(1.5 * std::sqrt(tree.toured())), 24, kLongestBlock);
  const size_t count = candidates_.size(), blocks = blocks_of(count, block_length);
  size_t stride = std::max<size_t>(scattered(1, blocks), 1);
  while (blocks > 0 && std::gcd(stride, blocks) > 1) ++stride;

  size_t turn = 0, visits = 0, pivots = 0;
  for (size_t fruitless = 0; fruitless < blocks;) {
    const size_t first = turn * block_length;
    const Candidate* block = &candidates_[first];
    const auto length = std::min<Units>(block_length, count - first);
    turn += turn + stride < blocks ? stride : stride - blocks;
    // The low bits carry the position, so one minimum finds both without a branch.
    Units best = 0;
    for (Units k = 0; k < length; ++k) {
      best = std::min(best, tree.reduced(block[k].route, block[k].cost) * kLongestBlock + k);
    }
    ++fruitless;
    ++visits;
    if (best >= -kLeastGain * kLongestBlock) continue;
    const Units k = best & (kLongestBlock - 1);
    tree.enter(block[k].route, (best - k) / kLongestBlock);
    fruitless = 0;
    if (++pivots % 64 == 0) job.checkpoint();
    // In a thin problem a pivot is cheap, and the search for the last few is not.
    if (tree.folds() && visits > 8 * blocks + 1000) return clear();
  }
}

}  // namespace pvcore::transport
