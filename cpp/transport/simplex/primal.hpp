#pragma once

#include "transport/costs/scans.hpp"
#include "transport/simplex/tree.hpp"

namespace pvcore::transport {

// The primal simplex. It pivots among a few candidate routes a node, and scans the costs for more
// when none of them gains.
class Primal {
 public:
  // A tiny problem needs neither guess nor scan.
  static bool lists_all(const Amounts& amounts, const Costs& costs) {
    const Network& network = amounts.network();
    return Units{network.rows} * network.columns <= 128 && !amounts.capped() && costs.all_fit();
  }

  // With capacities, no route may be listed twice. Outside `optimise` all full routes are in
  // `full`.
  std::vector<Candidate>& candidates() { return candidates_; }
  std::vector<Candidate>& full() { return full_; }
  void clear();

  // Prices the tree and the candidates anew, after a change of unit.
  void update_costs(Tree& tree, const Costs& costs);

  // Serves the takers at the root through the candidates, while prices stay near the guess. A
  // penalty that outweighs all costs would leave them nothing to steer by, so it starts at `step`
  // and grows.
  void serve_near(std::span<const double> guess, double step, Tree& tree, const Costs& costs,
                  const Job& job);

  // Ends when no route gains more than kLeastGain. The costs then hide the full routes.
  void optimise(Tree& tree, const Amounts& amounts, Costs& costs, const Job& job);

  // Gets a rising estimate of the share that is done, unless it is null.
  void report_to(std::atomic<double>* progress);

 private:
  void list_all(const Tree& tree, const Costs& costs);
  void pivot_among_candidates(Tree& tree, const Job& job);
  void set_aside(const Tree& tree);
  void find_offers(const Tree& tree, const Amounts& amounts, Costs& costs, const Job& job);
  bool renew(Tree& tree, const Amounts& amounts, Costs& costs, const Job& job);

  std::vector<Candidate> candidates_;
  std::vector<Candidate> first_candidates_;
  std::vector<Candidate> full_;
  std::vector<Offer> offers_;
  std::vector<double> prices_;
  std::atomic<double>* progress_ = nullptr;
  size_t pivots_ = 0;
  size_t sample_width_ = 0;  // Zero if the next scan is a full one.
  std::uint32_t samples_ = 0;
};

}  // namespace pvcore::transport
