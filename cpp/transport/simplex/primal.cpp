#include "transport/simplex/primal.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace pvcore::transport {
namespace {

// A scan's rounding is under two units, so what it finds below this does gain.
constexpr double kBound = -(kLeastGain + 2);

// A sample offers a few routes for each row, and each round passes over every node. So it does not
// pay where the rows are few beside the columns.
bool may_sample(const Amounts& amounts, const Costs& costs) {
  const auto& source = costs.source();
  return source.is_dense() && !amounts.capped() && source.columns >= 128 &&
         source.columns <= 64 * source.rows;
}

}  // namespace

void Primal::clear() {
  candidates_.clear();
  full_.clear();
}

void Primal::report_to(std::atomic<double>* progress) {
  progress_ = progress;
  pivots_ = 0;
}

void Primal::update_costs(Tree& tree, const Costs& costs) {
  tree.price(costs);
  first_candidates_.clear();
  std::erase_if(candidates_, [&](Candidate& candidate) {
    if (candidate.route.tail == candidate.route.head) return true;
    const double cost = costs(candidate.route);
    if (costs.fits(cost)) candidate.cost = rounded(cost);
    return !costs.fits(cost);
  });
}

void Primal::list_all(const Tree& tree, const Costs& costs) {
  const Network& network = tree.network();
  candidates_.clear();
  const auto list = [&](Route route) {
    const double cost = costs(route);
    if (cost < kInfinity) candidates_.push_back({rounded(cost), route});
  };
  for (Node row = 0; row < network.rows; ++row) {
    for (Node head = network.rows; tree.holds(row) && head < network.root(); ++head) {
      if (tree.holds(head)) list({row, head});
    }
  }
  for (Node giver = network.first_giver(); giver < network.end_of_givers(); ++giver) {
    if (tree.holds(giver)) list(route_between(network, giver, network.root()));
  }
}

void Primal::serve_near(std::span<const double> guess, double step, Tree& tree, const Costs& costs,
                        const Job& job) {
  std::erase_if(candidates_, [&](Candidate candidate) { return tree.holds(candidate.route); });
  tree.list_nodes();
  // Prices must stay as small as those of real paths.
  const double last = std::min(256 * step, 0x1p48);
  for (; step <= last && tree.hang_at(guess, step); step *= 4) {
    pivot_among_candidates(tree, job);
    tree.list_nodes();
    std::erase_if(candidates_,
                  [&](Candidate candidate) { return tree.network().at_root(candidate.route); });
  }
  tree.price(costs);
}

void Primal::optimise(Tree& tree, const Amounts& amounts, Costs& costs, const Job& job) {
  if (lists_all(amounts, costs)) {
    list_all(tree, costs);
    pivot_among_candidates(tree, job);
  } else {
    std::erase_if(candidates_, [&](Candidate candidate) { return tree.holds(candidate.route); });
    sample_width_ = 0;
    samples_ = 0;
    if (may_sample(amounts, costs)) first_candidates_ = candidates_;
    do {
      pivot_among_candidates(tree, job);
      set_aside(tree);
    } while (renew(tree, amounts, costs, job));
  }
  tree.list_nodes();
}

// Full routes leave the candidates, and so do the dearest of the rest if there are too many.
void Primal::set_aside(const Tree& tree) {
  const size_t wanted = 2 * tree.nodes().size();
  Units bound = kUnlimited;
  if (candidates_.size() > wanted * 3 / 2) {
    std::array<Units, 63> sample;
    for (std::uint32_t k = 0; k < sample.size(); ++k) {
      sample[k] = tree.reduced(candidates_[scattered(k, candidates_.size())]);
    }
    const auto found = sample.begin() + sample.size() * wanted / candidates_.size();
    std::ranges::nth_element(sample, found);
    bound = *found;
  }
  std::erase_if(candidates_, [&](Candidate candidate) {
    if (tree.network().is_reversed(candidate.route)) {
      full_.push_back(candidate);
      return true;
    }
    // What still gains is for the scan to find, or it would be listed twice.
    const Units reduced = tree.reduced(candidate);
    return reduced >= bound || reduced < -kLeastGain;
  });
}

