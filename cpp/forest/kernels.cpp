#include "forest/kernels.hpp"

#include "simd/vector.hpp"

namespace pvcore::forest {
namespace {

using simd::kLanes;
using simd::load;
using std::size_t;
using Doubles = simd::Vector<double>;

// By plain loads, as gather instructions are slow on many CPUs.
template <size_t... lane>
XSIMD_INLINE Doubles pick(const double* column, const std::uint32_t* rows,
                          std::index_sequence<lane...>) {
  return Doubles(column[rows[lane]]...);
}

Cut cut_at(const NodeColumns& node, const double* column, double share, double* values) {
  Doubles lows(column[node.rows[0]]), highs = lows;
  for (size_t i = 0; i < node.padded_size; i += kLanes<double>) {
    const auto some = pick(column, node.rows + i, std::make_index_sequence<kLanes<double>>());
    simd::store(values + i, some);
    lows = xsimd::min(lows, some);
    highs = xsimd::max(highs, some);
  }
  const double low = xsimd::reduce_min(lows), high = xsimd::reduce_max(highs);
  const double drawn = (1 - share) * low + share * high;
  const double threshold = low < drawn && drawn < high ? drawn : low;

  const Doubles zero(0.0);
  Doubles weight = zero, moment = zero, copies = zero;
  for (size_t i = 0; i < node.padded_size; i += kLanes<double>) {
    const auto left = load(values + i) <= Doubles(threshold);
    weight += xsimd::select(left, load(node.weights + i), zero);
    moment += xsimd::select(left, load(node.moments + i), zero);
    copies += xsimd::select(left, load(node.copies + i), zero);
  }
  return {threshold,
          {xsimd::reduce_add(weight), xsimd::reduce_add(moment), xsimd::reduce_add(copies)},
          low == high};
}

void order_pair(std::int32_t* first, std::int32_t* second) {
  for (size_t lane = 0; lane < kLists; lane += kLanes<std::int32_t>) {
    const auto a = load(first + lane), b = load(second + lane);
    simd::store(first + lane, xsimd::min(a, b));
    simd::store(second + lane, xsimd::max(a, b));
  }
}

// Batcher's merge exchange: which pairs it compares does not depend on the data.
void sort_lists(std::int32_t* lists, size_t length) {
  size_t top = 1;
  while (2 * top < length) top *= 2;
  const auto pass = [&](size_t run, size_t first, size_t distance) {
    for (size_t start = first; start + distance < length; start += 2 * run) {
      const size_t end = simd::smaller(start + run, length - distance);
      for (size_t i = start; i < end; ++i) {
        order_pair(lists + i * kLists, lists + (i + distance) * kLists);
      }
    }
  };
  for (size_t run = top; run > 0; run /= 2) {
    pass(run, 0, run);
    for (size_t reach = top; reach > run; reach /= 2) pass(run, run, reach - run);
  }
}

}  // namespace

Kernels Kernels::compiled(simd::ThisSet) { return {forest::cut_at, forest::sort_lists}; }

}  // namespace pvcore::forest
