#include "transport/even/fitting.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace pvcore::transport {

void Fitting::fit(std::span<Edge> edges, std::span<const std::uint32_t> part, size_t nodes,
                  const Job& job) {
  constexpr double kTolerance = 1e-12;
  constexpr int kMostSteps = 2000;
  load(edges, part, nodes);
  factors_ = wanted_;
  double error = rescale();
  bool slow = false;
  for (int step = 0; !(error <= kTolerance); ++step) {
    if (step == kMostSteps) throw std::invalid_argument("amounts are too unequal to share evenly");
    job.checkpoint();
    if (slow) {
      find_newton_step(error, job);
      if (take_newton_step(error) <= kTolerance) break;
    }
    for (size_t t = 0; t < wanted_.size(); ++t) factors_[t] = wanted_[t] / received_[t];
    const double before = error;
    error = rescale();
    slow |= step >= 4 && error > 0.5 * before;
  }
  for (size_t k = 0; k < sources_.size(); ++k) edges[sources_[k]].flow = flows_[k];
}

void Fitting::load(std::span<const Edge> edges, std::span<const std::uint32_t> part, size_t nodes) {
  numbers_.resize(nodes);
  for (const auto edge : part) numbers_[edges[edge].giver] = numbers_[edges[edge].taker] = -1;
  given_.clear();
  wanted_.clear();
  first_edge_.clear();
  const auto add = [&](std::vector<double>& totals, Node node, double flow) {
    if (numbers_[node] < 0) {
      numbers_[node] = static_cast<Node>(totals.size());
      totals.push_back(0);
    }
    totals[numbers_[node]] += flow;
  };
  for (const auto edge : part) {
    add(given_, edges[edge].giver, edges[edge].flow);
    add(wanted_, edges[edge].taker, edges[edge].flow);
  }
  first_edge_.assign(given_.size() + 1, 0);
  for (const auto edge : part) ++first_edge_[numbers_[edges[edge].giver]];
  std::partial_sum(first_edge_.begin(), first_edge_.end(), first_edge_.begin());
  sources_.resize(part.size());
  takers_.resize(part.size());
  for (const auto edge : part) {
    const size_t k = --first_edge_[numbers_[edges[edge].giver]];
    sources_[k] = edge;
    takers_[k] = numbers_[edges[edge].taker];
  }
  flows_.assign(part.size(), 1);
  limited_.clear();
  if (std::ranges::any_of(
          part, [&](auto k) { return edges[k].least > 0 || edges[k].most < kInfinity; })) {
    for (const auto k : sources_) limited_.push_back({1, edges[k].least, edges[k].most});
  }
  anchor_ = std::ranges::max_element(wanted_) - wanted_.begin();
}

// Multiplies each taker's flows by its factor, and gives each giver its total again. Returns the
// largest relative error of a taker's total.
double Fitting::rescale() {
  received_.assign(wanted_.size(), 0);
  for (size_t g = 0; g < given_.size(); ++g) {
    const size_t first = first_edge_[g], last = first_edge_[g + 1];
    double factor = 1;
    if (limited_.empty()) {
      double sum = 0;
      for (size_t k = first; k < last; ++k) sum += flows_[k] *= factors_[takers_[k]];
      factor = given_[g] / sum;
    } else {
      share_within_limits(g);
    }
    for (size_t k = first; k < last; ++k) received_[takers_[k]] += flows_[k] *= factor;
  }
  double error = 0;
  for (size_t t = 0; t < wanted_.size(); ++t) {
    const double relative = std::abs(received_[t] / wanted_[t] - 1);
    if (t != anchor_ && !(relative <= error)) error = relative;
  }
  return error;
}

// The giver's total is piecewise linear in its factor: Newton's method, kept within a bracket.
void Fitting::share_within_limits(size_t giver) {
  const size_t first = first_edge_[giver], last = first_edge_[giver + 1];
  for (size_t k = first; k < last; ++k) limited_[k].product *= factors_[takers_[k]];
  double factor = 1, low = 0, high = kInfinity, leap = 2;
  for (int step = 0; step < 200; ++step) {
    double held = 0, slope = 0;
    for (size_t k = first; k < last; ++k) {
      const auto [product, least, most] = limited_[k];
      flows_[k] = std::clamp(factor * product, least, most);
      const bool free = flows_[k] == factor * product;
      held += free ? 0 : flows_[k];
      slope += free ? product : 0;
    }
    const double lack = given_[giver] - (held + factor * slope);
    if (std::abs(lack) <= 0x1p-48 * given_[giver]) break;
    (lack > 0 ? low : high) = factor;
    double next = (given_[giver] - held) / slope;
    if (!(next > low && next < high)) {
      next = low == 0            ? high / leap
             : high == kInfinity ? low * leap
                                 : std::sqrt(low) * std::sqrt(high);
      leap = std::min(leap * leap, 0x1p32);
    }
    if (!(next > low && next < high)) break;
    factor = next;
  }
  for (size_t k = first; k < last; ++k) limited_[k].product *= factor;
}

