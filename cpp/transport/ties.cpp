#include "transport/ties.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "transport/scans.hpp"
#include "transport/twins.hpp"

namespace pvcore::transport {

void Ties::share(const Optimum& optimum, Solution& solution, const Job& job) {
  if (!mark(optimum, job) && !optimum.amounts.merged()) return;
  group(optimum);
  gather(optimum.tree.network(), solution);
  entropy_.maximise(edges_, optimum.tree.network().nodes(), job);
  write(optimum, solution);
}

// To a user, 0.1 + 0.2 ties with 0.3. Costs that differ by a thousandth never tie, however large.
double Ties::tolerance(const Optimum& optimum) {
  const Network& network = optimum.tree.network();
  magnitudes_.clear();
  const auto nodes = optimum.tree.nodes();
  for (size_t k = 0; k < nodes.size(); k += blocks_of(nodes.size(), 32)) {
    const Node node = nodes[k];
    if (optimum.tree.parent(node) == network.root()) continue;
    const double cost = optimum.problem.cost_of(optimum.tree.route_above(node));
    if (cost != 0) magnitudes_.push_back(std::abs(cost));
  }
  if (magnitudes_.empty()) return 0;
  const auto median = magnitudes_.begin() + (magnitudes_.size() - 1) / 2;
  std::ranges::nth_element(magnitudes_, median);
  return std::min(optimum.costs.to_units(std::min(*median * 0x1p-42, 0x1p-10)), 0x1p1000);
}

// Returns whether any route outside the tree ties.
bool Ties::mark(const Optimum& optimum, const Job& job) {
  const auto& [problem, amounts, tree, costs, prices, corrections] = optimum;
  const Network& network = tree.network();
  const double bound = tolerance(optimum);
  words_ = blocks_of(network.columns, 64);
  marks_.assign(network.rows * words_, 0);
  may_keep_.assign(network.root(), false);
  for (Node row = 0; row < network.rows; ++row) {
    checkpoint_at(row, network, job);
    if (!tree.holds(row)) continue;
    const PricedRow priced{costs.row(row), costs.scale(), &prices[network.rows],
                           problem.cost.columns};
    costs.kernels().mark_ties(priced, prices[row], &corrections[network.rows],
                              bound + corrections[row], &marks_[row * words_]);
  }
  size_t count = 0;
  for (const Node node : tree.nodes()) {
    const bool at_root = tree.parent(node) == network.root();
    if (network.gives(node)) {
      const auto [tail, head] = route_between(network, node, network.root());
      const double reduced = costs({tail, head}) + (prices[head] - prices[tail]);
      count += may_keep_[node] =
          at_root || reduced + corrections[head] <= bound + corrections[tail];
    }
    if (at_root) continue;
    const auto [row, head] = tree.route_above(node);
    const size_t column = head - network.rows;
    marks_[row * words_ + column / 64] |= std::uint64_t{1} << column % 64;
  }
  for (const auto word : marks_) count += std::popcount(word);
  return count > tree.nodes().size();
}

template <class Visit>
void Ties::for_each_tie(const Network& network, Node row, Visit visit) const {
  for_each_mark(std::span(marks_).subspan(row * words_, words_),
                [&](Node column) { visit(network.rows + column); });
}

// Patterns are told apart by a hash of 64 bits.
void Ties::group(const Optimum& optimum) {
  const Network& network = optimum.tree.network();
  hashes_.assign(may_keep_.begin(), may_keep_.end());
  leaders_.resize(network.root());
  for (Node row = 0; row < network.rows; ++row) {
    if (!optimum.tree.holds(row)) continue;
    for (size_t k = 0; k < words_; ++k) hashes_[row] += hash_of(marks_[row * words_ + k], k);
  }
  const auto elect_leaders = [&](Node first, Node last) {
    first_alike(hashes_, first, last, table_, leaders_);
    for (Node node = first; node < last; ++node) {
      if (optimum.tree.holds(node)) continue;
      const Node twin = optimum.amounts.twin(node);
      leaders_[node] = twin == node ? node : leaders_[twin];
    }
  };
  elect_leaders(0, network.rows);
  for (Node row = 0; row < network.rows; ++row) {
    if (leaders_[row] != row) continue;
    const auto hash = hash_of(0, row);
    for_each_tie(network, row, [&](Node column) { hashes_[column] += hash; });
  }
  elect_leaders(network.rows, network.root());
}

// The tied routes between leaders, row by row and then to the root, with the vertex's flows.
void Ties::gather(const Network& network, const Solution& solution) {
  edges_.clear();
  first_edge_.assign(network.nodes(), 0);
  for (Node row = 0; row < network.rows; ++row) {
    if (leaders_[row] == row) {
      for_each_tie(network, row, [&](Node column) {
        if (leaders_[column] != column) return;
        edges_.push_back(network.rows_give ? Edge{row, column} : Edge{column, row});
      });
    }
    first_edge_[row + 1] = edges_.size();
  }
  for (const auto& [row, column, amount] : solution.flows) {
    const auto first = edges_.begin() + first_edge_[leaders_[row]];
    const auto last = edges_.begin() + first_edge_[leaders_[row] + 1];
    const auto column_of = network.rows_give ? &Edge::taker : &Edge::giver;
    std::ranges::lower_bound(first, last, leaders_[network.rows + column], {}, column_of)->flow +=
        amount;
  }
  for (Node node = 0; node < network.root(); ++node) {
    if (!may_keep_[node]) continue;
    if (leaders_[node] == node) {
      first_edge_[node] = edges_.size();
      edges_.push_back({node, network.root()});
    }
    edges_[first_edge_[leaders_[node]]].flow += solution.leftover[node];
  }
}

void Ties::write(const Optimum& optimum, Solution& solution) const {
  const Network& network = optimum.tree.network();
  auto& [flows, prices, leftover, cost, gap, leaders, shares] = solution;
  flows.clear();
  for (const auto& [giver, taker, flow] : edges_) {
    if (taker == network.root()) {
      leftover[giver] = flow;
    } else if (flow > 0) {
      flows.push_back({std::min(giver, taker), std::max(giver, taker) - network.rows, flow});
    }
  }
  const auto amount_of = [&](Node node) {
    const Problem& problem = optimum.problem;
    return network.is_row(node) ? problem.supply[node] : problem.demand[node - network.rows];
  };
  // A leader comes first in its group, and until last holds the group's total and leftover.
  leaders.resize(network.root());
  shares.assign(network.root(), 0);
  for (Node node = 0; node < network.root(); ++node) shares[leaders_[node]] += amount_of(node);
  for (Node node = network.root() - 1; node >= 0; --node) {
    const Node leader = leaders_[node];
    leaders[node] = network.is_row(node) ? leader : leader - network.rows;
    shares[node] = shares[leader] > 0 ? amount_of(node) / shares[leader] : 0;
    leftover[node] = leftover[leader] * shares[node];
  }
}

}  // namespace pvcore::transport
