#include "transport/learning/replay.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "transport/solver.hpp"

namespace pvcore::learning {
namespace {

constexpr size_t kNoiseWindows = 4096;
constexpr double kNanosecondsPerCell = 25;

class Replay {
 public:
  explicit Replay(const Decisions& decisions) : decisions_(decisions), costs_(decisions.cells()) {}

  std::span<const Flow> best_plan(const Job& job, size_t decision,
                                  std::span<const double> parameters, const double* noise) {
    decisions_.costs(decision, parameters, costs_);
    if (noise) {
      for (double& cost : costs_) cost += *noise++;
    }
    decisions_.amounts(decision, amounts_);
    const size_t rows = decisions_.rows();
    const std::span<const double> amounts = amounts_;
    solver_.forget();
    return solver_
        .solve({{costs_.data(), rows, decisions_.columns()},
                amounts.first(rows),
                amounts.subspan(rows)},
               job)
        .flows;
  }

 private:
  const Decisions& decisions_;
  transport::Solver solver_;
  std::vector<double> costs_, amounts_;
};

// As many decisions as asked for, each about as often as its weight says, in random order.
std::vector<size_t> schedule(std::span<const double> weights, size_t length, Random& random) {
  const double spacing = std::accumulate(weights.begin(), weights.end(), 0.0) / length;
  std::vector<size_t> order;
  double due = spacing * random.uniform();
  for (size_t decision = 0; decision < weights.size(); ++decision) {
    for (due -= weights[decision]; due < 0; due += spacing) order.push_back(decision);
  }
  random.shuffle(std::span(order));
  return order;
}

// Every run draws the same decisions and noise, so that runs differ by their lengths alone.
void descend(const Job& job, const Decisions& decisions, const Descent& descent, double length,
             std::span<const double> noise, std::span<double> parameters) {
  Random random(descent.seed);
  Replay replay(decisions);
  std::vector<size_t> order;
  for (size_t step = 0; step < descent.steps; ++step) {
    job.checkpoint();
    while (order.empty()) order = schedule(descent.weights, 2 * decisions.count(), random);
    const size_t decision = order.back();
    order.pop_back();
    const auto best =
        replay.best_plan(job, decision, parameters, &noise[random.below(kNoiseWindows)]);

    const double rate = 2 * length * (descent.steps - step) / descent.steps / descent.steps;
    const auto push = [&](std::span<const Flow> plan, double sign) {
      for (const Flow& flow : plan) {
        const double size = std::sqrt(std::sqrt(flow.amount * best.size()));  // 1 for a usual flow
        decisions.add_slope(decision, decisions.cell(flow), sign * rate * size, parameters);
      }
    };
    push(best, 1);
    push(decisions.plan(decision), -1);
  }
}

}  // namespace

void descend_perturbed(const Job& job, const Decisions& decisions, const Descent& descent,
                       std::span<const double> lengths, Matrix<double> parameters) {
  require(
      descent.weights.size() == decisions.count() && descent.start.size() == decisions.parameters(),
      "a descent needs a weight per decision and a start");
  require(std::ranges::any_of(descent.weights, [](double weight) { return weight > 0; }),
          "a descent needs a decision of positive weight");
  // Drawing fresh noise would take as long as solving, so each step reads a window of one long
  // draw.
  Random noise_stream(descent.seed, 1);
  std::vector<double> noise(decisions.cells() + kNoiseWindows);
  for (double& value : noise) value = noise_stream.normal();

  const double nanoseconds = kNanosecondsPerCell * decisions.cells() * descent.steps;
  parallel_for(job, lengths.size(), nanoseconds, [&](size_t run) {
    // Neighbouring rows share a cache line, which two threads would fight over.
    std::vector own(descent.start.begin(), descent.start.end());
    descend(job, decisions, descent, lengths[run], noise, own);
    std::ranges::copy(own, parameters.row(run).begin());
  });
}

void agreement(const Job& job, const Decisions& decisions, std::span<const double> parameters,
               std::span<const std::int64_t> chosen, std::span<double> shares) {
  require(parameters.size() == decisions.parameters(), "the parameters do not fit the decisions");
  parallel_workers(job, chosen.size(), kNanosecondsPerCell * decisions.cells(), [&](Tasks& tasks) {
    Replay replay(decisions);
    std::vector<double> seen(decisions.cells());
    while (const auto task = tasks.next()) {
      const auto decision = static_cast<size_t>(chosen[*task]);
      require(decision < decisions.count(), "there is no such decision");
      for (const Flow& flow : decisions.plan(decision)) seen[decisions.cell(flow)] += flow.amount;
      double share = 0;
      for (const Flow& flow : replay.best_plan(job, decision, parameters, nullptr)) {
        share += std::min(flow.amount, seen[decisions.cell(flow)]);
      }
      shares[*task] = share;
      for (const Flow& flow : decisions.plan(decision)) seen[decisions.cell(flow)] = 0;
    }
  });
}

}  // namespace pvcore::learning
