#include "transport/renumbering.hpp"

#include "transport/costs/point_tree.hpp"

namespace pvcore::transport {

bool Renumbering::pays(const Problem& problem) {
  constexpr size_t kNodesInCache = 4000;
  const Source& cost = problem.cost;
  return cost.is_points() && !problem.limited() && cost.rows + cost.columns > kNodesInCache &&
         problem.supply.size() == cost.rows && problem.demand.size() == cost.columns;
}

Problem Renumbering::apply(const Problem& problem) {
  const Source& cost = problem.cost;
  rows_ = static_cast<Node>(cost.rows);
  originals_.clear();
  coordinates_.clear();
  amounts_.clear();
  for (const auto& [points, amounts] :
       {std::pair(cost.from, problem.supply), std::pair(cost.to, problem.demand)}) {
    PointTree tree;
    tree.build(points, cost.metric, 1);
    for (const Node point : tree.order()) {
      originals_.push_back(point);
      coordinates_.insert(coordinates_.end(), points.row(point).begin(), points.row(point).end());
      amounts_.push_back(amounts[point]);
    }
  }
  Problem renumbered = problem;
  renumbered.cost.from.data = coordinates_.data();
  renumbered.cost.to.data = coordinates_.data() + cost.from.size();
  renumbered.supply = std::span(amounts_).first(rows_);
  renumbered.demand = std::span(amounts_).subspan(rows_);
  return renumbered;
}

void Renumbering::undo(Solution& solution) const {
  const auto side_of = [&](size_t node) { return static_cast<Node>(node) < rows_ ? 0 : rows_; };
  const auto put_back = [&](auto& values) {
    const auto renumbered = values;
    for (size_t node = 0; node < values.size(); ++node)
      values[side_of(node) + originals_[node]] = renumbered[node];
  };
  for (auto& [row, column, amount] : solution.flows) {
    row = originals_[row];
    column = originals_[rows_ + column];
  }
  for (size_t node = 0; node < solution.leaders.size(); ++node) {
    solution.leaders[node] = originals_[side_of(node) + solution.leaders[node]];
  }
  put_back(solution.prices);
  put_back(solution.leftover);
  put_back(solution.leaders);
  put_back(solution.shares);
}

}  // namespace pvcore::transport
