#pragma once

#include <bit>
#include <limits>

#include "forest/forest.hpp"

namespace pvcore::forest {

inline constexpr Index kNoLeaf = std::numeric_limits<Index>::max();

// A whole number that orders as the value does, and is quicker to compare.
using Key = std::uint64_t;
inline Key key_of(double finite_value) {
  const auto bits = std::bit_cast<std::int64_t>(finite_value + 0.0);  // -0 becomes 0
  return static_cast<Key>(bits ^ (bits >> 63 | std::numeric_limits<std::int64_t>::min()));
}

// A forest's splits, checked once and laid out so that a step down a tree takes no branch.
class Routes {
 public:
  Routes(const Forest& forest, size_t inputs);

  size_t inputs() const { return inputs_; }

  // For some trees from `first_tree` on, writes the leaf that each row reaches: trees × rows. A row
  // gets kNoLeaf where `in_bag(tree, first_row + row)` is set.
  void find_leaves(Matrix<const Key> rows, size_t first_tree, Matrix<Index> leaves,
                   Matrix<const bool> in_bag, size_t first_row) const;

 private:
  struct Walker {
    const Key* row;
    Index slot;  // in the leaves
    Index cell;
  };

  // A node takes two cells, kCellsToLink apart: its threshold, and where to go from it. The two
  // children of a split interleave, so that they share a cache line and lie one cell apart.
  union Cell {
    Key threshold;
    struct {
      Index input;
      Index left;
    } link;
  };

  void walk(Walker* walkers, size_t count, Index* leaves) const;

  size_t inputs_;
  size_t first_root_;
  Buffer<Cell> cells_;
};

}  // namespace pvcore::forest
