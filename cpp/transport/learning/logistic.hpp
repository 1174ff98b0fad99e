#pragma once

#include "base/job.hpp"
#include "transport/learning/decisions.hpp"

namespace pvcore::learning {

// The logistic loss on the cycles that each cell closes in a decision's tree. An empty cell's cycle
// should not gain; that of a used cell outside the tree should neither gain nor lose. Where a plan
// falls into separate trees, as an assignment does, the price gaps between them are unknown, and
// are further variables after the parameters.
class LogisticLoss {
 public:
  LogisticLoss(const Job& job, const Decisions& decisions, std::span<const double> weights);

  size_t variables() const { return variables_; }

  double evaluate(const Job& job, std::span<const double> at, std::span<double> slopes) const;

  // Moves `parameters` to the minimum of the loss plus ridge / 2 times their squares.
  void fit(const Job& job, double ridge, std::span<double> parameters) const;

 private:
  // Nodes are the rows, then the columns. Parents come before their children.
  struct Link {
    std::int32_t node;
    std::int32_t parent;  // -1 at a root
    size_t index;         // the cell that joins them, or a root's variable; 0 if it has none
  };

  struct Forest {
    size_t decision;
    double weight;
    std::vector<Link> links;
    std::vector<Flow> closing;  // used cells outside the trees
  };

  struct Workspace;

  Forest forest_of(size_t decision, double weight);
  double add_decision(const Forest& forest, std::span<const double> at, Workspace& work,
                      std::span<double> slopes) const;

  Decisions decisions_;
  size_t stride_;
  size_t variables_;
  std::vector<Forest> forests_;
};

}  // namespace pvcore::learning
