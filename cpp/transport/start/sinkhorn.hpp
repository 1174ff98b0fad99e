#pragma once

#include "transport/amounts.hpp"
#include "transport/costs/scans.hpp"

namespace pvcore::transport {

// A few sweeps of Sinkhorn's scaling on a list of routes. They move prices towards those at which
// every node would ship its amount, if a route's flow halved for each `blur` of reduced cost.
class Sinkhorn {
 public:
  // `keys` come as the routes' reduced costs, and leave as 2^(new reduced cost / blur).
  void balance(const Amounts& amounts, std::span<const Offer> routes, double blur,
               std::span<float> keys, std::span<double> prices);

 private:
  void rescale(Node first, Node last);

  std::vector<float> masses_;  // The amounts, as multiples of a usual one.
  std::vector<float> factors_;
  std::vector<float> sums_;
};

}  // namespace pvcore::transport
