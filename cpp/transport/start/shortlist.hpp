#pragma once

#include "transport/start/sinkhorn.hpp"

namespace pvcore::transport {

// The routes with which the simplex starts. Each one that the optimum needs and the list lacks
// costs several pivots, so guessed prices are first bettered by Sinkhorn's scaling on a rough list.
class Shortlist {
 public:
  // Moves `prices`, and lists the routes that are then cheapest, roughly the cheapest first.
  // Returns about how far off the prices are, or zero if it could not better them.
  double make(const Amounts& amounts, Costs& costs, std::span<double> prices,
              std::vector<Candidate>& list, const Job& job);

 private:
  void list_within(double bound, size_t most, const Amounts& amounts, Costs& costs,
                   std::span<const double> prices, const Job& job);
  void finish_list(const Amounts& amounts, const Costs& costs, const Query& query);
  double near_for(const Amounts& amounts) const;
  double sharpen(double blur, const Amounts& amounts, Costs& costs, std::span<double> prices,
                 const Job& job);
  double sharpen_within_capacities(double blur, const Amounts& amounts, Costs& costs,
                                   std::span<double> prices, const Job& job);
  void keep_cheapest(const Amounts& amounts, double blur, std::vector<Candidate>& list);

  std::vector<Offer> routes_;
  std::vector<std::uint16_t> ranks_;
  Sinkhorn sinkhorn_;
};

}  // namespace pvcore::transport
