#pragma once

#include "transport/dual.hpp"
#include "transport/greedy.hpp"
#include "transport/guess.hpp"
#include "transport/shortlist.hpp"
#include "transport/ties.hpp"
#include "transport/twins.hpp"

namespace pvcore::transport {

// The network simplex. Its plans are optimal for the costs exactly as given.
//
// A solver starts from its last basis where that helps, whatever has changed, and allocates only
// when a problem needs more room than any before it. Which of several optimal plans it finds can
// depend on the problems that it has seen since `forget`.
class Solver {
 public:
  // Throws Infeasible, or std::invalid_argument. The solution is valid until the next call.
  const Solution& solve(const Problem& problem, const Job& job);

  void forget() { has_basis_ = false; }

 private:
  void start(bool has_basis, const Job& job);
  bool basis_fits();
  void start_afresh(const Job& job);
  void start_from_prices(const Job& job);
  void plant_tree(const Job& job);
  void optimise(const Job& job);
  bool proven(const Job& job);
  size_t count_within(Node row, double margin);

  Amounts amounts_;
  Costs costs_;
  Tree tree_;
  Guess guess_;
  Shortlist shortlist_;
  Greedy greedy_;
  Primal primal_;
  Dual dual_;
  Twins twins_;
  Ties ties_;
  bool has_basis_ = false;
  std::vector<double> prices_;
  std::vector<double> corrections_;  // What rounding the tree's costs took from each price.
  Solution solution_;
};

}  // namespace pvcore::transport
