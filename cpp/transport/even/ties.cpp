#include "transport/even/ties.hpp"

#include <algorithm>
#include <numeric>

namespace pvcore::transport {

void Ties::share(const Optimum& optimum, Solution& solution, const Job& job) {
  const double bound = tolerance(optimum);
  list_known(optimum, bound);
  if (!list_ties(optimum, bound, job) && !optimum.amounts.merged()) return;
  group_columns(optimum);
  gather(optimum, solution);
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

// The tree's routes, the full ones that tie, and those to the root that do.
void Ties::list_known(const Optimum& optimum, double bound) {
  const auto& [problem, amounts, tree, full, costs, fine] = optimum;
  const Network& network = tree.network();
  const auto ties = [&](Route route) {
    const auto [tail, head] = route;
    const double reduced = costs(route) + (fine.prices[head] - fine.prices[tail]);
    return reduced + fine.corrections[head] <= bound + fine.corrections[tail];
  };
  known_.clear();
  may_keep_.assign(network.root(), false);
  for (const Node node : tree.nodes()) {
    const bool at_root = tree.parent(node) == network.root();
    if (!at_root) known_.push_back(tree.route_above(node));
    if (network.gives(node)) {
      may_keep_[node] = at_root || ties(route_between(network, node, network.root()));
    }
  }
  for (const auto& candidate : full) {
    if (ties(candidate.route)) known_.push_back(reversed(candidate.route));
  }
  std::ranges::sort(known_, {}, &Route::tail);
}

// Returns whether any route outside the tree ties. Patterns are told apart by a hash of 64 bits.
bool Ties::list_ties(const Optimum& optimum, double bound, const Job& job) {
  const Network& network = optimum.tree.network();
  size_t count = std::ranges::count(may_keep_, true);
  hashes_.assign(may_keep_.begin(), may_keep_.end());
  leaders_.resize(network.root());
  std::iota(leaders_.begin(), leaders_.end(), 0);
  likeness_.reset(network.rows);
  tied_.clear();
  first_tied_.assign(network.rows + 1, 0);
  auto known = known_.begin();
  for_each_row_of_ties(optimum.costs, optimum.fine, bound, job, [&](Node row, auto& columns) {
    const auto scanned = std::ssize(columns);
    for (; known != known_.end() && known->tail == row; ++known) {
      const Node column = known->head - network.rows;
      if (!std::binary_search(columns.begin(), columns.begin() + scanned, column)) {
        columns.push_back(column);
      }
    }
    if (std::ssize(columns) > scanned) std::ranges::sort(columns);
    count += columns.size();
    if (!optimum.problem.limited()) {
      for (const Node column : columns) hashes_[row] += hash_of(column, 0);
      leaders_[row] = likeness_.first_like(row, hashes_);
    }
    if (leaders_[row] != row) return;
    tied_.insert(tied_.end(), columns.begin(), columns.end());
    first_tied_[row + 1] = columns.size();
  });
  std::partial_sum(first_tied_.begin(), first_tied_.end(), first_tied_.begin());
  return count > optimum.tree.nodes().size();
}

void Ties::group_columns(const Optimum& optimum) {
  if (optimum.problem.limited()) return;
  const Network& network = optimum.tree.network();
  for (Node row = 0; row < network.rows; ++row) {
    const auto hash = hash_of(0, row);
    for (const Node column : ties_of(row)) hashes_[network.rows + column] += hash;
  }
  likeness_.reset(network.columns);
  for (Node node = 0; node < network.root(); ++node) {
    if (!optimum.tree.holds(node)) {
      leaders_[node] = leaders_[optimum.amounts.twin(node)];
    } else if (!network.is_row(node)) {
      leaders_[node] = likeness_.first_like(node, hashes_);
    }
  }
}

// The tied routes between leaders, row by row and then to the root, take over the vertex's flows.
// The solution keeps those that a limit holds on other routes.
void Ties::gather(const Optimum& optimum, Solution& solution) {
  const Network& network = optimum.tree.network();
  const Problem& problem = optimum.problem;
  edges_.clear();
  first_edge_.assign(network.nodes(), 0);
  for (Node row = 0; row < network.rows; ++row) {
    for (const Node column : ties_of(row)) {
      const Node head = network.rows + column;
      if (leaders_[head] != head) continue;
      Edge& edge = edges_.emplace_back(network.rows_give ? Edge{row, head} : Edge{head, row});
      if (!problem.limited()) continue;
      const size_t place = problem.cost.place_of(row, column);
      edge.least = problem.minimum.at(place, 0);
      edge.most = problem.capacity.at(place, kInfinity);
    }
    first_edge_[row + 1] = edges_.size();
  }
  std::erase_if(solution.flows, [&](const Flow& flow) {
    const auto first = edges_.begin() + first_edge_[leaders_[flow.row]];
    const auto last = edges_.begin() + first_edge_[leaders_[flow.row] + 1];
    const auto head_of = network.rows_give ? &Edge::taker : &Edge::giver;
    const Node head = leaders_[network.rows + flow.column];
    const auto edge = std::ranges::lower_bound(first, last, head, {}, head_of);
    if (edge == last || (*edge).*head_of != head) return false;
    edge->flow += flow.amount;
    return true;
  });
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
  for (const auto& [giver, taker, flow, least, most] : edges_) {
    if (taker == network.root()) {
      leftover[giver] = flow;
    } else if (flow > 0) {
      flows.push_back({std::min(giver, taker), std::max(giver, taker) - network.rows, flow});
    }
  }
  Node alone = 0;
  while (alone < network.root() && leaders_[alone] == alone) ++alone;
  if (alone == network.root()) return;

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
