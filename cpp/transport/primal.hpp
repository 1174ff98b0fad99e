#pragma once

#include "transport/scans.hpp"
#include "transport/tree.hpp"

namespace pvcore::transport {

// The primal simplex. It pivots among a few candidate routes a node, and scans the matrix for more
// when none of them gains.
class Primal {
 public:
  // A tiny problem needs neither guess nor scan.
  static bool lists_all(const Network& network) {
    return Units{network.rows} * network.columns <= 128;
  }

  std::vector<Candidate>& candidates() { return candidates_; }
  void clear() { candidates_.clear(); }

  // For a new round.
  void update_costs(const Costs& costs);

  // Ends when no route gains more than kLeastGain.
  void optimise(Tree& tree, Costs& costs, const Job& job);

 private:
  void list_all(const Tree& tree, Costs& costs);
  void pivot_among_candidates(Tree& tree, const Job& job);

  std::vector<Candidate> candidates_;
  std::vector<double> prices_;
};

}  // namespace pvcore::transport
