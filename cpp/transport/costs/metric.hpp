#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace pvcore::transport {

// For `great_circle` the points are unit vectors, and the distance is in km.
enum class Metric { squared_euclidean, euclidean, city_block, great_circle };

inline constexpr double kEarthRadius = 6371.0088;  // The IUGG's mean radius, in km.

// Each distance is a rising function of a sum over the axes.
inline double axis_term(Metric metric, double difference) {
  return metric == Metric::city_block ? std::abs(difference) : difference * difference;
}

inline double distance_of_sum(Metric metric, double sum) {
  if (metric == Metric::euclidean) return std::sqrt(sum);
  if (metric != Metric::great_circle) return sum;
  return 2 * kEarthRadius * std::asin(std::min(std::sqrt(sum) / 2, 1.0));
}

inline double distance(Metric metric, std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += axis_term(metric, a[k] - b[k]);
  return distance_of_sum(metric, sum);
}

}  // namespace pvcore::transport
