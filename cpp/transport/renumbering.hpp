#pragma once

#include "transport/problem.hpp"

namespace pvcore::transport {

// Numbers a large problem's points so that neighbours lie together in memory, as the simplex goes
// from neighbour to neighbour.
class Renumbering {
 public:
  static bool pays(const Problem& problem);

  // The result views this object's memory.
  Problem apply(const Problem& problem);
  void undo(Solution& solution) const;

 private:
  Node rows_ = 0;
  std::vector<Node> originals_;  // Of the rows, then of the columns, each counted from zero.
  std::vector<double> coordinates_;
  std::vector<double> amounts_;
};

}  // namespace pvcore::transport
