#pragma once

#include "base/job.hpp"
#include "transport/problem.hpp"

namespace pvcore::transport {

// Gives each row a column of its own at least cost, or each column a row if there are fewer of
// those. With a finite `limit`, leaving a member of the smaller side alone costs that much. Writes
// each row's column, or -1. The total is exact for integer costs, and else optimal but for
// rounding. Throws as Solver does.
void assign(const Source& cost, bool maximize, double limit, std::span<Node> column_of,
            const Job& job);

}  // namespace pvcore::transport
