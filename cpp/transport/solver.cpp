#include "transport/solver.hpp"

#include <algorithm>
#include <utility>

#include "transport/dust.hpp"
#include "transport/solution.hpp"

namespace pvcore::transport {

const Solution& Solver::solve(const Problem& problem, const Job& job) {
  amounts_.read(problem);
  costs_.read(problem, amounts_.network(), job);
  if (problem.even) amounts_.merge(twins_.find(problem.cost));
  start(std::exchange(has_basis_, false), job);
  optimise(job);
  if (trim_dear_dust(tree_, problem, amounts_)) {
    costs_.forget_rounds();
    start_afresh(job);
    optimise(job);
  }
  write_solution(problem, amounts_, tree_, solution_);
  if (problem.even) {
    ties_.share({problem, amounts_, tree_, costs_, prices_, corrections_}, solution_, job);
  }
  has_basis_ = true;
  return solution_;
}

// The more of the last basis that still serves, the better: its flows, its tree, or only its
// prices.
void Solver::start(bool has_basis, const Job& job) {
  if (!has_basis || !basis_fits()) return start_afresh(job);
  primal_.clear();
  tree_.carry(amounts_);
  if (Dual::suits(tree_)) {
    if (!dual_.mend(tree_, costs_, job)) start_afresh(job);
    return;
  }
  const size_t broken = std::ranges::count_if(tree_.nodes(), [&](Node node) {
    return tree_.flow(node) < (tree_.network().gives(node) ? 0 : 1);
  });
  if (broken > tree_.toured() / 8) return start_afresh(job);
  if (broken == 0) return;
  for (const Node node : tree_.nodes()) {
    if (amounts_[node] == 0) prices_[node] = tree_.network().absent_price(node);
  }
  start_from_prices(job);
}

// Whether the last tree has the nodes that are needed, and prices that are not far off.
bool Solver::basis_fits() {
  const Network& network = amounts_.network();
  if (network != tree_.network()) return false;
  for (Node node = 0; node < network.root(); ++node) {
    const bool may_hang_empty = tree_.holds(node) && network.gives(node);
    if (tree_.holds(node) != (amounts_[node] > 0) && !may_hang_empty) return false;
  }
  if (!tree_.price(costs_)) return false;
  tree_.copy_prices(prices_);
  size_t gaining = 0, sampled = 0;
  for (Node row = 0; row < network.rows; row += 1 + network.rows / 8) {
    gaining += count_within(row, -kLeastGain);
    sampled += network.columns;
  }
  return gaining <= sampled / 8;
}

void Solver::start_afresh(const Job& job) {
  if (!Primal::lists_all(amounts_.network())) {
    guess_.make(amounts_, costs_, prices_, job);
    return start_from_prices(job);
  }
  prices_.assign(amounts_.network().nodes(), 0);
  primal_.clear();
  plant_tree(job);
}

void Solver::start_from_prices(const Job& job) {
  shortlist_.make(amounts_, costs_, prices_, primal_.candidates(), job);
  plant_tree(job);
}

void Solver::plant_tree(const Job& job) {
  tree_.build(amounts_.network(),
              greedy_.plan(amounts_, costs_, prices_, primal_.candidates(), job));
  tree_.carry(amounts_);
  tree_.price(costs_);
}

// How many of a row's routes have a reduced cost under the margin.
size_t Solver::count_within(Node row, double margin) {
  if (!tree_.holds(row)) return 0;
  const Network& network = tree_.network();
  const PricedRow priced{costs_.row(row), costs_.scale(), &prices_[network.rows],
                         static_cast<size_t>(network.columns)};
  return costs_.kernels().count_below(priced, prices_[row] + margin);
}

void Solver::optimise(const Job& job) {
  primal_.optimise(tree_, costs_, job);
  if (trim_unserved_dust(tree_, costs_, amounts_, job)) {
    start_afresh(job);
    primal_.optimise(tree_, costs_, job);
  }
  while (!proven(job) && costs_.refine(prices_, job)) {
    tree_.price(costs_);
    primal_.update_costs(costs_);
    primal_.optimise(tree_, costs_, job);
  }
}

// Whether the tree is optimal before rounding too: no other route comes close enough to gaining
// that the digits below a unit could tip it.
bool Solver::proven(const Job& job) {
  const Network& network = tree_.network();
  tree_.copy_prices(prices_);
  corrections_.assign(network.nodes(), 0);
  double largest = 0;
  for (const Node node : tree_.nodes()) {
    const double cost = costs_(tree_.route_above(node));
    const double lost = cost - static_cast<double>(rounded(cost));
    corrections_[node] = corrections_[tree_.parent(node)] + (network.is_row(node) ? lost : -lost);
    largest = std::max(largest, std::abs(corrections_[node]));
  }
  const bool whole = largest == 0 && costs_.exact();
  const double margin = whole ? 0 : std::floor(2 * largest) + 2;

  size_t close = 0;
  for (Node row = 0; row < network.rows; ++row) {
    checkpoint_at(row, network, job);
    close += count_within(row, margin);
  }
  for (const Node node : tree_.nodes()) {
    if (!network.gives(node)) continue;
    const Route route = route_between(network, node, network.root());
    close += costs_.of_keeping(node) < prices_[route.tail] - prices_[route.head] + margin;
  }
  return close == (whole ? 0 : tree_.nodes().size());
}

}  // namespace pvcore::transport
