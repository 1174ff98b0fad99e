#pragma once

#include <functional>
#include <span>

namespace pvcore::learning {

// Returns the value at a point, and writes the slopes there.
using Objective = std::function<double(std::span<const double> at, std::span<double> slopes)>;

// Limited-memory BFGS for a smooth convex objective that is never negative. Moves `at` to the
// minimum. It may start from a point that is right but for being too short.
void minimise(const Objective& objective, std::span<double> at);

}  // namespace pvcore::learning
