#pragma once

// Whatever takes the observed situations again, by solving them under other costs.

#include "base/job.hpp"
#include "transport/learning/decisions.hpp"

namespace pvcore::learning {

struct Descent {
  std::span<const double> weights;  // of the decisions
  std::span<const double> start;
  size_t steps;
  std::uint64_t seed;
};

// Stochastic descent on the Fenchel–Young gradient under unit normal noise on the costs: the
// observed plan less the best plan. Flows enter by their fourth roots, which leaves the true costs
// a fixed point and keeps a few large flows from drowning the rest. There is a run, and a row of
// `parameters`, for each length: its falling rates add up to that.
void descend_perturbed(const Job& job, const Decisions& decisions, const Descent& descent,
                       std::span<const double> lengths, Matrix<double> parameters);

// For each chosen decision, the share of its amount that the best plan for these parameters ships
// on the same routes.
void agreement(const Job& job, const Decisions& decisions, std::span<const double> parameters,
               std::span<const std::int64_t> chosen, std::span<double> shares);

}  // namespace pvcore::learning
