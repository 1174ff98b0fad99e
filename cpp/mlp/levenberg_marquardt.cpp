// Levenberg–Marquardt on squared error plus weight decay. Damping follows Nielsen's gain ratio.
// Unless it is given, the decay follows MacKay's evidence rule, with one value for the weights that
// leave each input, so that idle inputs fade, and one for each later layer.

#include <cmath>
#include <numeric>

#include "base/errors.hpp"
#include "mlp/cholesky.hpp"
#include "mlp/least_squares.hpp"

namespace pvcore::mlp {
namespace {

constexpr size_t kMostWeights = 5000;
constexpr size_t kPatience = 40;
constexpr size_t kEpochsPerEvidence = 4;
constexpr size_t kRowsForEvidence = 10;  // with fewer, any pattern passes for noise
constexpr double kFirstDecay = 1e-2;
constexpr double kPriorWeights = 0.3;  // of size 0.1, in each group: a faded group can come back
constexpr double kDecayStep = 10;      // the largest factor of change
constexpr double kLeastDamping = 1e-12;
constexpr double kMostDamping = 1e12;

class LevenbergMarquardt {
 public:
  LevenbergMarquardt(const Job& job, Member<double>& member)
      : weights(member.shape.initial_weights(member.random)),
        problem(job, member),
        job_(job),
        shape_(member.shape),
        rows_(member.training),
        cholesky_(job, weights.size()),
        decay_(weights.size(), member.settings.decay.value_or(kFirstDecay)),
        damping_(1e-2 * rows_.size()) {
    error = problem.error(rows_, weights.data());
  }

  // Single precision is twice as fast, and serves while its rounding is lost in the residuals and
  // in what is added to the diagonal. Steps are always judged in double precision.
  void linearise(bool damped) {
    double trace = 0;
    for (size_t w = 0; w < weights.size(); ++w) trace += problem.curvature()(w, w);
    const double added = std::ranges::min(decay_) + (damped ? damping_ : 0);
    if (added > 2e-7 * trace / weights.size() && error > 1e-8 * rows_.size()) {
      problem.linearise<float>(weights);
    } else {
      problem.linearise<double>(weights);
    }
  }

  // Returns the share by which the objective fell: 0 if no step lowers it.
  double step() {
    const size_t size = weights.size();
    const double objective = error + penalty(weights);
    std::vector<double> downhill(size), move(size), trial(size);
    for (size_t w = 0; w < size; ++w) downhill[w] = -problem.gradient()[w] - decay_[w] * weights[w];
    for (double growth = 2; damping_ < kMostDamping; damping_ *= growth, growth *= 2) {
      if (!factor(damping_)) continue;
      move = downhill;
      cholesky_.solve_in_place(move);
      double promised = 0;
      for (size_t w = 0; w < size; ++w) {
        trial[w] = weights[w] + move[w];
        promised += move[w] * (downhill[w] + damping_ * move[w]);
      }
      const double trial_error = problem.error(rows_, trial.data());
      const double gain = objective - trial_error - penalty(trial);
      if (!(gain > 0 && promised > 0)) continue;
      const double relief = 1 - std::pow(2 * gain / promised - 1, 3);
      damping_ = std::max(kLeastDamping, damping_ * std::max(1.0 / 3, relief));
      weights = trial;
      error = trial_error;
      return gain / objective;
    }
    return 0;
  }

  // Of the Hessian at the last linearisation.
  Buffer<double> inverse_factor() {
    for (double ridge = 0; !factor(ridge); ridge = std::max(100 * ridge, kLeastDamping)) {
      require(ridge < kMostDamping, "training diverged");
    }
    return cholesky_.inverse_factor(job_);
  }

