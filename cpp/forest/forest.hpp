#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/arrays.hpp"
#include "base/job.hpp"

namespace pvcore::forest {

using Index = std::uint32_t;

// A leaf keeps this many of its targets, evenly spaced through its weighted distribution from a
// random start. All then weigh the same, and pooled over the trees they are an unbiased sample.
inline constexpr size_t kKept = 4;

inline constexpr size_t kMostLeaves = (1 << 30) - 1;
inline constexpr auto kTooManyLeaves = "the forest has over 2^30 leaves: raise min_samples_leaf";
inline constexpr auto kDamaged = "the forest's arrays are damaged";

// The columns of `links`. A row goes right if its input is above the split's threshold.
enum Link : size_t { kInput, kLeft, kRight, kLinks };

// A fitted forest in someone else's memory. Nodes are numbered across all trees, splits first and
// leaves after them, and a child's number is above its parent's.
struct Forest {
  std::span<const Index> roots;
  std::span<const double> thresholds;  // a value a split
  Matrix<const Index> links;           // a row a split
  std::span<const double> means;       // a value a leaf
  Matrix<const Index> kept;            // a row a leaf: positions in `targets`
  std::span<const double> targets;     // ascending
};

// Training rows, in ascending order of target.
struct Rows {
  Matrix<const double> inputs;
  std::span<const double> targets;
  std::span<const double> weights;
  std::span<const double> copies;   // how much a row counts towards `min_leaf`
  std::span<const double> chances;  // of being in a tree's bag
};

struct Settings {
  size_t trees;
  bool random_splits;
  size_t min_leaf;
  size_t inputs_tried;
  std::uint64_t seed;
};

// The arrays of a `Forest`, and how much squared error the splits on each input removed.
struct Grown {
  std::vector<Index> roots;
  std::vector<double> thresholds;
  std::vector<Index> links;
  std::vector<double> means;
  std::vector<Index> kept;
  std::vector<double> gains;
};

// Fills `in_bag`, trees × rows, with the rows that each tree grew on.
Grown grow(const Job& job, const Rows& rows, const Settings& settings, Matrix<bool> in_bag);

}  // namespace pvcore::forest
