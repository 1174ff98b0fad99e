#pragma once

// The two ways to split a node whose rows are in the cache.

#include "forest/growing.hpp"

namespace pvcore::forest {

// Some of the training rows, as the splitters read them.
struct Table {
  Table(const Rows& rows, const Settings& settings)
      : inputs(rows.inputs.columns),
        min_leaf(static_cast<double>(settings.min_leaf)),
        presorted(!settings.random_splits) {}

  // Replaces the table's rows by those at some ascending places.
  void gather(const Job& job, const Rows& rows, std::span<const Index> places);

  struct Mass {
    double weight;
    double moment;
  };

  const double* column(size_t input) const { return columns.data() + input * size; }

  size_t size = 0;
  size_t inputs;
  double min_leaf;
  bool presorted;
  std::vector<Index> origins;  // each row's place among the training rows
  std::vector<double> targets;
  std::vector<double> copies;
  std::vector<Mass> masses;
  std::vector<double> columns;
  std::vector<Index> sorted;  // if presorted: the rows in order of each input
};

// Tries every threshold. Rows stay sorted by each input as they are split, so no node sorts.
class BestSplitter {
 public:
  explicit BestSplitter(const Table& table) : table_(table) {}

  void start(std::span<const Index> bag);
  // In ascending order.
  std::span<const Index> rows(const Node& node) const { return {&rows_[node.begin], node.size()}; }
  Totals enter(const Node& node);
  // Replaces `best` if this input splits better. Returns whether it counts as tried.
  bool improve(const Node& node, Index input, Random& random, Split& best) const;
  // Returns the size of the left child.
  size_t divide(const Node& node, const Split& split);

 private:
  const Table& table_;
  size_t stride_ = 0;
  std::vector<Index> rows_, sorted_, spare_;
  std::vector<std::uint8_t> goes_right_;
};

// Tries one threshold an input, drawn evenly from the node's range.
class RandomSplitter {
 public:
  explicit RandomSplitter(const Table& table) : table_(table) {}

  void start(std::span<const Index> bag);
  std::span<const Index> rows(const Node& node) const { return {&rows_[node.begin], node.size()}; }
  Totals enter(const Node& node);
  bool improve(const Node& node, Index input, Random& random, Split& best);
  size_t divide(const Node& node, const Split& split);

 private:
  const Table& table_;
  Kernels kernels_ = simd::kernels<Kernels>();
  std::vector<Index> rows_, spare_, node_rows_;
  Buffer<double> values_, best_values_, weights_, moments_, copies_;
};

}  // namespace pvcore::forest
