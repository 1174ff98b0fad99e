#pragma once

#include <cstddef>

#include "simd/dispatch.hpp"

namespace pvcore::plant {

// Watts = rated · (irradiance / 1000)^exponent · (1 + per_kelvin · (temperature - 25)).
struct Panel {
  double rated;
  double exponent;  // from 1 to 1.5
  double per_kelvin;
};

struct Kernels {
  void (*panel_power)(Panel, const double* irradiance, const double* temperature, std::size_t count,
                      double* watts);

  PVCORE_COMPILED_PER_SET(Kernels);
};

}  // namespace pvcore::plant
