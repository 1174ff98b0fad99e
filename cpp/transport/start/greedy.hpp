#pragma once

#include "transport/simplex/primal.hpp"

namespace pvcore::transport {

// A first plan. Each way gives the links of a strongly feasible tree, in which takers that were not
// served hang from the root.
class Greedy {
 public:
  // Fills the primal's candidates in order, and then the cheapest routes at these prices. Routes
  // that reach their capacity join its full ones. If the prices are `sharp`, the first candidates
  // are likely to be those of the optimal tree.
  std::span<const Link> plan(const Amounts& amounts, Costs& costs, std::span<const double> prices,
                             bool sharp, Primal& primal, const Job& job);

  // For points on a line with equal totals, where shipping from left to right is optimal.
  std::span<const Link> in_order(const Amounts& amounts, const Source& points);

 private:
  void begin(const Amounts& amounts);
  bool fill(Route route, Units room = kUnlimited);
  void fill_from_scans(const Amounts& amounts, Costs& costs, std::span<const double> prices,
                       Primal& primal, const Job& job);
  void fill_from_matrix(const Costs& costs, std::span<const double> prices, const Job& job);
  void fill_from_leaves(std::span<const Candidate> candidates);
  void list_open();
  std::span<const Link> finish();
  bool open(Node node) const { return left_[node] >= 0; }

  Network network_;
  std::vector<Units> left_;  // Negative once a node has its link.
  std::vector<Link> links_;
  std::vector<Node> open_rows_;
  std::vector<Node> open_columns_;
  std::vector<double> open_prices_;
  std::vector<Offer> offers_;

  // A node of a forest. The last of its neighbours that is left is the exclusive-or of them all.
  struct Member {
    Node set;
    Node degree;
    Node neighbours;
  };
  std::vector<Member> forest_;
};

}  // namespace pvcore::transport
