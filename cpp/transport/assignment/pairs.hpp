#pragma once

#include <vector>

#include "transport/network.hpp"

namespace pvcore::transport {

// For each member of the smaller side, or each row of a square: its partner, what that costs, and
// the partner's price.
struct Pair {
  Node partner;
  double cost;
  double price;
};

// Empty if the search gave up, and leaves the problem to the simplex.
using Pairs = std::vector<Pair>;

}  // namespace pvcore::transport
