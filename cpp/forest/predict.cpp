#include "forest/predict.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "forest/kernels.hpp"

namespace pvcore::forest {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
// Rows × trees in a block, or rows × inputs. Many rows share the cost of fetching each tree.
constexpr size_t kBlockCells = 500'000;
constexpr size_t kRowsPerLeaf = 2;
constexpr size_t kCachedLeaves = 4096;
constexpr double kNanosecondsPerPair = 6;

// Some rows of a query.
class Block {
 public:
  Block(const Routes& routes, const Query& query) : routes_(routes), query_(query) {}

  void read(size_t first_row, size_t count) {
    first = first_row;
    rows = count;
    keys_.resize(rows * routes_.inputs());
    for (const double* value = &query_.inputs(first, 0); Key& key : keys_) {
      require_finite_input(*value);
      key = key_of(*value++);
    }
  }

  // Trees × rows, with kNoLeaf where a row was in a tree's bag.
  Matrix<Index> leaves(size_t first_tree, size_t trees) {
    leaves_.resize(std::max(leaves_.size(), trees * rows));
    const Matrix<Index> found{leaves_.data(), trees, rows};
    routes_.find_leaves({keys_.data(), rows, routes_.inputs()}, first_tree, found, query_.in_bag,
                        first);
    return found;
  }

  size_t first = 0;
  size_t rows = 0;

 private:
  const Routes& routes_;
  const Query& query_;
  std::vector<Key> keys_;
  std::vector<Index> leaves_;
};

size_t rows_in_cache(const Forest& forest, const Query& query) {
  return blocks_of(kBlockCells, std::max(forest.roots.size(), query.inputs.columns));
}

// No row's result depends on its block.
template <class Use>
void for_blocks(const Job& job, const Routes& routes, size_t trees, const Query& query,
                size_t block_rows, Use use) {
  const size_t rows = query.inputs.rows;
  require(query.inputs.columns == routes.inputs(), "X has the wrong number of columns");
  require(query.in_bag.size() == 0 || (query.in_bag.rows == trees && query.in_bag.columns == rows),
          "in_bag must be trees × rows");
  if (rows == 0) return;
  const size_t size = blocks_of(rows, round_up(blocks_of(rows, block_rows), job.threads));
  const double cost = kNanosecondsPerPair * size * trees;
  parallel_workers(job, blocks_of(rows, size), cost, [&](Tasks& tasks) {
    Block block(routes, query);
    while (const auto task = tasks.next()) {
      block.read(*task * size, std::min(size, rows - *task * size));
      use(block);
    }
  });
}

// The targets kept by the leaves of kLists rows, as one sorted list a row.
class Pools {
 public:
  explicit Pools(const Forest& forest)
      : forest_(forest), length_(forest.roots.size() * kKept), lists_(length_ * kLists) {}

  void gather(Matrix<Index> leaves, size_t first_row, size_t rows) {
    std::ranges::fill(lists_, std::numeric_limits<std::int32_t>::max());
    std::ranges::fill(sizes_, 0);
    for (size_t tree = 0; tree < forest_.roots.size(); ++tree) {
      for (size_t list = 0; list < rows; ++list) {
        const Index leaf = leaves(tree, first_row + list);
        if (leaf == kNoLeaf) continue;
        std::int32_t* to = &lists_[sizes_[list] * kLists + list];
        for (size_t k = 0; k < kKept; ++k) to[k * kLists] = forest_.kept(leaf, k);
        sizes_[list] += kKept;
      }
    }
    kernels_.sort_lists(lists_.data(), std::ranges::max(sizes_));
  }

  double quantile(size_t list, double level) const {
    const auto size = static_cast<double>(sizes_[list]);
    if (size == 0) return kNaN;
    const double place = std::clamp(level * size - 0.5, 0.0, size - 1);
    const auto below = static_cast<size_t>(place);
    const double low = target(list, below);
    const double high = target(list, std::min(below + 1, sizes_[list] - 1));
    return std::min(low + (place - below) * (high - low), high);
  }

 private:
  double target(size_t list, size_t place) const {
    const auto position = static_cast<Index>(lists_[place * kLists + list]);
    require(position < forest_.targets.size(), kDamaged);
    return forest_.targets[position];
  }

  const Forest& forest_;
  Kernels kernels_ = simd::kernels<Kernels>();
  size_t length_;
  Buffer<std::int32_t> lists_;
  size_t sizes_[kLists];
};

}  // namespace

void predict(const Job& job, const Forest& forest, const Routes& routes, const Query& query,
             std::span<double> means) {
  const size_t trees = forest.roots.size();
  // Fetching a large tree takes longer than fetching the rows that go down it.
  const size_t block_rows =
      std::max(rows_in_cache(forest, query), kRowsPerLeaf * forest.means.size() / trees);
  for_blocks(job, routes, trees, query, block_rows, [&](Block& block) {
    std::vector<double> sums(block.rows);
    std::vector<size_t> skipped(block.rows);
    const size_t step = blocks_of(kCachedLeaves, block.rows);
    for (size_t first_tree = 0; first_tree < trees; first_tree += step) {
      job.checkpoint();
      const auto leaves = block.leaves(first_tree, std::min(step, trees - first_tree));
      for (size_t tree = 0; tree < leaves.rows; ++tree) {
        for (size_t row = 0; const Index leaf : leaves.row(tree)) {
          if (leaf == kNoLeaf) {
            ++skipped[row++];
          } else {
            sums[row++] += forest.means[leaf];
          }
        }
      }
    }
    for (size_t row = 0; row < block.rows; ++row) {
      means[block.first + row] = skipped[row] < trees ? sums[row] / (trees - skipped[row]) : kNaN;
    }
  });
}

void predict_quantiles(const Job& job, const Forest& forest, const Routes& routes,
                       const Query& query, std::span<const double> levels,
                       Matrix<double> quantiles) {
  require(std::ranges::all_of(levels, [](double level) { return 0 < level && level < 1; }),
          "levels must lie strictly between 0 and 1");
  for_blocks(
      job, routes, forest.roots.size(), query, rows_in_cache(forest, query), [&](Block& block) {
        const auto leaves = block.leaves(0, forest.roots.size());
        Pools pools(forest);
        for (size_t start = 0; start < block.rows; start += kLists) {
          const size_t lists = std::min(kLists, block.rows - start);
          pools.gather(leaves, start, lists);
          for (size_t list = 0; list < lists; ++list) {
            std::ranges::transform(levels, quantiles.row(block.first + start + list).begin(),
                                   [&](double level) { return pools.quantile(list, level); });
          }
        }
      });
}

}  // namespace pvcore::forest
