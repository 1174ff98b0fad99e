#pragma once

#include "transport/optimum.hpp"
#include "transport/tails.hpp"

namespace pvcore::transport {

// Reads the plan and its prices off an optimal basis, in the caller's own units.
void write_solution(const Optimum& optimum, const Tails& tails, Solution& solution, const Job& job);

// A node without an amount gets the price of a first small amount: that of its best route. This
// ends the use of the costs' rounds.
void price_absent_nodes(const Optimum& optimum, std::vector<double>& prices, const Job& job);

}  // namespace pvcore::transport
