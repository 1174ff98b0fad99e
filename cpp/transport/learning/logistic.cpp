#include "transport/learning/logistic.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <queue>

#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "transport/learning/kernels.hpp"
#include "transport/learning/lbfgs.hpp"

namespace pvcore::learning {
namespace {

using transport::kInfinity;

constexpr size_t kMostParts = 8;
constexpr size_t kLeastCellsPerPart = 200'000;

}  // namespace

struct LogisticLoss::Workspace {
  Workspace(const Decisions& decisions, size_t stride)
      : decisions(decisions),
        stride(stride),
        plain_costs(decisions.cells()),
        costs(decisions.rows() * stride, kInfinity),
        cost_slopes(costs.size()),
        prices(decisions.rows() + stride),
        price_slopes(prices.size()),
        parameter_slopes(decisions.parameters()) {}

  void load_costs(size_t decision, std::span<const double> parameters) {
    decisions.costs(decision, parameters, plain_costs);
    for (size_t i = 0; i < decisions.rows(); ++i) {
      std::copy_n(&plain_costs[i * decisions.columns()], decisions.columns(), &costs[i * stride]);
    }
  }

  void pass_slopes_on(size_t decision) {
    for (size_t i = 0; i < decisions.rows(); ++i) {
      for (size_t j = 0; j < decisions.columns(); ++j) {
        decisions.add_slope(decision, i * decisions.columns() + j, cost_slopes[i * stride + j],
                            parameter_slopes);
      }
    }
    std::ranges::fill(cost_slopes, 0);
  }

