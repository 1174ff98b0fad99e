#pragma once

// The two ways to split a node. Both hold a tree's rows in lists, in which a node is one range.

#include "base/random.hpp"
#include "forest/forest.hpp"
#include "forest/kernels.hpp"

namespace pvcore::forest {

// The training rows as the splitters read them; shared by all trees.
struct Table {
  Table(const Job& job, const Rows& rows, const Settings& settings);

  struct Mass {
    double weight;
    double moment;
  };

  const double* column(size_t input) const { return columns.data() + input * size; }

  size_t size;
  size_t inputs;
  double min_leaf;
  std::span<const double> copies;
  std::vector<Mass> masses;
  std::vector<double> columns;
  std::vector<Index> sorted;  // for best splits: the rows in order of each input
};

struct Node {
  size_t begin;
  size_t end;
  Totals totals;

  size_t size() const { return end - begin; }
};

struct Split {
  Index input = 0;
  double threshold = 0;
  double gain = -1;  // the fall in squared error, over the node's weight

  bool found() const { return gain >= 0; }
};

// Tries every threshold. Rows stay sorted by each input as they are split, so no node sorts.
class BestSplitter {
 public:
  explicit BestSplitter(const Table& table);

  void start(std::span<const bool> in_bag, size_t bag_size);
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
  explicit RandomSplitter(const Table& table);

  void start(std::span<const bool> in_bag, size_t bag_size);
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
