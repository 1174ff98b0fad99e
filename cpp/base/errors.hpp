#pragma once

#include <cmath>
#include <stdexcept>

namespace pvcore {

// Refuses a caller's mistake. The message names the Python argument; it arrives as a ValueError.
inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

inline void require_finite_input(double value) {
  require(std::isfinite(value), "Input X contains NaN or infinity; drop or fill those rows");
}

}  // namespace pvcore
