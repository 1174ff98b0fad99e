#pragma once

#include "transport/start/sinkhorn.hpp"

namespace pvcore::transport {

// The routes with which the simplex starts. Each one that the optimum needs and the list lacks
// costs several pivots, so guessed prices are first bettered by Sinkhorn's scaling on a rough list.
class Shortlist {
 public:
  // Moves `prices`, and lists the routes that are then cheapest, roughly the cheapest first.
  void make(const Amounts& amounts, Costs& costs, std::span<double> prices,
            std::vector<Candidate>& list, const Job& job);

 private:
  void finish_list(const Amounts& amounts, const Costs& costs, const Query& query);
  double near_for(const Amounts& amounts) const;
  void keep_cheapest(const Network& network, std::vector<Candidate>& list);

  std::vector<Offer> routes_;
  std::vector<float> keys_;  // Reduced costs, or anything else that rises with them.
  Sinkhorn sinkhorn_;
};

}  // namespace pvcore::transport
