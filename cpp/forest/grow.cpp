// A tree on a long table grows in two stages. Its large nodes are split where the rows lie. Once a
// node is small its rows are copied together, and its whole branch then grows within the cache.

#include <cmath>

#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "forest/histogram.hpp"
#include "forest/splitters.hpp"

namespace pvcore::forest {
namespace {

constexpr size_t kRowsBetweenCheckpoints = 4096;
// Set on tables of 10 inputs, with 1 MB of cache a core.
constexpr size_t kBranchRows = 4096;
constexpr size_t kLongTable = 8192;
constexpr size_t kLongTableAtRandom = 40'000;
constexpr size_t kTrunkBins = 1024;
constexpr size_t kTrunkSample = 2048;  // rows; more would be fetched from afar for no better split
constexpr size_t kSampledLeaves = 64;  // so that `min_leaf` bars few thresholds in a sample

// Splits a splitter's `size` rows as `choose(node)` says. Where that finds no split, `end(node)`
// grows the rest and returns its number.
template <class Splitter, class Choose, class End>
Index grow_nodes(const Job& job, Sapling& tree, Splitter& splitter, size_t size, Choose choose,
                 End end) {
  struct Child {
    Node node;
    size_t link;
  };
  std::vector<Child> waiting;
  const auto add_node = [&](Node node) {
    if (node.size() > kRowsBetweenCheckpoints) job.checkpoint();
    node.totals = splitter.enter(node);
    const Split split = choose(node);
    if (!split.found()) return end(node);
    const size_t middle = node.begin + splitter.divide(node, split);
    waiting.push_back({{middle, node.end, {}}, tree.grown.links.size() + kRight});
    waiting.push_back({{node.begin, middle, {}}, tree.grown.links.size() + kLeft});
    return tree.add_split(node, split);
  };
  const Index root = add_node({0, size, {}});
  while (!waiting.empty()) {
    const auto [node, link] = waiting.back();
    waiting.pop_back();
    const Index child = add_node(node);
    tree.grown.links[link] = child;
  }
  return root;
}

Index add_leaf(Sapling& tree, const Table& table, std::span<const Index> rows,
               const Totals& totals) {
  const double step = totals.weight / kKept, start = tree.random.uniform() * step;
  size_t at = 0;
  double passed = table.masses[rows[0]].weight;
  for (size_t k = 0; k < kKept; ++k) {
    while (passed <= start + k * step && at + 1 < rows.size())
      passed += table.masses[rows[++at]].weight;
    tree.grown.kept.push_back(table.origins[rows[at]]);
  }
  const double low = table.targets[rows.front()], high = table.targets[rows.back()];
  tree.grown.means.push_back(std::clamp(totals.moment / totals.weight, low, high));
  return kLeaf | static_cast<Index>(tree.grown.means.size() - 1);
}

// Grows some rows of a table all the way to leaves.
template <class Splitter>
Index grow_branch(const Job& job, Sapling& tree, const Table& table, Splitter& splitter,
                  std::span<const Index> bag, size_t inputs_tried) {
  splitter.start(bag);
  const auto choose = [&](const Node& node) {
    const auto rows = splitter.rows(node);
    const bool pure = table.targets[rows.front()] == table.targets[rows.back()];
    if (pure || node.totals.copies < 2 * table.min_leaf) return Split();
    // Any split of two rows is as good as another.
    return tree.choose_split(splitter, node, node.size() == 2 ? 0 : inputs_tried);
  };
  return grow_nodes(job, tree, splitter, bag.size(), choose, [&](const Node& node) {
    return add_leaf(tree, table, splitter.rows(node), node.totals);
  });
}

// Grows the trunk with one splitter, and each branch on a table of its own.
template <class Splitter>
class LongGrower {
 public:
  LongGrower(const Job& job, const Rows& rows, const Settings& settings)
      : job_(job), rows_(rows), settings_(settings), table_(rows, settings), splitter_(table_) {}

  template <class Trunk>
  Index grow(Sapling& tree, Trunk& trunk, size_t size) {
    const auto choose = [&](const Node& node) {
      const auto rows = trunk.rows(node);
      const bool pure = rows_.targets[rows.front()] == rows_.targets[rows.back()];
      if (pure || node.size() <= kBranchRows) return Split();
      return tree.choose_split(trunk, node, settings_.inputs_tried);
    };
    return grow_nodes(job_, tree, trunk, size, choose, [&](const Node& node) {
      table_.gather(job_.serial(), rows_, trunk.rows(node));
      every_row_.resize(node.size());
      std::iota(every_row_.begin(), every_row_.end(), Index{0});
      return grow_branch(job_, tree, table_, splitter_, every_row_, settings_.inputs_tried);
    });
  }

