#pragma once

#include "transport/even/ties.hpp"
#include "transport/even/twins.hpp"
#include "transport/renumbering.hpp"
#include "transport/simplex/dual.hpp"
#include "transport/simplex/proof.hpp"
#include "transport/start/greedy.hpp"
#include "transport/start/guess.hpp"
#include "transport/start/shortlist.hpp"
#include "transport/tails.hpp"

namespace pvcore::transport {

// The network simplex. Its plans are optimal for the costs exactly as given, down to 2^-128 of the
// dearest route in use.
//
// A solver starts from its last basis where that helps, whatever has changed, and keeps its memory
// from one problem to the next. Which of several optimal plans it finds can depend on the problems
// that it has seen since `forget`.
class Solver {
 public:
  // Throws Infeasible, or std::invalid_argument. The solution is valid until the next call.
  const Solution& solve(const Problem& problem, const Job& job);

  // Prices that are optimal to some ten digits, for a problem that forbids no route.
  std::span<const double> rough_prices(const Problem& problem, const Job& job);

  void forget() { has_basis_ = false; }

 private:
  void solve_as_numbered(const Problem& problem, const Job& job);
  void find_optimum(const Problem& problem, bool has_basis, const Job& job);
  void start(bool has_basis, const Job& job);
  bool basis_fits();
  void start_afresh(const Job& job);
  void start_from_prices(const Job& job);
  void plant_tree(bool sharp, const Job& job);
  void optimise(const Problem& problem, const Job& job);
  double dearest_in_tree(const Problem& problem, bool in_use) const;

  Renumbering renumbering_;
  Amounts amounts_;
  Costs costs_;
  Tree tree_;
  Guess guess_;
  Shortlist shortlist_;
  Greedy greedy_;
  Primal primal_;
  Dual dual_;
  Proof proof_;
  Tails tails_;
  Twins twins_;
  Ties ties_;
  bool has_basis_ = false;
  std::vector<double> prices_;
  FinePrices fine_{};
  Solution solution_;
};

}  // namespace pvcore::transport
