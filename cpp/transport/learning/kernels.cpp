#include "transport/learning/kernels.hpp"

#include "simd/math.hpp"

namespace pvcore::learning {
namespace {

using namespace simd;
using Doubles = Vector<double>;

constexpr double kLog2e = 1.4426950408889634;
constexpr std::size_t kMostFactors = 1000;  // each at most 2, so their product is finite

double logistic_loss(const Margins& given) {
  const Margins m = given;
  const Doubles zero(0), one(1);
  Doubles loss(0), product(1);  // one logarithm serves a long product
  std::size_t factors = 0;
  for (std::size_t j = 0; j < m.stride; j += kLanes<double>) store(m.column_slopes + j, zero);
  for (std::size_t i = 0; i < m.rows; ++i) {
    Doubles row_slope(0);
    for (std::size_t j = 0; j < m.stride; j += kLanes<double>) {
      const std::size_t cell = i * m.stride + j;
      const auto margin = load(m.costs + cell) - m.row_prices[i] - load(m.column_prices + j);
      const auto odds = simd::exp2(xsimd::max(xsimd::abs(margin) * -kLog2e, Doubles(-200)));
      const auto pull = xsimd::select(margin > zero, odds, one) / (one + odds) * m.weight;
      loss -= xsimd::min(margin, zero);
      product *= one + odds;
      row_slope += pull;
      store(m.column_slopes + j, load(m.column_slopes + j) + pull);
      store(m.cost_slopes + cell, load(m.cost_slopes + cell) - pull);
      if (++factors == kMostFactors) {
        loss += xsimd::log(product);
        product = one;
        factors = 0;
      }
    }
    m.row_slopes[i] = xsimd::reduce_add(row_slope);
  }
  return m.weight * xsimd::reduce_add(loss + xsimd::log(product));
}

}  // namespace

Kernels Kernels::compiled(simd::ThisSet) { return {learning::logistic_loss}; }

}  // namespace pvcore::learning
