#include "forest/growing.hpp"

#include <array>
#include <bit>

#include "base/errors.hpp"
#include "forest/routes.hpp"

namespace pvcore::forest {
namespace {

constexpr int kSortedBytes = 3;

template <class T>
void append(std::vector<T>& to, const std::vector<T>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

}  // namespace

Grown join(std::vector<Grown> trees) {
  size_t splits = 0;
  for (const Grown& tree : trees) splits += tree.thresholds.size();
  const size_t leaves = splits + trees.size();
  require(leaves <= kMostLeaves, kTooManyLeaves);

  Grown forest;
  forest.thresholds.reserve(splits);
  forest.links.reserve(splits * kLinks);
  forest.means.reserve(leaves);
  forest.kept.reserve(leaves * kKept);
  forest.gains.resize(trees[0].gains.size());
  for (Grown& tree : trees) {
    const size_t first_split = forest.thresholds.size(), first_leaf = splits + forest.means.size();
    const auto renumber = [&](Index node) {
      return static_cast<Index>((node & ~kLeaf) + (node & kLeaf ? first_leaf : first_split));
    };
    forest.roots.push_back(renumber(tree.roots[0]));
    for (size_t i = 0; i < tree.links.size(); i += kLinks) {
      for (const Link side : {kLeft, kRight}) tree.links[i + side] = renumber(tree.links[i + side]);
    }
    append(forest.thresholds, tree.thresholds);
    append(forest.links, tree.links);
    append(forest.means, tree.means);
    append(forest.kept, tree.kept);
    for (size_t i = 0; i < tree.gains.size(); ++i) forest.gains[i] += tree.gains[i];
    tree = {};
  }
  return forest;
}

// A radix sort on the leading bytes of each key, which leaves few values to be compared.
void Sorter::sort(std::span<const double> values, Index* order) {
  items_.resize(values.size());
  spare_.resize(values.size());
  std::ranges::transform(values, items_.begin(), [](double value) { return key_of(value); });
  const auto [least, most] = std::ranges::minmax(items_);
  const int shift = std::max(0, static_cast<int>(std::bit_width(most - least)) - 8 * kSortedBytes);
  const auto digit = [](std::uint64_t item, int byte) { return item >> (32 + 8 * byte) & 255; };

  std::array<std::array<Index, 256>, kSortedBytes> starts{};
  for (size_t place = 0; auto& item : items_) {
    item = (item - least) >> shift << 32 | place++;
    for (int byte = 0; byte < kSortedBytes; ++byte) ++starts[byte][digit(item, byte)];
  }
  for (int byte = 0; byte < kSortedBytes; ++byte) {
    std::exclusive_scan(starts[byte].begin(), starts[byte].end(), starts[byte].begin(), Index{0});
    for (const auto item : items_) spare_[starts[byte][digit(item, byte)]++] = item;
    items_.swap(spare_);
  }

  const auto before = [&](Index a, Index b) {
    return std::pair(values[a], a) < std::pair(values[b], b);
  };
  for (size_t first = 0, i = 0; i < values.size(); ++i) {
    order[i] = static_cast<Index>(items_[i]);
    if (i + 1 < values.size() && items_[i + 1] >> 32 == items_[i] >> 32) continue;
    if (i > first && !std::is_sorted(order + first, order + i + 1, before)) {
      std::sort(order + first, order + i + 1, before);
    }
    first = i + 1;
  }
}

}  // namespace pvcore::forest
