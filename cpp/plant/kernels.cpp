#include "plant/kernels.hpp"

#include "simd/math.hpp"

namespace pvcore::plant {
namespace {

using Doubles = simd::Vector<double>;
constexpr size_t kWidth = simd::kLanes<double>;

XSIMD_INLINE Doubles watts_of(Panel panel, Doubles irradiance, Doubles temperature) {
  const Doubles suns = xsimd::select(irradiance < 0, Doubles(0), irradiance * 1e-3);  // NaN stays
  const Doubles lit = xsimd::select(suns > 1e-100, suns, Doubles(1));
  const Doubles voltage = simd::exp2(xsimd::log2(lit) * (panel.exponent - 1));
  return panel.rated * suns * voltage * (1 + panel.per_kelvin * (temperature - 25));
}

void panel_power(Panel panel, const double* irradiance, const double* temperature, size_t count,
                 double* watts) {
  size_t row = 0;
  for (; row + kWidth <= count; row += kWidth) {
    simd::store(watts + row,
                watts_of(panel, simd::load(irradiance + row), simd::load(temperature + row)));
  }
  for (; row < count; ++row) watts[row] = watts_of(panel, irradiance[row], temperature[row]).get(0);
}

}  // namespace

Kernels Kernels::compiled(simd::ThisSet) { return {plant::panel_power}; }

}  // namespace pvcore::plant
