#include "forest/boost.hpp"

#include <cmath>
#include <limits>

#include "base/errors.hpp"
#include "forest/histogram.hpp"

namespace pvcore::forest {
namespace {

constexpr size_t kBins = 256;
constexpr size_t kDeepest = 16;
constexpr double kPriorWeight = 1;  // of an error of 0 in every leaf
constexpr double kProgress = 1e-4;  // a smaller share of the held-out loss does not renew patience

class Booster {
 public:
  Booster(const Job& job, const BoostingRows& rows, const Boosting& settings)
      : job_(job),
        rows_(rows),
        ranks_(job, rows.inputs),
        settings_(settings),
        weights_(rows.weights),
        errors_(rows.targets.begin(), rows.targets.end()),
        random_(settings.seed) {}

  Grown run() {
    double weight = 0, moment = 0, largest = 1e-150;
    for (Index row = 0; row < rows_.training; ++row) {
      weight += weights_[row];
      moment += weights_[row] * errors_[row];
    }
    const double mean = moment / weight;
    for (double& error : errors_) largest = std::max(largest, std::abs(error -= mean));
    HistogramSplitter splitter(ranks_, settings_.min_leaf, kBins, errors_.size(), largest);

    std::vector<Grown> trees;
    double least = std::numeric_limits<double>::infinity(), milestone = least;
    const bool unchecked = rows_.training == errors_.size();
    size_t best = 0, progressed = 0;
    while (trees.size() < settings_.most_trees && trees.size() <= progressed + settings_.patience) {
      job_.checkpoint();
      trees.push_back(grow_tree(splitter));
      subtract_tree();
      double loss = 0;
      for (size_t row = rows_.training; row < errors_.size(); ++row) {
        loss += weights_[row] * errors_[row] * errors_[row];
      }
      if (unchecked || loss < least || best == 0) least = loss, best = trees.size();
      if (unchecked || loss < (1 - kProgress) * milestone) {
        milestone = loss, progressed = trees.size();
      }
    }
    trees.resize(best);
    Grown forest = join(std::move(trees));
    for (double& value : forest.means) value = mean + value * best;
    forest.kept.resize(forest.means.size() * kKept);
    return forest;
  }

 private:
  // The newest tree, by rank. A node's children lie side by side, and a leaf leads to itself.
  struct Step {
    const Rank* column;
    Index left;
    Rank cut;
    double value;
  };

  Grown grow_tree(HistogramSplitter& splitter) {
    bag_.resize(rows_.training);
    size_t size = 0;
    for (Index row = 0; row < rows_.training; ++row) {
      bag_[size] = row;
      size += random_.uniform() < settings_.bag_share;
    }
    bag_.resize(std::max<size_t>(size, 1));
    double squares = 0;
    splitter.start(bag_, [&](Index row) {
      const double moment = weights_[row] * errors_[row];
      squares += moment * errors_[row];
      return Totals{weights_[row], moment, 1};
    });
    least_gain_ = settings_.least_gain * squares / bag_.size();
    steps_.resize(1);
    depth_ = 0;
    Sapling tree(rows_.inputs.columns, Random(random_.bits()));
    tree.grown.roots = {add_node(tree, splitter, {0, bag_.size(), {}}, 0, 0)};
    return std::move(tree.grown);
  }

  Index add_node(Sapling& tree, HistogramSplitter& splitter, Node node, Index step, size_t depth) {
    node.totals = splitter.enter(node);
    depth_ = std::max(depth_, depth);
    const bool may_split = depth < settings_.depth && node.size() >= 2 * settings_.min_leaf;
    const Split split =
        may_split ? tree.choose_split(splitter, node, settings_.inputs_tried) : Split();
    if (!split.found() || (depth > 0 && split.gain * node.totals.weight < least_gain_)) {
      const double value =
          settings_.rate * node.totals.moment / (node.totals.weight + kPriorWeight);
      steps_[step] = {ranks_.column(0), step, std::numeric_limits<Rank>::max(), value};
      tree.grown.means.push_back(value);
      return kLeaf | static_cast<Index>(tree.grown.means.size() - 1);
    }
    const auto left_step = static_cast<Index>(steps_.size());
    steps_[step] = {ranks_.column(split.input), left_step, splitter.best_rank(), 0};
    steps_.resize(left_step + 2);
    const size_t middle = node.begin + splitter.divide(node, split);
    const Index number = tree.add_split(node, split);
    const Index left = add_node(tree, splitter, {node.begin, middle, {}}, left_step, depth + 1);
    const Index right = add_node(tree, splitter, {middle, node.end, {}}, left_step + 1, depth + 1);
    tree.grown.links[number * kLinks + kLeft] = left;
    tree.grown.links[number * kLinks + kRight] = right;
    return number;
  }

  // A block of rows goes down a level at a time, so that no row waits for its own last step.
  void subtract_tree() {
    constexpr size_t kBlock = 256;
    const Step* const steps = steps_.data();
    for (size_t first = 0; first < errors_.size(); first += kBlock) {
      const size_t count = std::min(kBlock, errors_.size() - first);
      Index at[kBlock] = {};
      for (size_t level = 0; level < depth_; ++level) {
        for (size_t i = 0; i < count; ++i) {
          const Step& step = steps[at[i]];
          at[i] = step.left + (step.column[first + i] > step.cut);
        }
      }
      for (size_t i = 0; i < count; ++i) errors_[first + i] -= steps[at[i]].value;
    }
  }

  const Job& job_;
  const BoostingRows& rows_;
  const Ranks ranks_;
  const Boosting& settings_;
  std::span<const double> weights_;
  std::vector<double> errors_;
  Random random_;
  std::vector<Index> bag_;
  std::vector<Step> steps_;
  size_t depth_ = 0;
  double least_gain_ = 0;
};

}  // namespace

Grown boost(const Job& job, const BoostingRows& rows, const Boosting& settings) {
  const size_t size = rows.inputs.rows;
  require(rows.inputs.size() > 0 && size < kLeaf, "X must have from 1 to 2^31 rows, and a column");
  require(rows.targets.size() == size && rows.weights.size() == size && rows.training > 0 &&
              rows.training <= size,
          "X, y and the weights must have the same length, and a row must train");
  require(settings.most_trees > 0 && settings.min_leaf > 0 && settings.depth <= kDeepest,
          "boosting needs a tree of at most 16 levels, and a leaf a row");
  return Booster(job, rows, settings).run();
}

}  // namespace pvcore::forest
