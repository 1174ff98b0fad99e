#pragma once

#include "transport/even/entropy.hpp"
#include "transport/even/twins.hpp"
#include "transport/optimum.hpp"

namespace pvcore::transport {

// Turns an optimal vertex into the optimal plan of greatest entropy, with what is left over counted
// as one more row or column. Without limits, nodes that tie on the same routes share in proportion
// to their amounts, so they are merged first: a flat tariff comes down to one row and one column.
class Ties {
 public:
  void share(const Optimum& optimum, Solution& solution, const Job& job);

 private:
  double tolerance(const Optimum& optimum);
  void list_known(const Optimum& optimum, double bound);
  bool list_ties(const Optimum& optimum, double bound, const Job& job);
  void group_columns(const Optimum& optimum);
  void gather(const Optimum& optimum, Solution& solution);
  void write(const Optimum& optimum, Solution& solution) const;
  std::span<const Node> ties_of(Node row) const {
    return std::span(tied_).subspan(first_tied_[row], first_tied_[row + 1] - first_tied_[row]);
  }

  std::vector<Route> known_;    // Ties that a scan may miss, by row.
  std::vector<char> may_keep_;  // Whether a giver's route to the root ties.
  std::vector<Node> tied_;      // The columns on which each leading row ties.
  std::vector<size_t> first_tied_;
  std::vector<std::uint64_t> hashes_;  // Of the routes on which a node ties.
  std::vector<Node> leaders_;
  Likeness likeness_;
  std::vector<double> magnitudes_;
  std::vector<Edge> edges_;
  std::vector<size_t> first_edge_;
  Entropy entropy_;
};

}  // namespace pvcore::transport