 private:
  const Job& job_;
  const Rows& rows_;
  const Settings& settings_;
  Table table_;
  Splitter splitter_;
  std::vector<Index> every_row_;
};

void draw_bag(const Rows& rows, Random& random, std::span<bool> in_bag, std::vector<Index>& bag) {
  bag.resize(in_bag.size());
  size_t size = 0;
  while (size == 0) {
    for (Index row = 0; const double chance : rows.chances) {
      bag[size] = row;
      size += in_bag[row++] = random.uniform() < chance;
    }
  }
  bag.resize(size);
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

// `worker(each_tree)` sets up a thread's memory, and hands `each_tree` a way to grow a bag of rows.
template <class Worker>
Grown grow_trees(const Job& job, const Rows& rows, const Settings& settings, Matrix<bool> in_bag,
                 Worker worker) {
  std::vector<Grown> trees(settings.trees);
  const double nanoseconds = 30.0 * rows.inputs.rows * settings.inputs_tried;
  parallel_workers(job, trees.size(), nanoseconds, [&](Tasks& tasks) {
    worker([&](auto grow_bag) {
      std::vector<Index> bag;
      while (const auto number = tasks.next()) {
        Sapling tree(rows.inputs.columns, Random(settings.seed, *number));
        draw_bag(rows, tree.random, in_bag.row(*number), bag);
        tree.grown.roots = {grow_bag(tree, std::span<const Index>(bag))};
        trees[*number] = std::move(tree.grown);
      }
    });
  });
  return join(std::move(trees));
}

Table whole_table(const Job& job, const Rows& rows, const Settings& settings) {
  std::vector<Index> every_row(rows.inputs.rows);
  std::iota(every_row.begin(), every_row.end(), Index{0});
  Table table(rows, settings);
  table.gather(job, rows, every_row);
  return table;
}

template <class Splitter>
Grown grow_short(const Job& job, const Rows& rows, const Settings& settings, Matrix<bool> in_bag) {
  const Table table = whole_table(job, rows, settings);
  return grow_trees(job, rows, settings, in_bag, [&](auto each_tree) {
    Splitter splitter(table);
    each_tree([&](Sapling& tree, std::span<const Index> bag) {
      return grow_branch(job, tree, table, splitter, bag, settings.inputs_tried);
    });
  });
}

Grown grow_long_at_random(const Job& job, const Rows& rows, const Settings& settings,
                          Matrix<bool> in_bag) {
  const Table table = whole_table(job, rows, settings);
  return grow_trees(job, rows, settings, in_bag, [&](auto each_tree) {
    RandomSplitter trunk(table);
    LongGrower<RandomSplitter> grower(job, rows, settings);
    each_tree([&](Sapling& tree, std::span<const Index> bag) {
      trunk.start(bag);
      return grower.grow(tree, trunk, bag.size());
    });
  });
}

Grown grow_long(const Job& job, const Rows& rows, const Settings& settings, Matrix<bool> in_bag) {
  const Ranks ranks(job, rows.inputs);
  // Single precision holds targets that are measured from their median, in units of their range.
  const double median = rows.targets[rows.targets.size() / 2];
  const double unit = std::max(rows.targets.back() / 2 - rows.targets.front() / 2, 1e-150);
  const size_t enough = std::max(kTrunkSample, kSampledLeaves * settings.min_leaf);
  return grow_trees(job, rows, settings, in_bag, [&](auto each_tree) {
    HistogramSplitter trunk(ranks, settings.min_leaf, kTrunkBins, enough, unit);
    LongGrower<BestSplitter> grower(job, rows, settings);
    each_tree([&](Sapling& tree, std::span<const Index> bag) {
      trunk.start(bag, [&](Index row) {
        const double weight = rows.weights[row];
        return Totals{weight, weight * (rows.targets[row] - median), rows.copies[row]};
      });
      return grower.grow(tree, trunk, bag.size());
    });
  });
}

}  // namespace

Grown grow(const Job& job, const Rows& rows, const Settings& settings, Matrix<bool> in_bag) {
  check_rows(rows);
  require(settings.trees > 0 && settings.min_leaf > 0, "a forest needs a tree, and a leaf a row");
  if (settings.random_splits) {
    const bool cached = rows.inputs.rows <= kLongTableAtRandom;
    return (cached ? grow_short<RandomSplitter> : grow_long_at_random)(job, rows, settings, in_bag);
  }
  const bool cached = rows.inputs.rows <= kLongTable;
  return (cached ? grow_short<BestSplitter> : grow_long)(job, rows, settings, in_bag);
}

}  // namespace pvcore::forest
