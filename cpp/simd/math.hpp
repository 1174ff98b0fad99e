#pragma once

// For *kernels.cpp only: vector 2^x and tanh, cut down to the ranges that the models need.

#include <cstdint>
#include <type_traits>

#include "simd/vector.hpp"

namespace pvcore::simd {
inline namespace PVCORE_SET {

template <class T, class... Higher>
XSIMD_INLINE Vector<T> polynomial(Vector<T> x, double lowest, Higher... higher) {
  const Vector<T> coefficient(static_cast<T>(lowest));
  if constexpr (sizeof...(higher) == 0) {
    return coefficient;
  } else {
    return xsimd::fma(polynomial(x, higher...), x, coefficient);
  }
}

// Adding this rounds a number to a whole one, which lands in the lowest bits of the sum.
template <class T>
inline constexpr T kRounder = sizeof(T) == 8 ? 0x1.8p52 : 0x1.8p23;

// value × 2^n, where `rounded` is n + kRounder and the result is a normal number.
template <class T>
XSIMD_INLINE Vector<T> times_power_of_two(Vector<T> value, Vector<T> rounded) {
  using Bits = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;
  const auto exponent = xsimd::bitwise_cast<Bits>(rounded) << (sizeof(T) == 8 ? 52 : 23);
  return xsimd::bitwise_cast<T>(xsimd::bitwise_cast<Bits>(value) + exponent);
}

// 2^x for |x| up to 1000, with a relative error under 3e-12.
XSIMD_INLINE Vector<double> exp2(Vector<double> x) {
  const auto rounded = x + kRounder<double>;
  const auto fraction = x - (rounded - kRounder<double>);
  const auto power =
      polynomial(fraction, 1.0, 0.6931471805568324, 0.24022650695888503, 0.055504109063258665,
                 0.00961812913523614, 0.0013333478473685416, 0.00015403475186530786,
                 1.5303700711365693e-05, 1.325080551750225e-06);
  return times_power_of_two(power, rounded);
}

// To within ± a positive limit. Floats go by their bits, which leaves the multipliers free.
template <class T>
XSIMD_INLINE Vector<T> clamped(Vector<T> x, Vector<T> limit) {
  if constexpr (sizeof(T) == 8) {
    return xsimd::min(xsimd::max(x, -limit), limit);
  } else {
    using xsimd::bitwise_cast;
    const auto capped =
        xsimd::min(bitwise_cast<std::int32_t>(x), bitwise_cast<std::int32_t>(limit));
    return bitwise_cast<T>(
        xsimd::min(bitwise_cast<std::uint32_t>(capped), bitwise_cast<std::uint32_t>(-limit)));
  }
}

// Within a few units of the last place of 1. With 2x = n ln 2 + 2r and a rational approximation
// e^2r = (even + odd) / (even - odd), the whole function takes one division. For doubles it is
// Padé's; for floats, the one of its degree with the least worst error.
// It works in place on several vectors, a step at a time, so that their long chains overlap.
template <std::size_t count, class T>
XSIMD_INLINE void tanh(Vector<T>* x) {
  const Vector<T> limit(20), rounder(kRounder<T>);
  Vector<T> rounded[count], below[count];
  unrolled<count>([&](std::size_t k) {
    x[k] = clamped(x[k], limit);
    rounded[k] = xsimd::fma(x[k], Vector<T>(T(2.8853900817779268)), rounder);
  });
  unrolled<count>([&](std::size_t k) {
    x[k] = xsimd::fma(rounded[k] - rounder, Vector<T>(T(-0.34657359027997264)), x[k]);
  });
  unrolled<count>([&](std::size_t k) {
    const auto r = x[k];
    Vector<T> even, odd_over_r;
    if constexpr (sizeof(T) == 8) {
      even = polynomial(r * r, 1.0, 4.0 / 9, 1.0 / 63);
      odd_over_r = polynomial(r * r, 1.0, 1.0 / 9, 1.0 / 945);
    } else {
      even = xsimd::fma(r, r, Vector<T>(3.00750597f));
      odd_over_r = Vector<T>(3.00748733f);
    }
    x[k] = times_power_of_two(xsimd::fma(r, odd_over_r, even), rounded[k]);
    below[k] = xsimd::fnma(r, odd_over_r, even);
  });
  unrolled<count>([&](std::size_t k) { x[k] = (x[k] - below[k]) / (x[k] + below[k]); });
}

}  // namespace PVCORE_SET
}  // namespace pvcore::simd
