#include "transport/tails.hpp"

#include <algorithm>
#include <utility>

namespace pvcore::transport {

void Tails::clear() { extras_.clear(); }

bool Tails::settle(const Tree& tree, Amounts& amounts) {
  const Network& network = tree.network();
  uncounted_.assign(network.nodes(), 0);
  double sum = 0;
  for (Node node = 0; node < network.root(); ++node)
    sum += uncounted_[node] = amounts.uncounted(node);
  if (sum == 0 || pass_to_neighbours(tree, amounts)) return false;

  const double most_kept = 16 * sum;
  rests_.assign(network.nodes(), 0);
  for (Node node = 0; node < network.root(); ++node) rests_[node] = amounts.uncounted(node);
  for (const Node node : tree.nodes()) {
    const double flow = amounts.value_of(tree.flow(node)), kept = std::min(flow, most_kept);
    rests_[node] += kept;
    rests_[tree.parent(node)] += kept;
    if (flow > kept) extras_.push_back({tree.route_above(node), flow - kept});
  }
  amounts.continue_with(std::span(rests_).first(network.root()), sum);
  return true;
}

bool Tails::pass_to_neighbours(const Tree& tree, const Amounts& amounts) {
  const Node root = tree.network().root();
  const size_t settled = extras_.size();
  auto& tolerance = rests_;
  tolerance.resize(root + 1);
  for (Node node = 0; node < root; ++node) tolerance[node] = amounts.whole(node) * 0x1p-43;
  tolerance[root] = kInfinity;
  const auto pass = [&](Node small, Node large, Route route) {
    if (uncounted_[small] == 0 || uncounted_[small] > tolerance[large]) return;
    tolerance[large] -= uncounted_[small];
    extras_.push_back({route, std::exchange(uncounted_[small], 0)});
  };
  for (const Node node : tree.nodes()) {
    if (tree.flow(node) <= amounts.total_rounding() && tree.parent(node) == root) continue;
    if (tree.flow(node) == 0) continue;
    pass(node, tree.parent(node), tree.route_above(node));
    pass(tree.parent(node), node, tree.route_above(node));
  }
  if (std::ranges::max(uncounted_) == 0) return true;
  extras_.resize(settled);
  return false;
}

}  // namespace pvcore::transport