// A flow at its limit does not follow at all. A slight slope keeps the step finite.
void Fitting::find_slopes(double error) {
  const double slight = std::clamp(0.1 * error, 1e-9, 0.01);
  slopes_ = flows_;
  for (size_t k = 0; k < limited_.size(); ++k)
    slopes_[k] *= flows_[k] == limited_[k].product ? 1 : slight;
  giver_slopes_.assign(given_.size(), 0);
  taker_slopes_.assign(wanted_.size(), 0);
  for (size_t g = 0; g < given_.size(); ++g) {
    for (size_t k = first_edge_[g]; k < first_edge_[g + 1]; ++k) {
      giver_slopes_[g] += slopes_[k];
      taker_slopes_[takers_[k]] += slopes_[k];
    }
  }
}

// How the takers' totals change as the logarithms of their factors move along `direction_`.
void Fitting::apply_hessian() {
  for (size_t t = 0; t < wanted_.size(); ++t) product_[t] = taker_slopes_[t] * direction_[t];
  for (size_t g = 0; g < given_.size(); ++g) {
    const size_t first = first_edge_[g], last = first_edge_[g + 1];
    double sum = 0;
    for (size_t k = first; k < last; ++k) sum += slopes_[k] * direction_[takers_[k]];
    const double mean = sum / giver_slopes_[g];
    for (size_t k = first; k < last; ++k) product_[takers_[k]] -= slopes_[k] * mean;
  }
  product_[anchor_] = 0;
}

void Fitting::invert_diagonal() {
  auto& diagonal = inverse_diagonal_ = taker_slopes_;
  for (size_t g = 0; g < given_.size(); ++g) {
    for (size_t k = first_edge_[g]; k < first_edge_[g + 1]; ++k) {
      diagonal[takers_[k]] -= slopes_[k] * (slopes_[k] / giver_slopes_[g]);
    }
  }
  for (size_t t = 0; t < diagonal.size(); ++t)
    diagonal[t] = 1 / (diagonal[t] + 1e-9 * taker_slopes_[t]);
}

// Conjugate gradients, to an accuracy that follows the error.
void Fitting::find_newton_step(double error, const Job& job) {
  const size_t count = wanted_.size();
  auto& step = step_;
  step.assign(count, 0);
  direction_.assign(count, 0);
  residual_.resize(count);
  product_.resize(count);
  for (size_t t = 0; t < count; ++t) residual_[t] = t == anchor_ ? 0 : wanted_[t] - received_[t];

  find_slopes(error);
  invert_diagonal();
  const double enough = std::max(error * std::clamp(error, 0.01, 0.1), 2e-13);
  double previous = kInfinity;
  for (size_t iteration = 0; iteration < 4 * count; ++iteration) {
    if (iteration % 8 == 7) job.checkpoint();
    double norm = 0;
    bool solved = true;
    for (size_t t = 0; t < count; ++t) {
      product_[t] = residual_[t] * inverse_diagonal_[t];
      norm += residual_[t] * product_[t];
      solved &= std::abs(residual_[t]) <= enough * received_[t];
    }
    if (solved) break;
    const double memory = norm / previous;
    for (size_t t = 0; t < count; ++t) direction_[t] = product_[t] + memory * direction_[t];
    apply_hessian();
    const double curvature =
        std::inner_product(direction_.begin(), direction_.end(), product_.begin(), 0.0);
    if (!(curvature > 0)) break;
    for (size_t t = 0; t < count; ++t) {
      step[t] += norm / curvature * direction_[t];
      residual_[t] -= norm / curvature * product_[t];
    }
    previous = norm;
  }
}

// Returns the new error.
double Fitting::take_newton_step(double error) {
  const auto move = [&](double length) {
    for (size_t t = 0; t < step_.size(); ++t) factors_[t] = std::exp(length * step_[t]);
    return rescale();
  };
  // The Hessian changes by at most exp(spread) along the step, so this length is sure to gain.
  const auto [low, high] = std::ranges::minmax(step_);
  double length = high > low ? std::log1p(high - low) / (high - low) : 1;
  double after = move(length);

  // Unless a flow leaves its limit on the way: then go back until the step still leads uphill.
  for (int tries = 0; !limited_.empty() && after > error / 2 && tries < 40; ++tries) {
    double rise = 0;
    for (size_t t = 0; t < step_.size(); ++t) rise += step_[t] * (wanted_[t] - received_[t]);
    if (rise >= 0) break;
    after = move(-(length /= 2));
  }
  return after;
}

}  // namespace pvcore::transport
