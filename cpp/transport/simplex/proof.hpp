#pragma once

#include "transport/costs/scans.hpp"
#include "transport/simplex/tree.hpp"

namespace pvcore::transport {

// Shows that a basis is optimal before rounding too: the digits below a unit tip no route.
class Proof {
 public:
  // Works out the prices to the last digit. The result is valid until the next call.
  FinePrices price(const Tree& tree, const Costs& costs);

  // After `price`. The costs must hide the full routes.
  bool holds(const Tree& tree, std::span<const Candidate> full, Costs& costs, const Job& job);

 private:
  FinePrices fine() const { return {prices_, corrections_, largest_}; }

  std::vector<double> prices_;
  std::vector<double> corrections_;  // What rounding the tree's costs took from each price.
  std::vector<std::uint32_t> degrees_;
  double largest_ = 0;
  bool exact_ = true;
};

}  // namespace pvcore::transport
