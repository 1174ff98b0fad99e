#pragma once

// What every kind of tree shares while it grows.

#include <algorithm>
#include <numeric>

#include "base/random.hpp"
#include "forest/forest.hpp"
#include "forest/kernels.hpp"

namespace pvcore::forest {

// While a tree grows its leaves are numbered apart from its splits, and marked with this bit.
inline constexpr Index kLeaf = Index{1} << 31;

// A splitter holds a tree's rows in lists, in which a node is one range.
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

// A split's gain as a fraction, so that a scan need not divide.
struct Gain {
  Gain(const Totals& node) : weight(node.weight), mean(node.moment / node.weight) {}

  double above(double left_weight, double left_moment) const {
    const double excess = left_moment - left_weight * mean;
    return excess * excess;
  }
  // The floor is for a side so light that its weight is lost in rounding.
  double below(double left_weight) const { return left_weight * (weight - left_weight) + floor; }

  double weight;
  double mean;
  double floor = 1e-12 * weight * weight;
};

inline double between(double low, double high) {
  const double middle = low / 2 + high / 2;
  return middle < high ? middle : low;
}

// A stable partition without a branch to mispredict. Returns how many items went left.
template <class Item, class GoesRight>
size_t partition(Item* items, size_t size, Item* spare, GoesRight goes_right) {
  size_t right = 0;
  for (size_t i = 0; i < size; ++i) {
    const Item item = items[i];
    items[i - right] = item;
    spare[right] = item;
    right += goes_right(i, item);
  }
  std::copy_n(spare, right, items + size - right);
  return size - right;
}

// A tree that is growing.
struct Sapling {
  Sapling(size_t input_count, Random random) : random(random), inputs(input_count) {
    grown.gains.resize(input_count);
    std::iota(inputs.begin(), inputs.end(), Index{0});
  }

  // Constant inputs do not count as tried, and the search goes on until some input can split.
  template <class Splitter>
  Split choose_split(Splitter& splitter, const Node& node, size_t inputs_tried) {
    Split best;
    size_t tried = 0;
    for (size_t i = 0; i < inputs.size() && (tried < inputs_tried || !best.found()); ++i) {
      std::swap(inputs[i], inputs[i + random.below(inputs.size() - i)]);
      tried += splitter.improve(node, inputs[i], random, best);
    }
    return best;
  }

  // Its children are linked later.
  Index add_split(const Node& node, const Split& split) {
    grown.links.insert(grown.links.end(), {split.input, 0, 0});
    grown.thresholds.push_back(split.threshold);
    grown.gains[split.input] += split.gain * node.totals.weight;
    return static_cast<Index>(grown.thresholds.size() - 1);
  }

  Grown grown;
  Random random;
  std::vector<Index> inputs;
};

// Numbers the nodes of several trees as those of one forest.
Grown join(std::vector<Grown> trees);

// Puts the places of some values in ascending order of value. Ties keep their order.
class Sorter {
 public:
  void sort(std::span<const double> values, Index* order);

 private:
  std::vector<std::uint64_t> items_, spare_;
};

}  // namespace pvcore::forest
