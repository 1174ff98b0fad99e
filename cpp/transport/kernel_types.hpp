#pragma once

// For this folder's *kernels.cpp only: the names that they share.

#include <cmath>
#include <cstdint>

#include "simd/vector.hpp"

namespace pvcore::transport {
inline namespace PVCORE_SET {

using simd::load;
using simd::store;
using std::int32_t;
using std::int64_t;
using std::size_t;
using std::uint64_t;
using Vector = simd::Vector<double>;

constexpr size_t kLanes = simd::kLanes<double>;
constexpr double kInfinity = HUGE_VAL;
constexpr double kCounting[] = {0, 1, 2, 3, 4, 5, 6, 7};

// Without AVX-512, only a signed integer converts in one instruction.
inline double as_double(size_t value) { return static_cast<double>(static_cast<int64_t>(value)); }

}  // namespace PVCORE_SET
}  // namespace pvcore::transport
