#pragma once

#include "transport/amounts.hpp"
#include "transport/costs/scans.hpp"

namespace pvcore::transport {

// Sinkhorn's scaling on a list of routes. It moves prices towards those at which every node would
// ship its amount, if a route's flow halved for each `blur` of reduced cost. Near its capacity a
// flow levels off.
class Sinkhorn {
 public:
  // Also brings the routes' reduced costs up to date.
  void balance(const Amounts& amounts, std::span<Offer> routes, double blur, int sweeps,
               std::span<double> prices, const Job& job);

 private:
  struct Term {
    Node other;
    float weight;
  };

  void load(const Amounts& amounts, std::span<const Offer> routes, double blur);
  void sort_by_degree(Node first, Node last);
  void rescale(Node first, Node last, const Job& job);
  void rescale(Node node);
  void rescale_within_capacities(Node node);

  std::vector<float> masses_;  // The amounts, as multiples of a usual one.
  std::vector<float> held_;    // What routes that are surely full ship of those.
  std::vector<float> factors_;
  std::vector<Node> order_;
  std::vector<size_t> first_term_;
  std::vector<Term> terms_;  // Each route is listed under both of its ends.
  std::vector<float> inverse_capacities_;
};

}  // namespace pvcore::transport
