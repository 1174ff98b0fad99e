#pragma once

// Splits of large nodes, from sums over ranges of each input's ranks.

#include "forest/growing.hpp"

namespace pvcore::forest {

using Rank = std::uint16_t;

// Each input's values as their ranks, in at most 65,536 steps. Equal values share a rank.
class Ranks {
 public:
  Ranks(const Job& job, Matrix<const double> inputs);

  const Rank* column(size_t input) const { return &ranks_[input * rows_]; }
  // A value is above this exactly if its rank is above `rank`.
  double threshold(size_t input, Rank rank) const { return thresholds_[input * steps_ + rank]; }

 private:
  size_t rows_;
  size_t steps_;
  std::vector<Rank> ranks_;
  std::vector<double> thresholds_;
};

// Tries evenly spaced ranks within the node's own range, from a random start.
class HistogramSplitter {
 public:
  // A node with several times `enough_rows` is judged on an even sample of about that many. Sums
  // are taken in single precision, with the targets divided by `unit`.
  HistogramSplitter(const Ranks& ranks, size_t min_leaf, size_t most_bins, size_t enough_rows,
                    double unit)
      : ranks_(ranks),
        min_leaf_(min_leaf),
        most_bins_(most_bins),
        enough_rows_(enough_rows),
        unit_(unit) {}

  template <class TotalsOf>
  void start(std::span<const Index> bag, TotalsOf totals_of) {
    make_room(bag);
    const double per_unit = 1 / unit_;
    for (Mass* mass = masses_.data(); const Index row : bag) {
      const Totals totals = totals_of(row);
      *mass++ = {float(totals.weight), float(totals.moment * per_unit), float(totals.copies), 0};
    }
  }

  std::span<const Index> rows(const Node& node) const { return {&rows_[node.begin], node.size()}; }
  Totals enter(const Node& node) const;
  bool improve(const Node& node, Index input, Random& random, Split& best);
  size_t divide(const Node& node, const Split& split);
  // The highest rank that goes left in the best split so far.
  Rank best_rank() const { return best_rank_; }

 private:
  // Four floats, so that one instruction adds a row to a bin.
  struct alignas(16) Mass {
    float weight, moment, copies, unused;
  };

  size_t stride_of(const Node& node) const {
    return std::max<size_t>(node.size() / enough_rows_, 1);
  }
  static Totals sum_of(std::span<const Mass> masses);
  void make_room(std::span<const Index> bag);

  const Ranks& ranks_;
  double min_leaf_;
  size_t most_bins_;
  size_t enough_rows_;
  double unit_;
  std::vector<Index> rows_, spare_rows_;
  std::vector<Mass> masses_, spare_masses_, bins_;
  std::vector<Rank> node_ranks_, best_ranks_;
  Rank best_rank_ = 0;
};

}  // namespace pvcore::forest
