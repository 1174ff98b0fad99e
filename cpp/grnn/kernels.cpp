#include "grnn/kernels.hpp"

#include "simd/math.hpp"

namespace pvcore::grnn {
namespace {

using namespace simd;
using Doubles = Vector<double>;

constexpr size_t kWidth = kLanes<double>;
constexpr size_t kVectors = kWidth == 8 ? 8 : 4;  // worked on together, to hide latency
constexpr double kFar = 1e100;
constexpr double kWidestExponent = 500;  // weights stay far from overflow and from subnormals

template <Sums sums, bool leave_out>
class Weigher {
 public:
  Weigher(const Blocks& blocks, const Queries& queries)
      : blocks_(blocks), queries_(queries), count_(sum_count(sums, blocks.inputs)) {}

  PVCORE_FLATTEN void run() const {
    for (size_t query = 0; query < queries_.count; ++query) start(query, first_shift(query));
    // A few blocks stay in cache while every query visits them.
    for (size_t box = 0; box < blocks_.count; box += kWidth) {
      for (size_t query = 0; query < queries_.count; ++query) visit(query, box);
    }
    for (size_t query = 0; query < queries_.count; ++query) finish(query);
  }

 private:
  const double* point(size_t query) const { return queries_.rows + query * blocks_.inputs; }
  const double* rows(size_t block) const {
    return blocks_.rows + block * (blocks_.inputs + 1) * kBlockRows;
  }
  double* bounds(size_t query) const {
    return queries_.scratch + query * (blocks_.box_count + kBoxPadding * (count_ + 1));
  }
  // A vector per sum, and one more for the largest exponent.
  double* totals(size_t query) const { return bounds(query) + blocks_.box_count; }

  XSIMD_INLINE void measure(size_t query, const double* values, Doubles* squared) const {
    unrolled<kVectors>([&](size_t v) { squared[v] = Doubles(0); });
    const double* const at = point(query);
    for (size_t k = 0; k < blocks_.inputs; ++k, values += kBlockRows) {
      unrolled<kVectors>([&](size_t v) {
        const auto offset = load(values + v * kWidth) - at[k];
        squared[v] = xsimd::fma(offset, offset, squared[v]);
      });
    }
    if constexpr (leave_out) {
      unrolled<kVectors>([&](size_t v) {
        const auto lightness =
            blocks_.weighted ? load(values - kBlockRows + v * kWidth) : Doubles(0);
        const auto same = (squared[v] == lightness * lightness) &
                          (load(values + v * kWidth) == queries_.own_targets[query]);
        squared[v] = xsimd::select(same, Doubles(kFar), squared[v]);
      });
    }
  }

  double least_distance(size_t query, size_t block) const {
    Doubles least(kFar), squared[kVectors];
    for (size_t row = 0; row < kBlockRows; row += kVectors * kWidth) {
      measure(query, rows(block) + row, squared);
      unrolled<kVectors>([&](size_t v) { least = xsimd::min(least, squared[v]); });
    }
    return xsimd::reduce_min(least);
  }

  // Stores the least d² that each box allows, and returns the least d² in the nearest box.
  double first_shift(size_t query) const {
    const size_t boxes = blocks_.box_count;
    Doubles least(kFar);
    for (size_t box = 0; box < boxes; box += kWidth) {
      Doubles bound(0);
      const double* low = blocks_.boxes + box;
      for (size_t k = 0; k < blocks_.inputs; ++k, low += 2 * boxes) {
        const Doubles at(point(query)[k]);
        const auto offset = at - xsimd::min(xsimd::max(at, load(low)), load(low + boxes));
        bound = xsimd::fma(offset, offset, bound);
      }
      store(bounds(query) + box, bound);
      least = xsimd::min(least, bound);
    }
    const Doubles nearest(xsimd::reduce_min(least));
    size_t block = 0;
    while (block + kWidth < boxes && xsimd::none(load(bounds(query) + block) == nearest))
      block += kWidth;
    while (block + 1 < blocks_.count && bounds(query)[block] != nearest.first()) ++block;
    return least_distance(query, smaller(block, blocks_.count - 1));
  }

