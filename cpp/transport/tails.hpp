#pragma once

#include "transport/simplex/tree.hpp"

namespace pvcore::transport {

// Meets the amounts that are too small for whole units, such as the tails of a histogram.
//
// Mostly such a node ships to or from a large one, which takes up the difference unnoticed. Else
// the bulk of each flow is settled: adding what the units left out changes no flow of an optimal
// plan by more than its sum. The rest is a problem of its own, in far smaller units.
class Tails {
 public:
  void clear();

  // Takes an optimal tree. Returns whether it has changed the amounts, for another solve.
  bool settle(const Tree& tree, Amounts& amounts);

  // To be added to the last tree's flows. A route may come more than once, or lead to the root.
  struct Extra {
    Route route;
    double amount;
  };
  std::span<const Extra> extras() const { return extras_; }

 private:
  bool pass_to_neighbours(const Tree& tree, const Amounts& amounts);

  std::vector<Extra> extras_;
  std::vector<double> uncounted_;
  std::vector<double> rests_;
};

}  // namespace pvcore::transport
