#include "transport/learning/lbfgs.hpp"

#include <Eigen/Core>
#include <cmath>
#include <deque>
#include <utility>

namespace pvcore::learning {
namespace {

using Eigen::VectorXd;

constexpr std::size_t kMemory = 8;
constexpr int kMostSteps = 500;
constexpr int kMostHalvings = 30;
constexpr double kLeastGain = 1e-6;  // of the value, in each of kIdleSteps steps
constexpr int kIdleSteps = 3;

struct Secant {
  VectorXd move, turn;  // of the point, and of the slopes
  double curvature;
};

VectorXd downhill(const VectorXd& slopes, const std::deque<Secant>& secants) {
  if (secants.empty()) return -slopes.normalized();
  VectorXd direction = -slopes;
  double shares[kMemory];
  for (auto k = secants.size(); k-- > 0;) {
    shares[k] = secants[k].move.dot(direction) / secants[k].curvature;
    direction -= shares[k] * secants[k].turn;
  }
  direction *= secants.back().curvature / secants.back().turn.squaredNorm();
  for (std::size_t k = 0; k < secants.size(); ++k) {
    direction +=
        (shares[k] - secants[k].turn.dot(direction) / secants[k].curvature) * secants[k].move;
  }
  return direction;
}

// Doubles the point for as long as the objective falls that way, and then goes back to where its
// slope should be level.
void stretch(const Objective& objective, Eigen::Map<VectorXd> point) {
  VectorXd slopes(point.size());
  const auto slope_at_point = [&] {
    objective({point.data(), static_cast<size_t>(point.size())},
              {slopes.data(), static_cast<size_t>(point.size())});
    return slopes.dot(point);
  };
  if (point.isZero(0)) return;
  double before = 0, slope = slope_at_point();
  for (int doublings = 0; slope < 0 && doublings < kMostHalvings; ++doublings) {
    point *= 2;
    before = std::exchange(slope, slope_at_point());
  }
  if (before < 0 && slope > 0) point *= std::exp2(slope / (before - slope));
}

}  // namespace

void minimise(const Objective& objective, std::span<double> at) {
  Eigen::Map<VectorXd> point(at.data(), at.size());
  stretch(objective, point);
  VectorXd slopes(at.size()), trial(at.size()), trial_slopes(at.size());
  double value = objective(at, {slopes.data(), at.size()});
  std::deque<Secant> secants;
  for (int step = 0, idle = 0; step < kMostSteps && idle < kIdleSteps; ++step) {
    if (slopes.norm() < 1e-9) return;
    VectorXd move = downhill(slopes, secants);
    double trial_value;
    for (int halvings = 0;; ++halvings, move /= 2) {
      if (halvings == kMostHalvings) return;
      trial = point + move;
      trial_value = objective({trial.data(), at.size()}, {trial_slopes.data(), at.size()});
      if (trial_value <= value + 1e-4 * slopes.dot(move)) break;
    }
    const double curvature = move.dot(trial_slopes - slopes);
    if (curvature > 1e-12 * move.squaredNorm()) {
      if (secants.size() == kMemory) secants.pop_front();
      secants.push_back({move, trial_slopes - slopes, curvature});
    }
    idle = value - trial_value < kLeastGain * value ? idle + 1 : 0;
    point = trial;
    slopes.swap(trial_slopes);
    value = trial_value;
  }
}

}  // namespace pvcore::learning
