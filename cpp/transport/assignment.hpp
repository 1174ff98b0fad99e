#pragma once

#include "base/job.hpp"
#include "transport/problem.hpp"

namespace pvcore::transport {

// Pairs each member of the smaller side with one of the other, at least cost. Writes the pairs in
// order of their rows. The total is exact for integer costs, and else optimal but for rounding.
// `transposed` says that `cost` holds the caller's columns as its rows. Throws as Solver does.
void assign(Matrix<const double> cost, bool transposed, bool maximize, std::span<std::int64_t> rows,
            std::span<std::int64_t> columns, const Job& job);

}  // namespace pvcore::transport