// Where most costs are about the same, prices alone decide which routes are best, and all rows name
// the same few columns: a full scan then yields only a few pivots. So while gains are plentiful,
// each row offers its best of a few columns, which is also much quicker to find.
void Primal::find_offers(const Tree& tree, const Amounts& amounts, Costs& costs, const Job& job) {
  const size_t rows = tree.network().rows, columns = tree.network().columns;
  offers_.clear();
  if (++samples_ % 6 == 0) sample_width_ = 0;
  for (; sample_width_ > 0 && sample_width_ <= columns / 4; sample_width_ *= 4) {
    sampled_routes(costs, {prices_, kBound, 0, sample_width_}, samples_, offers_);
    if (offers_.size() > rows / 5) {
      // A sample misses the rare routes that stand out, so the first candidates come up again.
      for (const auto candidate : first_candidates_) {
        if (tree.reduced(candidate) < kBound) candidates_.push_back(candidate);
      }
      return;
    }
    offers_.clear();
  }
  best_routes(costs, amounts, {prices_, kBound}, offers_, job);
  const bool plentiful = offers_.size() > 2 * rows;
  sample_width_ = plentiful && may_sample(amounts, costs) ? 32 : 0;
}

// Returns whether any route gains.
bool Primal::renew(Tree& tree, const Amounts& amounts, Costs& costs, const Job& job) {
  const size_t known = candidates_.size();
  tree.copy_prices(prices_);
  costs.hide(full_);
  find_offers(tree, amounts, costs, job);
  routes_to_root(costs, {prices_, kBound}, offers_);
  std::erase_if(full_, [&](Candidate candidate) {
    const auto [tail, head] = candidate.route;
    const double cost = costs(candidate.route), reduced = cost - prices_[tail] + prices_[head];
    if (reduced < kBound && costs.fits(cost)) offers_.push_back({cost, reduced, candidate.route});
    return reduced < kBound && costs.fits(cost);
  });

  double cheapest_misfit = kInfinity;
  for (const auto& [cost, reduced, route] : offers_) {
    if (costs.fits(cost)) {
      candidates_.push_back({rounded(cost), route});
    } else {
      cheapest_misfit = std::min(cheapest_misfit, std::abs(cost));
    }
  }
  // Only a full scan can show that nothing gains.
  if (candidates_.size() == known && std::exchange(sample_width_, 0) > 0) return true;
  if (candidates_.size() > known) return true;
  for (const auto& [stale_cost, route] : full_) {
    const double cost = costs(route);
    if (cost - prices_[route.tail] + prices_[route.head] < kBound) {
      cheapest_misfit = std::min(cheapest_misfit, std::abs(cost));
    }
  }
  // A route may also be too dear to gain even from a taker that is not served.
  for (const Node node : tree.nodes()) {
    if (costs.all_fit() || tree.parent(node) != tree.network().root()) continue;
    if (!tree.network().gives(node))
      cheapest_misfit = std::min(cheapest_misfit, costs(tree.route_above(node)));
  }
  if (cheapest_misfit == kInfinity) return false;
  costs.widen_to(cheapest_misfit);
  tree.list_nodes();
  update_costs(tree, costs);
  return true;
}

// Takes the best of each block of candidates in turn. Neighbouring blocks tend to gain at the same
// prices, so the turns go round in long strides.
void Primal::pivot_among_candidates(Tree& tree, const Job& job) {
  constexpr Units kLongestBlock = 128;
  const Network& network = tree.network();
  const size_t nodes = tree.nodes().size(), longest = network.longest_path();
  const Units block_length = std::clamp<Units>(
      static_cast<Units>(1.5 * std::sqrt(std::min(nodes, longest))), 24, kLongestBlock);
  const size_t count = candidates_.size(), blocks = blocks_of(count, block_length);
  size_t stride = std::max<size_t>(scattered(1, blocks), 1);
  while (blocks > 0 && std::gcd(stride, blocks) > 1) ++stride;
  // In a thin problem a pivot is cheap, and the search for the last few is not.
  const size_t most_visits = nodes > 5 * longest + 1024 ? 8 * blocks + 1000 : SIZE_MAX;

  size_t turn = 0;
  for (size_t fruitless = 0, visits = 0; fruitless < blocks && visits < most_visits; ++visits) {
    const size_t first = turn * block_length;
    Candidate* const block = &candidates_[first];
    const auto length = std::min<Units>(block_length, count - first);
    turn += turn + stride < blocks ? stride : stride - blocks;
    // The low bits carry the position, so one minimum finds both without a branch.
    Units best = 0;
    for (Units k = 0; k < length; ++k)
      best = std::min(best, tree.reduced(block[k]) * kLongestBlock + k);
    ++fruitless;
    if (best >= -kLeastGain * kLongestBlock) continue;
    Candidate& chosen = block[best & (kLongestBlock - 1)];
    chosen = tree.enter(chosen);
    fruitless = 0;
    if (++pivots_ % 64 != 0) continue;
    // Most problems take one to four pivots a node.
    if (progress_) *progress_ = static_cast<double>(pivots_) / static_cast<double>(pivots_ + nodes);
    job.checkpoint();
  }
}

}  // namespace pvcore::transport
