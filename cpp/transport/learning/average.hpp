#pragma once

#include "base/job.hpp"
#include "transport/learning/decisions.hpp"

namespace pvcore::learning {

// Adds to `parameters` each decision's weight times `normals` at every cell that it could have used
// and did not.
void add_empty_cells(const Job& job, const Decisions& decisions, std::span<const double> weights,
                     Matrix<const double> normals, std::span<double> parameters);

}  // namespace pvcore::learning