  void weigh_evidence() {
    const size_t size = weights.size(), groups = shape_.inputs() + shape_.layers();
    const auto inverse = inverse_factor();
    std::vector<double> variance(size), determined(groups), squares(groups);
    for (size_t i = 0; i < size; ++i) {
      const double* const row = &inverse[i * (size + 1)];
      for (size_t w = 0; w <= i; ++w) variance[w] += row[w] * row[w];
    }
    for_each_weight([&](size_t w, size_t group) {
      determined[group] += std::max(0.0, 1 - decay_[w] * variance[w]);
      squares[group] += weights[w] * weights[w];
    });
    const double spare_rows = rows_.size() - std::reduce(determined.begin(), determined.end());
    const double noise = error / std::max(spare_rows, 1e-3);
    for_each_weight([&](size_t w, size_t group) {
      const double wanted =
          noise * (determined[group] + kPriorWeights) / (squares[group] + kPriorWeights * 0.01);
      decay_[w] =
          std::max(1e-14, std::clamp(wanted, decay_[w] / kDecayStep, decay_[w] * kDecayStep));
    });
  }

  std::vector<double> weights;
  double error = 0;
  LeastSquares problem;

 private:
  template <class Visit>
  void for_each_weight(Visit visit) const {
    for (size_t layer = 0; layer < shape_.layers(); ++layer) {
      for (size_t w = shape_.first_weight(layer); w < shape_.first_weight(layer + 1); ++w) {
        visit(w, layer == 0 ? w % (shape_.inputs() + 1) : shape_.inputs() + layer);
      }
    }
  }

  double penalty(const std::vector<double>& values) const {
    double sum = 0;
    for (size_t w = 0; w < values.size(); ++w) sum += decay_[w] * values[w] * values[w];
    return sum;
  }

  bool factor(double damping) {
    auto diagonal = decay_;
    for (double& value : diagonal) value += damping;
    return cholesky_.factor(job_, problem.curvature(), diagonal);
  }

  const Job& job_;
  const Shape& shape_;
  Rows rows_;
  Cholesky cholesky_;
  std::vector<double> decay_;
  double damping_;
};

}  // namespace

Trained train_member(const Job& job, Member<double>& member) {
  const Settings& settings = member.settings;
  require(member.shape.weights() <= kMostWeights,
          "solver=\"lm\" takes at most 5,000 weights; use solver=\"adam\" or fewer hidden units");
  require(settings.levels.empty(), "quantiles need solver=\"adam\"");
  LevenbergMarquardt solver(job, member);
  EarlyStopping stopping(member, kPatience);
  Trained trained;

  size_t idle_epochs = 0, next_weighing = kEpochsPerEvidence;
  for (size_t epoch = 1; epoch <= settings.most_epochs; ++epoch) {
    // The decay settles as training goes on, so it is weighed ever more rarely.
    const bool weighing =
        !settings.decay && member.training.size() >= kRowsForEvidence && epoch == next_weighing;
    if (weighing) next_weighing += kEpochsPerEvidence + std::min<size_t>(epoch / 6, 12);
    solver.linearise(!weighing);
    if (weighing) solver.weigh_evidence();
    const double gain = solver.step();
    trained.losses.push_back(solver.error / member.training.size());
    if (stopping.active()) {
      const double error = solver.problem.error(stopping.rows, solver.weights.data());
      trained.held_out_losses.push_back(error / stopping.rows.size());
      if (stopping.should_stop(error, solver.weights)) break;
    }
    idle_epochs = gain < settings.tolerance ? idle_epochs + 1 : 0;
    if (gain == 0 || idle_epochs > kEpochsPerEvidence) break;
  }

  if (stopping.active()) solver.weights = stopping.best;
  Buffer<double> inverse_factor;
  if (settings.alone) {
    solver.problem.linearise<double>(solver.weights);
    inverse_factor = solver.inverse_factor();
  }
  trained.honest_outputs = solver.problem.honest_outputs(solver.weights.data(), inverse_factor);
  trained.weights = std::move(solver.weights);
  return trained;
}

}  // namespace pvcore::mlp
