#pragma once

#include "transport/costs/scans.hpp"
#include "transport/simplex/tree.hpp"

namespace pvcore::transport {

// An optimal basis, with its prices in the units of the last round.
struct Optimum {
  const Problem& problem;
  const Amounts& amounts;
  const Tree& tree;
  std::span<const Candidate> full;
  Costs& costs;
  FinePrices fine;
};

}  // namespace pvcore::transport
