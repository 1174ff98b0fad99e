#include "transport/solver.hpp"

#include <algorithm>
#include <utility>

#include "transport/residues.hpp"
#include "transport/solution.hpp"

namespace pvcore::transport {
namespace {

// On a line every metric is a convex function of the gap, so no two shipments need cross.
bool is_sorting(const Problem& problem, const Amounts& amounts) {
  return problem.cost.is_points() && problem.cost.from.columns == 1 && amounts.spare() == 0 &&
         !problem.maximize && !problem.even && !problem.limited();
}

// The simplex ends with the highest row price at zero, and a sort must do as it does.
void level_prices(const Tree& tree, std::span<double> prices) {
  const Network& network = tree.network();
  double highest = 0;
  for (const Node node : tree.nodes()) {
    if (network.is_row(node)) highest = std::max(highest, prices[node]);
  }
  for (const Node node : tree.nodes()) prices[node] += network.is_row(node) ? -highest : highest;
}

}  // namespace

const Solution& Solver::solve(const Problem& problem, const Job& job) {
  const bool renumbered = Renumbering::pays(problem);
  solve_as_numbered(renumbered ? renumbering_.apply(problem) : problem, job);
  if (renumbered) renumbering_.undo(solution_);
  return solution_;
}

void Solver::solve_as_numbered(const Problem& problem, const Job& job) {
  const bool has_basis = std::exchange(has_basis_, false);
  amounts_.read(problem, job);
  costs_.read(problem, amounts_.network(), job);
  if (problem.even && problem.cost.is_dense() && !problem.limited()) {
    amounts_.merge(twins_.find(problem.cost.matrix()));
  }
  primal_.report_to(problem.progress);
  tails_.clear();
  find_optimum(problem, has_basis && !amounts_.capped(), job);
  while (!problem.limited() && tails_.settle(tree_, amounts_)) find_optimum(problem, false, job);

  const Optimum optimum{problem, amounts_, tree_, primal_.full(), costs_, fine_};
  write_solution(optimum, tails_, solution_, job);
  if (is_sorting(problem, amounts_)) level_prices(tree_, solution_.prices);
  if (problem.even) ties_.share(optimum, solution_, job);
  price_absent_nodes(optimum, solution_.prices, job);
  has_basis_ = !amounts_.capped();
}

std::span<const double> Solver::rough_prices(const Problem& problem, const Job& job) {
  amounts_.read(problem, job);
  costs_.read(problem, amounts_.network(), job);
  start_afresh(job);
  primal_.optimise(tree_, amounts_, costs_, job);
  tree_.copy_prices(prices_);
  for (double& price : prices_) price /= costs_.to_units(1);
  return prices_;
}

void Solver::find_optimum(const Problem& problem, bool has_basis, const Job& job) {
  if (is_sorting(problem, amounts_)) {
    primal_.clear();
    tree_.build(amounts_.network(), greedy_.in_order(amounts_, problem.cost));
    return tree_.carry(amounts_, {});
  }
  start(has_basis, job);
  optimise(problem, job);
  if (trim_dear_residues(tree_, problem, amounts_)) {
    start_afresh(job);
    optimise(problem, job);
  }
}

// The more of the last basis that still serves, the better: its flows, its tree, or only its
// prices.
void Solver::start(bool has_basis, const Job& job) {
  if (!has_basis || !basis_fits()) return start_afresh(job);
  primal_.clear();
  tree_.carry(amounts_, {});
  if (Dual::suits(costs_.source())) {
    if (!dual_.mend(tree_, costs_, prices_, job)) start_afresh(job);
    return;
  }
  const Network& network = tree_.network();
  const size_t broken = std::ranges::count_if(
      tree_.nodes(), [&](Node node) { return tree_.flow(node) < (network.gives(node) ? 0 : 1); });
  if (broken > std::min<size_t>(tree_.nodes().size(), network.longest_path()) / 8)
    return start_afresh(job);
  if (broken == 0) return;
  for (const Node node : tree_.nodes()) {
    if (amounts_[node] == 0) prices_[node] = network.absent_price(node);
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
  costs_.prepare(prices_);
  size_t gaining = 0, sampled = 0;
  for (Node row = 0; row < network.rows; row += 1 + network.rows / 8) {
    if (!tree_.holds(row)) continue;
    const Row routes = costs_.row(row, {prices_}, 0, costs_.memory());
    for (size_t k = 0; k < routes.count; ++k) {
      gaining += routes.cells[k] * routes.scale + routes.prices[k] < prices_[row] - kLeastGain;
    }
    sampled += routes.count;
  }
  return gaining <= sampled / 8;
}

void Solver::start_afresh(const Job& job) {
  costs_.forget_rounds();
  primal_.clear();
  if (Primal::lists_all(amounts_, costs_)) {
    prices_.assign(amounts_.network().nodes(), 0);
    return plant_tree(false, job);
  }
  guess_.make(amounts_, costs_, prices_, job);
  start_from_prices(job);
}

void Solver::start_from_prices(const Job& job) {
  const double blur = shortlist_.make(amounts_, costs_, prices_, primal_.candidates(), job);
  plant_tree(blur > 0, job);
  if (blur > 0) primal_.serve_near(prices_, blur * 4, tree_, costs_, job);
}

void Solver::plant_tree(bool sharp, const Job& job) {
  tree_.build(amounts_.network(), greedy_.plan(amounts_, costs_, prices_, sharp, primal_, job));
  tree_.carry(amounts_, primal_.full());
  tree_.price(costs_);
}

void Solver::optimise(const Problem& problem, const Job& job) {
  primal_.optimise(tree_, amounts_, costs_, job);
  while (trim_unserved_residues(tree_, primal_.full(), amounts_)) {
    start_afresh(job);
    primal_.optimise(tree_, amounts_, costs_, job);
  }
  for (bool may_focus = true;; may_focus = false) {
    fine_ = proof_.price(tree_, costs_);
    if (proof_.holds(tree_, primal_.full(), costs_, job)) return;
    const bool focused =
        may_focus && costs_.focus_on(costs_.to_units(dearest_in_tree(problem, false)) * 0x1p10) > 1;
    if (!focused && !costs_.refine(fine_.prices, dearest_in_tree(problem, true))) return;
    primal_.update_costs(tree_, costs_);
    primal_.optimise(tree_, amounts_, costs_, job);
  }
}

double Solver::dearest_in_tree(const Problem& problem, bool in_use) const {
  double dearest = 0;
  for (const Node node : tree_.nodes()) {
    if (tree_.parent(node) == tree_.network().root() || (in_use && tree_.flow(node) == 0)) continue;
    dearest = std::max(dearest, std::abs(problem.cost_of(tree_.route_above(node))));
  }
  return dearest;
}

}  // namespace pvcore::transport
