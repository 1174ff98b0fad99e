#include "transport/batch.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "transport/solver.hpp"

namespace pvcore::transport {
namespace {

Problem problem_at(const Batch& batch, size_t index) {
  const auto pick = [&](Matrix<const double> table, size_t which) {
    const auto row = static_cast<size_t>(batch.picks(index, which));
    require(row < table.rows, "a problem picks a row that its table does not have");
    return table.row(row);
  };
  Source cost = batch.source;
  if (!cost.is_points()) cost.cells = pick(batch.costs, 0).data();
  return {cost,       pick(batch.supplies, 1),     pick(batch.demands, 2),   batch.maximize,
          batch.even, {pick(batch.capacities, 3)}, {pick(batch.minimums, 4)}};
}

// A basis serves best the next problem with the same costs and about the same surplus. Costs that
// were repeated rather than shared are known by their first row.
void put_likest_in_turn(const Batch& batch, std::span<size_t> run) {
  std::vector<std::tuple<size_t, double, size_t>> keys;
  std::span<const double> last_row;
  size_t changes = 0;
  for (const size_t index : run) {
    const Problem problem = problem_at(batch, index);
    const std::span row(problem.cost.cells, std::min(problem.cost.columns, batch.costs.columns));
    changes += !std::ranges::equal(row, std::exchange(last_row, row));
    const double surplus = std::reduce(problem.supply.begin(), problem.supply.end()) -
                           std::reduce(problem.demand.begin(), problem.demand.end());
    keys.emplace_back(changes, std::isnan(surplus) ? 0 : surplus, index);
  }
  std::ranges::sort(keys);
  for (size_t k = 0; k < run.size(); ++k) run[k] = std::get<2>(keys[k]);
}

void record(const Solution& solution, size_t index, const BatchSolution& out,
            std::vector<Flow>& flows) {
  out.cost[index] = solution.cost;
  out.gap[index] = solution.gap;
  std::ranges::copy(solution.prices, out.prices.row(index).begin());
  std::ranges::copy(solution.leftover, out.leftover.row(index).begin());
  std::ranges::fill(out.leaders.row(index), -1);
  std::ranges::fill(out.shares.row(index), 1);
  std::ranges::copy(solution.leaders, out.leaders.row(index).begin());
  std::ranges::copy(solution.shares, out.shares.row(index).begin());
  out.flow_ranges(index, 0) = static_cast<std::int64_t>(flows.size());
  flows.insert(flows.end(), solution.flows.begin(), solution.flows.end());
  out.flow_ranges(index, 1) = static_cast<std::int64_t>(flows.size());
}

}  // namespace

// Each run of problems starts afresh, and its length does not depend on the threads: so neither
// does the choice among equally good plans.
std::vector<std::vector<Flow>> solve_batch(const Batch& batch, const BatchSolution& out,
                                           const Job& job) {
  require(batch.picks.columns == 5 &&
              batch.costs.columns == (batch.source.is_points() ? 0 : batch.source.places()),
          "each problem needs five picks, and a cost for each route");
  const size_t count = batch.picks.rows;
  const size_t run = std::clamp<size_t>(count / 8, 1, 100);
  std::vector<std::vector<Flow>> pieces(blocks_of(count, run));
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return batch.picks(index, 0); });
  const auto run_of = [&](size_t task) {
    return std::span(order).subspan(task * run, std::min(run, count - task * run));
  };

  const double nanoseconds = (1000.0 + 5.0 * batch.source.places()) * run;
  std::atomic<size_t> done = 0;
  parallel_workers(job, pieces.size(), nanoseconds, [&](Tasks& tasks) {
    Solver solver;
    while (const auto task = tasks.next()) {
      solver.forget();
      put_likest_in_turn(batch, run_of(*task));
      for (const size_t index : run_of(*task)) {
        job.checkpoint();
        try {
          const Job& own = pieces.size() > 1 ? job.serial() : job;
          record(solver.solve(problem_at(batch, index), own), index, out, pieces[*task]);
        } catch (Infeasible& infeasible) {
          infeasible.problem = index;
          throw;
        }
        if (batch.progress)
          *batch.progress = static_cast<double>(++done) / static_cast<double>(count);
      }
    }
  });
  std::int64_t offset = 0;
  for (size_t task = 0; task < pieces.size(); ++task) {
    for (const size_t index : run_of(task)) {
      for (auto& end : out.flow_ranges.row(index)) end += offset;
    }
    offset += std::ssize(pieces[task]);
  }
  return pieces;
}

void add_to_plan(std::span<const Flow> flows, std::span<const std::int32_t> leaders,
                 std::span<const double> shares, Matrix<double> plan) {
  const auto within = [](std::int32_t index, size_t count) {
    return static_cast<size_t>(index) < count;
  };
  for (const auto& flow : flows) {
    require(within(flow.row, plan.rows) && within(flow.column, plan.columns),
            "a flow lies outside the plan");
  }
  if (leaders.empty() || leaders[0] < 0) {
    for (const auto& [row, column, amount] : flows) plan(row, column) += amount;
    return;
  }
  require(leaders.size() == plan.rows + plan.columns && shares.size() == leaders.size(),
          "there must be a leader and a share for each row and column");
  for (const auto leader : leaders.subspan(plan.rows)) {
    require(within(leader, plan.columns), "a leader lies outside the plan");
  }
  std::vector<double> led(plan.columns), split(plan.columns);
  for (auto flow = flows.begin(); flow != flows.end();) {
    const std::int32_t leader = flow->row;
    std::ranges::fill(led, 0);
    for (; flow != flows.end() && flow->row == leader; ++flow) led[flow->column] += flow->amount;
    for (size_t j = 0; j < plan.columns; ++j) {
      split[j] = led[leaders[plan.rows + j]] * shares[plan.rows + j];
    }
    for (size_t i = 0; i < plan.rows; ++i) {
      if (leaders[i] != leader) continue;
      for (size_t j = 0; j < plan.columns; ++j) plan(i, j) += shares[i] * split[j];
    }
  }
}

}  // namespace pvcore::transport
