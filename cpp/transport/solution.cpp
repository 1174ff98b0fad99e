#include "transport/solution.hpp"

#include <algorithm>

namespace pvcore::transport {
namespace {

// What rounding the amounts leaves on a route, or leaves over, is not shown.
bool is_residue(const Amounts& amounts, Node node, Node parent, Units flow) {
  if (flow > amounts.total_rounding()) return false;
  const double amount = amounts.value_of(flow);
  if (parent == amounts.network().root()) return amount < amounts.whole(node) * 0x1p-10;
  return flow < amounts.total() >> 50 &&
         amount < std::min(amounts.whole(node), amounts.whole(parent)) * 0x1p-44;
}

void add_up_repeats(std::vector<Flow>& flows) {
  const auto cell = [](const Flow& flow) { return std::pair(flow.row, flow.column); };
  std::ranges::stable_sort(flows, {}, cell);
  size_t count = 0;
  for (const Flow& flow : flows) {
    if (count > 0 && cell(flows[count - 1]) == cell(flow)) {
      flows[count - 1].amount += flow.amount;
    } else {
      flows[count++] = flow;
    }
  }
  flows.resize(count);
}

// The flows come without their minimums, or infinite if full: a limit is met to its last digit.
void apply_limits(const Problem& problem, std::vector<Flow>& flows, const Job& job) {
  for_each_minimum(problem, job, [&](Node row, Node column, double minimum) {
    flows.push_back({row, column, minimum});
  });
  if (problem.minimum.given()) add_up_repeats(flows);
  for (auto& [row, column, amount] : flows) {
    amount = std::min(amount, problem.capacity.at(problem.cost.place_of(row, column), kInfinity));
  }
  std::erase_if(flows, [](const Flow& flow) { return flow.amount == 0; });
}

}  // namespace

void write_solution(const Optimum& optimum, const Tails& tails, Solution& solution,
                    const Job& job) {
  const auto& [problem, amounts, tree, full, costs, fine] = optimum;
  const Network& network = tree.network();
  auto& [flows, prices, leftover, total, gap, leaders, shares] = solution;
  flows.clear();
  prices.assign(network.root(), 0);
  leftover.assign(amounts.excess().begin(), amounts.excess().end());
  leaders.clear();
  shares.clear();
  const auto ship = [&](Route route, double amount) {
    if (network.at_root(route)) {
      leftover[std::min(route.tail, route.head)] += amount;
    } else if (amount > 0) {
      flows.push_back({route.tail, route.head - network.rows, amount});
    }
  };

  // Minimums and settled flows add the same to the cost and to its bound.
  double spent = 0, bound = 0;
  for (const Node node : tree.nodes()) {
    const Node parent = tree.parent(node);
    const Route route = tree.route_above(node);
    const Units flow = tree.flow(node);
    const double amount = is_residue(amounts, node, parent, flow) ? 0 : amounts.value_of(flow);
    const bool filled =
        amounts.capped() && parent != network.root() &&
        (flow == amounts.room(route) ||
         (amount > 0 && is_residue(amounts, node, parent, amounts.room(route) - flow)));
    ship(route, filled ? kInfinity : amount);
    if (parent == network.root()) continue;
    const double cost = problem.cost_of(route);
    prices[node] = cost - prices[parent];
    if (amounts[node] > 0) bound += prices[node] * amounts.value_of(amounts[node]);
    spent += amount * cost;
  }
  for (const auto& candidate : full) {
    const Route route = reversed(candidate.route);
    ship(route, kInfinity);
    spent += amounts.value_of(amounts.room(route)) * (prices[route.tail] + prices[route.head]);
  }
  gap = std::abs(spent - bound);

  for (const auto& [route, amount] : tails.extras()) ship(route, amount);
  if (!tails.extras().empty()) add_up_repeats(flows);
  if (problem.limited()) apply_limits(problem, flows, job);
  total = 0;
  for (const auto& [row, column, amount] : flows) total += amount * problem.cost(row, column);
}

// Givers come first, and may keep their amount instead.
void price_absent_nodes(const Optimum& optimum, std::vector<double>& prices, const Job& job) {
  const auto& [problem, amounts, tree, full, costs, fine] = optimum;
  const Network& network = tree.network();
  if (tree.nodes().size() == prices.size()) return;
  costs.as_given();
  const double sign = problem.maximize ? -1 : 1;
  std::vector<double> known(network.nodes()), least(network.root());
  for (const bool givers : {true, false}) {
    const bool rows = givers == network.rows_give;
    const auto is_wanted = [&](Node node) {
      return network.is_row(node) == rows && !tree.holds(node) && amounts.twin(node) == node;
    };
    bool any = false;
    for (Node node = 0; node < network.root(); ++node) {
      const bool counts = network.is_row(node) == rows
                              ? is_wanted(node)
                              : tree.holds(node) || (!givers && amounts.twin(node) == node);
      known[node] = counts ? (network.is_row(node) ? sign : -sign) * prices[node]
                           : network.absent_price(node);
      any |= is_wanted(node);
    }
    if (!any) continue;
    rows ? row_minima(costs, {known}, least, job)
         : column_minima(costs, {known}, std::span(least).subspan(network.rows), job);
    for (Node node = 0; node < network.root(); ++node) {
      if (!is_wanted(node) || least[node] == kInfinity) continue;
      prices[node] = sign * (givers ? std::min(least[node], 0.0) : least[node]) + 0.0;
    }
  }
  for (Node node = 0; node < network.root(); ++node) prices[node] = prices[amounts.twin(node)];
}

}  // namespace pvcore::transport
