#include "transport/costs/point_tree.hpp"

#include <bit>
#include <numeric>

namespace pvcore::transport {

void PointTree::build(Matrix<const double> points, Metric metric, double sign) {
  metric_ = metric;
  sign_ = sign;
  axes_ = points.columns;
  stride_ = points.rows + kLeafSize;  // A leaf is always read at full length.
  first_leaf_ = std::bit_ceil(blocks_of(points.rows, kLeafSize));
  order_.resize(points.rows);
  std::iota(order_.begin(), order_.end(), 0);
  boxes_.resize(2 * first_leaf_);
  extents_.resize(boxes_.size() * axes_);
  split(1, 0, points.rows, points);
  coordinates_.assign(axes_ * stride_, 0);
  for (size_t p = 0; p < points.rows; ++p) {
    for (size_t k = 0; k < axes_; ++k) coordinates_[k * stride_ + p] = points(order_[p], k);
  }
}

void PointTree::split(size_t box, size_t first, size_t last, Matrix<const double> points) {
  boxes_[box] = {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(last), kInfinity, 0};
  if (first == last) return;
  const std::span members(&order_[first], last - first);
  const std::span extents(&extents_[box * axes_], axes_);
  for (size_t k = 0; k < axes_; ++k) {
    const auto [low, high] = std::ranges::minmax(members, {}, [&](Node p) { return points(p, k); });
    const double centre = (points(low, k) + points(high, k)) / 2;
    extents[k] = {centre, std::max(points(high, k) - centre, centre - points(low, k)), 0};
  }
  if (box >= first_leaf_) return;
  const size_t widest =
      std::ranges::max_element(extents, {}, &Extent::half_width) - extents.begin();
  const size_t half = members.size() / 2;
  std::ranges::nth_element(members, members.begin() + half, {},
                           [&](Node p) { return std::pair(points(p, widest), p); });
  split(2 * box, first, first + half, points);
  split(2 * box + 1, first + half, last, points);
}

void PointTree::set_prices(std::span<const double> prices) {
  prices_.assign(stride_, kInfinity);
  heights_.resize(stride_);
  for (size_t p = 0; p < order_.size(); ++p) prices_[p] = prices[order_[p]];
  for (size_t box = boxes_.size() - 1; box > 0; --box) {
    auto& [first, last, least_price, height] = boxes_[box];
    least_price = box >= first_leaf_
                      ? *std::min_element(&prices_[first], &prices_[last])
                      : std::min(boxes_[2 * box].least_price, boxes_[2 * box + 1].least_price);
    if (least_price == kInfinity) continue;
    fit_slopes(box);
    lower_plane(box);
  }
}

// Least squares on a sample, one axis at a time. A poor fit only makes the search slower.
void PointTree::fit_slopes(size_t box) {
  size_t sample[kLeafSize], count = 0;
  double rest[kLeafSize];
  const size_t first = boxes_[box].first, last = boxes_[box].last;
  for (size_t p = first; p < last; p += blocks_of(last - first, kLeafSize)) {
    sample[count] = p;
    rest[count] = prices_[p] - boxes_[box].least_price;
    count += prices_[p] < kInfinity;
  }
  Extent* const extents = &extents_[box * axes_];
  for (size_t k = 0; k < axes_; ++k) extents[k].slope = 0;
  if (count < 4) return;
  for (size_t step = 0; step < 3 * axes_; ++step) {
    const double* const along = axis(step % axes_);
    double mean = 0, spread = 0, product = 0;
    for (size_t s = 0; s < count; ++s) mean += along[sample[s]];
    mean /= static_cast<double>(count);
    for (size_t s = 0; s < count; ++s) {
      spread += (along[sample[s]] - mean) * (along[sample[s]] - mean);
      product += (along[sample[s]] - mean) * rest[s];
    }
    const double width = extents[step % axes_].half_width;
    if (!(spread > 0.01 * width * width) || width == 0) continue;
    const double slope = product / spread;
    extents[step % axes_].slope += slope;
    for (size_t s = 0; s < count; ++s) rest[s] -= slope * (along[sample[s]] - mean);
  }
}

void PointTree::lower_plane(size_t box) {
  const size_t first = boxes_[box].first, last = boxes_[box].last;
  std::copy(&prices_[first], &prices_[last], &heights_[first]);
  for (size_t k = 0; k < axes_; ++k) {
    const auto [centre, half_width, slope] = extents_[box * axes_ + k];
    const double* const along = axis(k);
    for (size_t p = first; p < last; ++p) heights_[p] -= slope * (along[p] - centre);
  }
  double height = kInfinity;
  for (size_t p = first; p < last; ++p) height = std::min(height, heights_[p]);
  boxes_[box].height = height;
}

// A lower bound on the values in a box. With kAxes zero the number of axes is not fixed.
template <size_t kAxes>
double PointTree::least_in(size_t box, const double* from) const {
  const std::span extents(&extents_[box * axes_], kAxes ? kAxes : axes_);
  const double least_price = boxes_[box].least_price;
  if (least_price == kInfinity) return kInfinity;
  double sum = 0, on_plane = boxes_[box].height, to_centre = 0;
  for (size_t k = 0; k < extents.size(); ++k) {
    const auto [centre, half, slope] = extents[k];
    const double x = from[k] - centre;
    sum += axis_term(metric_, std::max(std::abs(x) - sign_ * half, 0.0));
    to_centre += x * x;
    if (metric_ == Metric::squared_euclidean) {
      const double y = std::min(std::max(x - slope / 2, -half), half);
      on_plane += (x - y) * (x - y) + slope * y;
    } else if (metric_ == Metric::city_block) {
      const auto at = [&](double y) { return std::abs(x - y) + slope * y; };
      on_plane += std::min({at(-half), at(half), at(std::min(std::max(x, -half), half))});
    }
  }
  const bool arc = metric_ == Metric::great_circle;
  if (sign_ < 0) return least_price - distance_of_sum(metric_, sum);
  if (metric_ != Metric::euclidean && !arc) return std::max(least_price + sum, on_plane);

  // These distances are convex, so they lie above their tangent at the centre.
  const double nearest = least_price + std::sqrt(sum) * (arc ? kEarthRadius : 1);
  if (to_centre == 0 || (arc && to_centre > 3.99)) return nearest;
  const double rise =
      arc ? kEarthRadius / std::sqrt(to_centre * (1 - to_centre / 4)) : 1 / std::sqrt(to_centre);
  on_plane += distance_of_sum(metric_, to_centre);
  for (size_t k = 0; k < extents.size(); ++k) {
    const auto [centre, half, slope] = extents[k];
    on_plane -= std::abs(slope + rise * (centre - from[k])) * half;
  }
  return std::max(nearest, on_plane);
}

template <size_t kAxes>
void PointTree::descend(const double* from, double bound, size_t wanted, Found& found) const {
  struct Pending {
    size_t box;
    double least;
  } pending[64];
  size_t depth = 0;
  pending[depth++] = {1, least_in<kAxes>(1, from)};
  auto& best = found.best;
  const auto promises = [&](double value) {
    return value <= bound && !(wanted > 0 && best.size() == wanted && value == bound);
  };
  while (depth > 0) {
    const auto [box, least] = pending[--depth];
    if (!promises(least)) continue;
    if (box < first_leaf_) {
      const double lower = least_in<kAxes>(2 * box, from),
                   upper = least_in<kAxes>(2 * box + 1, from);
      const bool upper_first = upper < lower;
      pending[depth] = {2 * box + !upper_first, std::max(lower, upper)};
      depth += pending[depth].least <= bound;
      pending[depth++] = {2 * box + upper_first, std::min(lower, upper)};
      continue;
    }
    const size_t first = boxes_[box].first, count = boxes_[box].last - first;
    double distances[kLeafSize] = {};
    for (size_t k = 0; k < (kAxes ? kAxes : axes_); ++k) {
      const double* const along = axis(k) + first;
      for (size_t p = 0; p < kLeafSize; ++p) distances[p] += axis_term(metric_, from[k] - along[p]);
    }
    for (double& sum : distances) sum = distance_of_sum(metric_, sum);
    for (size_t p = 0; p < count; ++p) {
      const double value = sign_ * distances[p] + prices_[first + p];
      if (!promises(value)) continue;
      found.points.push_back(order_[first + p]);
      found.distances.push_back(distances[p]);
      if (wanted == 0) continue;
      found.values.push_back(value);
      if (best.size() == wanted) {
        std::ranges::pop_heap(best);
        best.pop_back();
      }
      best.push_back(value);
      std::ranges::push_heap(best);
      if (best.size() == wanted) bound = best.front();
    }
  }
  if (wanted == 0) return;
  size_t kept = 0;
  for (size_t k = 0; k < found.values.size(); ++k) {
    found.points[kept] = found.points[k];
    found.distances[kept] = found.distances[k];
    kept += found.values[k] <= bound;
  }
  found.points.resize(kept);
  found.distances.resize(kept);
}

void PointTree::search(std::span<const double> from, double bound, size_t wanted,
                       Found& found) const {
  found.points.clear();
  found.distances.clear();
  found.values.clear();
  found.best.clear();
  bound = std::min(bound, std::numeric_limits<double>::max());
  if (axes_ == 2) return descend<2>(from.data(), bound, wanted, found);
  descend<0>(from.data(), bound, wanted, found);
}

}  // namespace pvcore::transport
