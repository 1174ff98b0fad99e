#pragma once

#include "base/job.hpp"
#include "transport/assignment/pairs.hpp"

namespace pvcore::transport {

// Assignment by shortest augmenting paths, after Jonker and Volgenant, for the costs
// min(sign * cell, ceiling).
//
// It gives up once the paths grow so long that the simplex would be quicker, and on whatever needs
// care: bad cells, or no feasible plan.
Pairs pair_dense(Matrix<const double> cost, double sign, double ceiling, const Job& job);

}  // namespace pvcore::transport
