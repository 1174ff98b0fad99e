#pragma once

#include "base/job.hpp"
#include "transport/problem.hpp"

namespace pvcore::transport {

// Assignment by shortest augmenting paths, after Jonker and Volgenant. Writes the partner of each
// member of the smaller side, or of each row of a square matrix.
//
// It beats the simplex on small, tied or random problems, and returns false for the rest. So it
// does for whatever needs care: bad cells, no feasible plan, or costs of very different sizes.
bool assign_by_paths(Matrix<const double> cost, bool maximize, std::span<std::int64_t> partners,
                     const Job& job);

}  // namespace pvcore::transport
