#pragma once

#include <span>
#include <vector>

#include "transport/network.hpp"
#include "transport/simplex/tree_kernels.hpp"

namespace pvcore::transport {

// When a tour of the tree reaches each node, and each node's price.
//
// The tour goes down and up each route once. A subtree is then one stretch of it, and hanging that
// by another of its nodes only rotates the stretch: so a pivot is one vector pass, with no list to
// follow. In a small tree the pass covers the nodes.
//
// In a large tree it covers pieces of the tour as that was last laid out. A pivot cuts a few pieces
// in two, and moves the arrival and the price of whole pieces. Once there are too many the tour is
// laid out again, so that a pivot takes time in the square root of the number of nodes.
class Tour {
 public:
  // Follow this with `place` for each node in the tree, and then `lay_out`. `stays` holds twice the
  // size of each node's subtree.
  void reset(size_t nodes);
  void place(Node node, std::int32_t arrival);
  void lay_out(std::span<const std::int32_t> stays);

  bool in_pieces() const { return !marks_.empty(); }

  // Whether it must be laid out again before the next move.
  bool worn() const { return pieces_.size() + kMostCutsInMove > most_pieces_ && in_pieces(); }

  std::int32_t arrival(Node node) const {
    return in_pieces() ? time_of(marks_[node].down, marks_[node].piece) : arrivals_[node];
  }
  Units price(Node node) const {
    return in_pieces() ? prices_[marks_[node].piece] + marks_[node].price : prices_[node];
  }
  void set_price(Node node, Units price);

  // Hangs the subtree of the stem's last node from `parent`, by the stem's first node, and adds
  // `change` to its prices. `stays` are those before the move.
  void move(std::span<const Node> stem, Node parent, Units change,
            std::span<const std::int32_t> stays);

  // By node, and padded for the kernels. Only if not in pieces.
  const std::int32_t* arrivals() const { return arrivals_.data(); }
  const Units* prices() const { return prices_.data(); }
  const TreeKernels& kernels() const { return kernels_; }

 private:
  static constexpr size_t kMostCutsInMove = 6;

  // A step is a time of the tour as it was laid out.
  struct Mark {
    Units price;  // Above its piece's.
    std::int32_t piece;
    std::int32_t down;  // The step into the node.
  };
  struct Piece {
    std::int32_t first;
    std::int32_t end;
  };

  std::int32_t time_of(std::int32_t step, std::int32_t piece) const {
    return arrivals_[piece] + (step - pieces_[piece].first);
  }
  void cut_before(std::int32_t step);
  void reassign_steps(std::span<const Node> stem);

  TreeKernels kernels_{};
  size_t nodes_ = 0;
  Buffer<std::int32_t> arrivals_;  // By node or by piece, as are the prices.
  Buffer<Units> prices_;

  std::vector<Mark> marks_;  // With a spare one at the end, which owns the steps up.
  std::vector<std::int32_t> ups_;
  std::vector<Node> owners_;  // By step, as is the next.
  std::vector<std::int32_t> piece_of_;
  std::vector<Piece> pieces_;
  size_t most_pieces_ = 0;
};

}  // namespace pvcore::transport