  const Decisions& decisions;
  size_t stride;
  std::vector<double> plain_costs, costs, cost_slopes, prices, price_slopes, parameter_slopes;
};

LogisticLoss::LogisticLoss(const Job& job, const Decisions& decisions,
                           std::span<const double> weights)
    : decisions_(decisions),
      stride_(round_up(decisions.columns(), kColumnPadding)),
      variables_(decisions.parameters()) {
  require(weights.size() == decisions.count(), "there must be one weight per decision");
  for (size_t decision = 0; decision < decisions.count(); ++decision) {
    job.checkpoint();
    if (weights[decision] > 0) forests_.push_back(forest_of(decision, weights[decision]));
  }
}

// Prim's algorithm on the largest flows, which are the least likely to be slips.
LogisticLoss::Forest LogisticLoss::forest_of(size_t decision, double weight) {
  const auto rows = static_cast<std::int32_t>(decisions_.rows());
  const auto plan = decisions_.plan(decision);
  std::vector<std::vector<size_t>> touching(rows + decisions_.columns());
  for (size_t f = 0; f < plan.size(); ++f) {
    touching[plan[f].row].push_back(f);
    touching[rows + plan[f].column].push_back(f);
  }

  Forest forest{decision, weight, {}, {}};
  std::vector<bool> joined(touching.size()), queued(plan.size());
  std::priority_queue<std::pair<double, size_t>> largest;
  const auto join = [&](Link link) {
    forest.links.push_back(link);
    joined[link.node] = true;
    for (const size_t f : touching[link.node]) {
      if (!queued[f]) largest.emplace(plan[f].amount, f);
      queued[f] = true;
    }
  };
  for (std::int32_t root = 0; root < rows; ++root) {
    if (joined[root] || touching[root].empty()) continue;
    join({root, -1, forest.links.empty() ? 0 : variables_++});
    while (!largest.empty()) {
      const Flow& flow = plan[largest.top().second];
      largest.pop();
      const std::int32_t column = rows + flow.column;
      const size_t cell = flow.row * stride_ + flow.column;
      if (joined[flow.row] && joined[column]) {
        forest.closing.push_back(flow);
      } else {
        join(joined[column] ? Link{flow.row, column, cell} : Link{column, flow.row, cell});
      }
    }
  }
  return forest;
}

double LogisticLoss::add_decision(const Forest& forest, std::span<const double> at, Workspace& work,
                                  std::span<double> slopes) const {
  const size_t rows = decisions_.rows();
  auto &prices = work.prices, &price_slopes = work.price_slopes;
  std::ranges::fill(prices, -kInfinity);
  size_t tree_cells = 0;
  for (const auto& [node, parent, index] : forest.links) {
    prices[node] = parent >= 0 ? work.costs[index] - prices[parent] : index ? at[index] : 0;
    tree_cells += parent >= 0;
  }

  // The kernel also counts the tree's own cells, whose margin is 0 whatever the costs.
  double loss = simd::kernels<Kernels>().logistic_loss(
      {work.costs.data(), prices.data(), &prices[rows], rows, stride_, forest.weight,
       work.cost_slopes.data(), price_slopes.data(), &price_slopes[rows]});
  loss -= forest.weight * tree_cells * std::numbers::ln2;
  for (const Flow& flow : forest.closing) {
    const size_t cell = flow.row * stride_ + flow.column;
    const double margin = work.costs[cell] - prices[flow.row] - prices[rows + flow.column];
    const double push = forest.weight / (1 + std::exp(-margin));
    loss += forest.weight * (std::max(margin, 0.0) + std::log1p(std::exp(-std::abs(margin))));
    work.cost_slopes[cell] += push;
    price_slopes[flow.row] -= push;
    price_slopes[rows + flow.column] -= push;
  }

  for (auto link = forest.links.rbegin(); link != forest.links.rend(); ++link) {
    if (link->parent >= 0) {
      work.cost_slopes[link->index] += price_slopes[link->node];
      price_slopes[link->parent] -= price_slopes[link->node];
    } else if (link->index) {
      slopes[link->index] = price_slopes[link->node];
    }
  }
  return loss;
}

double LogisticLoss::evaluate(const Job& job, std::span<const double> at,
                              std::span<double> slopes) const {
  require(at.size() == variables_, "there must be one value per variable");
  const size_t count = forests_.size(), cells = count * decisions_.cells();
  const size_t parts = std::clamp<size_t>(cells / kLeastCellsPerPart, 1, kMostParts);
  std::vector<double> losses(parts);
  std::vector<std::vector<double>> parameter_slopes(parts);
  parallel_for(job, parts, 1.0 * cells / parts, [&](size_t part) {
    Workspace work(decisions_, stride_);
    const size_t first = count * part / parts, end = count * (part + 1) / parts;
    double loss = 0;
    for (size_t f = first; f < end; ++f) {
      job.checkpoint();
      const size_t decision = forests_[f].decision;
      if (f == first || decisions_.costs_vary())
        work.load_costs(decision, at.first(decisions_.parameters()));
      loss += add_decision(forests_[f], at, work, slopes);
      if (f + 1 == end || decisions_.costs_vary()) work.pass_slopes_on(decision);
    }
    losses[part] = loss;
    parameter_slopes[part] = std::move(work.parameter_slopes);
  });
  std::fill_n(slopes.begin(), decisions_.parameters(), 0);
  for (const auto& part : parameter_slopes) {
    for (size_t k = 0; k < part.size(); ++k) slopes[k] += part[k];
  }
  return std::accumulate(losses.begin(), losses.end(), 0.0);
}

void LogisticLoss::fit(const Job& job, double ridge, std::span<double> parameters) const {
  require(parameters.size() == decisions_.parameters(), "the parameters do not fit the decisions");
  std::vector variables(parameters.begin(), parameters.end());
  variables.resize(variables_);
  const auto objective = [&](std::span<const double> at, std::span<double> slopes) {
    double value = evaluate(job, at, slopes);
    for (size_t k = 0; k < parameters.size(); ++k) {
      value += ridge / 2 * at[k] * at[k];
      slopes[k] += ridge * at[k];
    }
    return value;
  };
  minimise(objective, variables);
  std::copy_n(variables.begin(), parameters.size(), parameters.begin());
}

}  // namespace pvcore::learning