  void start(size_t query, double shift) const {
    queries_.shifts[query] = shift;
    for (size_t sum = 0; sum <= count_; ++sum) store(totals(query) + sum * kWidth, Doubles(0));
  }

  XSIMD_INLINE void visit(size_t query, size_t first_box) const {
    const double limit = queries_.shifts[query] + queries_.reach;
    auto near = (load(bounds(query) + first_box) <= limit).mask();
    for (size_t block = first_box; near && block < blocks_.count; near >>= 1, ++block) {
      if (near & 1) add_block(query, rows(block));
    }
  }

  XSIMD_INLINE void add_block(size_t query, const double* block) const {
    double* const total = totals(query);
    for (const double* values = block; values < block + kBlockRows; values += kVectors * kWidth) {
      const double* const targets = values + blocks_.inputs * kBlockRows;
      Doubles weights[kVectors], weighted[kVectors];
      measure(query, values, weights);
      const Doubles shift(queries_.shifts[query]);
      unrolled<kVectors>([&](size_t v) { weights[v] = shift - weights[v]; });
      add(total, count_, [&](size_t v, Doubles most) { return xsimd::max(most, weights[v]); });
      unrolled<kVectors>([&](size_t v) {
        weights[v] = simd::exp2(xsimd::max(weights[v], Doubles(-kWidestExponent)));
      });
      const auto target = [&](size_t v) { return load(targets + v * kWidth); };
      add(total, 0, [&](size_t v, Doubles sum) { return sum + weights[v]; });
      add(total, 1, [&](size_t v, Doubles sum) { return xsimd::fma(weights[v], target(v), sum); });
      if constexpr (sums != Sums::mean) {
        unrolled<kVectors>([&](size_t v) { weighted[v] = weights[v] * target(v); });
      }
      if constexpr (sums == Sums::variance) {
        add(total, 2,
            [&](size_t v, Doubles sum) { return xsimd::fma(weighted[v], target(v), sum); });
      }
      if constexpr (sums == Sums::gradient) {
        for (size_t k = 0; k < blocks_.inputs; ++k) {
          const double at = point(query)[k];
          Doubles squares[kVectors];
          unrolled<kVectors>([&](size_t v) {
            const auto offset = load(values + k * kBlockRows + v * kWidth) - at;
            squares[v] = offset * offset;
          });
          add(total, 2 + 2 * k,
              [&](size_t v, Doubles sum) { return xsimd::fma(weights[v], squares[v], sum); });
          add(total, 3 + 2 * k,
              [&](size_t v, Doubles sum) { return xsimd::fma(weighted[v], squares[v], sum); });
        }
      }
    }
  }

  template <class Fold>
  static XSIMD_INLINE void add(double* totals, size_t which, Fold fold) {
    auto total = load(totals + which * kWidth);
    unrolled<kVectors>([&](size_t v) { total = fold(v, total); });
    store(totals + which * kWidth, total);
  }

  void finish(size_t query) const {
    // A row in another box was so much nearer that its weight overflowed: start again from it.
    if (xsimd::reduce_max(load(totals(query) + count_ * kWidth)) > kWidestExponent) {
      double shift = queries_.shifts[query];
      for (size_t block = 0; block < blocks_.count; ++block) {
        if (bounds(query)[block] < shift) shift = smaller(shift, least_distance(query, block));
      }
      start(query, shift);
      for (size_t box = 0; box < blocks_.count; box += kWidth) visit(query, box);
    }
    for (size_t sum = 0; sum < count_; ++sum) {
      queries_.sums[query * count_ + sum] = xsimd::reduce_add(load(totals(query) + sum * kWidth));
    }
  }

  const Blocks blocks_;
  const Queries queries_;
  const size_t count_;
};

void weigh(const Blocks& blocks, const Queries& queries, Sums sums) {
  if (sums == Sums::mean) return Weigher<Sums::mean, false>(blocks, queries).run();
  if (sums == Sums::gradient) return Weigher<Sums::gradient, true>(blocks, queries).run();
  if (queries.own_targets) return Weigher<Sums::variance, true>(blocks, queries).run();
  Weigher<Sums::variance, false>(blocks, queries).run();
}

}  // namespace

Kernels Kernels::compiled(simd::ThisSet) { return {grnn::weigh}; }

}  // namespace pvcore::grnn
