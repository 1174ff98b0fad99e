#include "forest/routes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/errors.hpp"

namespace pvcore::forest {
namespace {

constexpr size_t kCellsToLink = 2;
constexpr size_t kCellsPerPair = 4;
// A leaf's threshold is this plus its number. No key is as high, and a leaf's link leads to itself.
constexpr Key kLeafMark = Key{kNoLeaf} << 32;

constexpr size_t kWalkers = 512;
constexpr size_t kAbreast = 8;  // enough to hide the wait for each load
constexpr int kStepsPerRound = 6;
static_assert(kWalkers % kAbreast == 0);

void check(const Forest& forest, size_t inputs) {
  const size_t splits = forest.thresholds.size(), nodes = splits + forest.means.size();
  require(!forest.roots.empty() && forest.links.rows == splits && forest.links.columns == kLinks &&
              forest.kept.rows == forest.means.size() && forest.kept.columns == kKept &&
              inputs > 0 && inputs < kNoLeaf,
          kDamaged);
  require(splits + forest.roots.size() <= kMostLeaves, kTooManyLeaves);
  for (const Index root : forest.roots) require(root < nodes, kDamaged);
  for (size_t split = 0; split < splits; ++split) {
    const auto link = forest.links.row(split);
    require(link[kInput] < inputs, kDamaged);
    for (const Index child : link.subspan(kLeft)) require(split < child && child < nodes, kDamaged);
  }
  for (const Index position : std::span(forest.kept.data, forest.kept.size())) {
    require(position < forest.targets.size(), kDamaged);
  }
  for (const auto values : {forest.thresholds, forest.means, forest.targets}) {
    require(std::ranges::all_of(values, [](double x) { return std::isfinite(x); }), kDamaged);
  }
  require(std::ranges::is_sorted(forest.targets), kDamaged);
}

}  // namespace

Routes::Routes(const Forest& forest, size_t inputs)
    : inputs_(inputs), first_root_(forest.thresholds.size() * kCellsPerPair) {
  check(forest, inputs);
  const size_t splits = forest.thresholds.size();
  cells_.resize(first_root_ + forest.roots.size() * kCellsPerPair);
  const auto place = [&](Index node, size_t cell) {
    const bool leaf = node >= splits;
    cells_[cell].threshold = leaf ? kLeafMark + (node - splits) : key_of(forest.thresholds[node]);
    cells_[cell + kCellsToLink].link = {leaf ? 0 : forest.links(node, kInput),
                                        static_cast<Index>(leaf ? cell : node * kCellsPerPair)};
  };
  for (size_t split = 0; split < splits; ++split) {
    place(forest.links(split, kLeft), split * kCellsPerPair);
    place(forest.links(split, kRight), split * kCellsPerPair + 1);
  }
  for (size_t cell = first_root_; const Index root : forest.roots) {
    place(root, std::exchange(cell, cell + kCellsPerPair));
  }
}

void Routes::find_leaves(Matrix<const Key> rows, size_t first_tree, Matrix<Index> leaves,
                         Matrix<const bool> in_bag, size_t first_row) const {
  Walker walkers[kWalkers + kAbreast];
  size_t waiting = 0;
  if (in_bag.size()) std::fill_n(leaves.data, leaves.size(), kNoLeaf);
  for (size_t tree = 0; tree < leaves.rows; ++tree) {
    const auto root = static_cast<Index>(first_root_ + (first_tree + tree) * kCellsPerPair);
    const bool* skipped = in_bag.size() ? &in_bag(first_tree + tree, first_row) : nullptr;
    for (size_t row = 0; row < rows.rows; ++row) {
      walkers[waiting] = {&rows(row, 0), static_cast<Index>(tree * rows.rows + row), root};
      waiting += !skipped || !skipped[row];
      if (waiting == kWalkers) walk(walkers, std::exchange(waiting, 0), leaves.data);
    }
  }
  walk(walkers, waiting, leaves.data);
}

// Each round takes every walker a few levels down, and drops those that have reached a leaf.
void Routes::walk(Walker* walkers, size_t count, Index* leaves) const {
  const Cell *const cells = cells_.data(), *const links = cells + kCellsToLink;
  while (count > 0) {
    std::fill_n(walkers + count, kAbreast, walkers[count - 1]);
    size_t kept = 0;
    for (size_t first = 0; first < count; first += kAbreast) {
      const Walker* const group = walkers + first;
      size_t at[kAbreast];
      for (size_t i = 0; i < kAbreast; ++i) at[i] = group[i].cell;
      for (int step = 0; step < kStepsPerRound; ++step) {
        for (size_t i = 0; i < kAbreast; ++i) {
          const bool right = cells[at[i]].threshold < group[i].row[links[at[i]].link.input];
          at[i] = size_t{links[at[i]].link.left} + right;
        }
      }
      for (size_t i = 0; i < kAbreast; ++i) {
        const Walker walker{group[i].row, group[i].slot, static_cast<Index>(at[i])};
        const Key threshold = cells[at[i]].threshold;
        leaves[walker.slot] = static_cast<Index>(threshold);
        walkers[kept] = walker;
        kept += threshold < kLeafMark;
      }
    }
    count = kept;
  }
}

}  // namespace pvcore::forest
