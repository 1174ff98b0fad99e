#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "forest/splitters.hpp"

namespace pvcore::forest {
namespace {

// While a tree grows its leaves are numbered apart from its splits, and marked with this bit.
constexpr Index kLeaf = Index{1} << 31;
constexpr size_t kRowsBetweenCheckpoints = 4096;

template <class Splitter>
class Grower {
 public:
  Grower(const Job& job, const Rows& rows, const Table& table, size_t inputs_tried)
      : job_(job), rows_(rows), splitter_(table), inputs_tried_(inputs_tried), table_(table) {}

  Grown grow(Random random, std::span<bool> in_bag) {
    Grown tree;
    tree.gains.resize(table_.inputs);
    inputs_.resize(table_.inputs);
    std::iota(inputs_.begin(), inputs_.end(), Index{0});
    const size_t bag_size = draw_bag(random, in_bag);
    splitter_.start(in_bag, bag_size);

    tree.roots = {add_node(tree, 0, bag_size, random)};
    while (!waiting_.empty()) {
      const auto [begin, end, link] = waiting_.back();
      waiting_.pop_back();
      const Index child = add_node(tree, begin, end, random);
      tree.links[link] = child;
    }
    return tree;
  }

 private:
  struct Child {
    size_t begin;
    size_t end;
    size_t link;
  };

  size_t draw_bag(Random& random, std::span<bool> in_bag) const {
    size_t size = 0;
    while (size == 0) {
      for (size_t row = 0; const double chance : rows_.chances) {
        size += in_bag[row++] = random.uniform() < chance;
      }
    }
    return size;
  }

  Index add_node(Grown& tree, size_t begin, size_t end, Random& random) {
    Node node{begin, end, {}};
    if (node.size() > kRowsBetweenCheckpoints) job_.checkpoint();
    node.totals = splitter_.enter(node);
    const Split split = choose_split(node, random);
    if (!split.found()) return add_leaf(tree, node, random);

    const size_t middle = begin + splitter_.divide(node, split);
    waiting_.push_back({middle, end, tree.links.size() + kRight});
    waiting_.push_back({begin, middle, tree.links.size() + kLeft});
    tree.links.insert(tree.links.end(), {split.input, 0, 0});
    tree.thresholds.push_back(split.threshold);
    tree.gains[split.input] += split.gain * node.totals.weight;
    return static_cast<Index>(tree.thresholds.size() - 1);
  }

  // Constant inputs do not count as tried, and the search goes on until some input can split.
  Split choose_split(const Node& node, Random& random) {
    Split best;
    const auto rows = splitter_.rows(node);
    const bool pure = rows_.targets[rows.front()] == rows_.targets[rows.back()];
    if (pure || node.totals.copies < 2 * table_.min_leaf) return best;
    const size_t enough = node.size() == 2 ? 0 : inputs_tried_;  // any split of two is as good
    size_t tried = 0;
    for (size_t i = 0; i < inputs_.size() && (tried < enough || !best.found()); ++i) {
      std::swap(inputs_[i], inputs_[i + random.below(inputs_.size() - i)]);
      tried += splitter_.improve(node, inputs_[i], random, best);
    }
    return best;
  }

  Index add_leaf(Grown& tree, const Node& node, Random& random) const {
    const auto rows = splitter_.rows(node);
    const double step = node.totals.weight / kKept, start = random.uniform() * step;
    size_t at = 0;
    double passed = rows_.weights[rows[0]];
    for (size_t k = 0; k < kKept; ++k) {
      while (passed <= start + k * step && at + 1 < rows.size())
        passed += rows_.weights[rows[++at]];
      tree.kept.push_back(rows[at]);
    }
    const double low = rows_.targets[rows.front()], high = rows_.targets[rows.back()];
    tree.means.push_back(std::clamp(node.totals.moment / node.totals.weight, low, high));
    return kLeaf | static_cast<Index>(tree.means.size() - 1);
  }

  const Job& job_;
  const Rows& rows_;
  Splitter splitter_;
  size_t inputs_tried_;
  const Table& table_;
  std::vector<Index> inputs_;
  std::vector<Child> waiting_;
};

template <class T>
void append(std::vector<T>& to, const std::vector<T>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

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

void check_rows(const Rows& rows) {
  const size_t size = rows.inputs.rows;
  require(rows.inputs.size() > 0 && size < kLeaf, "X must have from 1 to 2^31 rows, and a column");
  for (const auto column : {rows.targets, rows.weights, rows.copies, rows.chances}) {
    require(column.size() == size, "X, y and the weights must have the same length");
  }
  require(std::ranges::is_sorted(rows.targets), "y must be in ascending order");
  require(std::ranges::all_of(rows.copies, [](double n) { return n >= 0 && n == std::floor(n); }),
          "copies must be whole numbers");
  require(std::ranges::any_of(rows.chances, [](double chance) { return chance >= 0.5; }),
          "some row must have an even chance of being drawn");
}

template <class Splitter>
Grown grow_with(const Job& job, const Rows& rows, const Settings& settings, Matrix<bool> in_bag) {
  const Table table(job, rows, settings);
  std::vector<Grown> trees(settings.trees);
  parallel_workers(job, trees.size(), 30.0 * table.size * settings.inputs_tried, [&](Tasks& tasks) {
    Grower<Splitter> grower(job, rows, table, settings.inputs_tried);
    while (const auto tree = tasks.next()) {
      trees[*tree] = grower.grow(Random(settings.seed, *tree), in_bag.row(*tree));
    }
  });
  return join(std::move(trees));
}

}  // namespace

Grown grow(const Job& job, const Rows& rows, const Settings& settings, Matrix<bool> in_bag) {
  check_rows(rows);
  require(settings.trees > 0 && settings.min_leaf > 0, "a forest needs a tree, and a leaf a row");
  return settings.random_splits ? grow_with<RandomSplitter>(job, rows, settings, in_bag)
                                : grow_with<BestSplitter>(job, rows, settings, in_bag);
}

}  // namespace pvcore::forest
