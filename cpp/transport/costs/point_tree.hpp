#pragma once

#include <vector>

#include "transport/costs/metric.hpp"
#include "transport/network.hpp"

namespace pvcore::transport {

// A k-d tree that finds the points of least sign * distance + price.
//
// Near the optimum, prices slope just so as to cancel the distance. The least price in a box would
// then rule nothing out, so each box keeps a plane that lies under its prices.
class PointTree {
 public:
  // What a search finds, and its working memory.
  struct Found {
    std::vector<Node> points;
    std::vector<double> distances;
    std::vector<double> values;
    std::vector<double> best;
  };

  void build(Matrix<const double> points, Metric metric, double sign);

  // The points, box by box.
  std::span<const Node> order() const { return order_; }

  // One for each point. An infinite price leaves its point out.
  void set_prices(std::span<const double> prices);

  // The points whose value is at most the bound; of those at least the `wanted` best, or with
  // `wanted` zero all of them.
  void search(std::span<const double> from, double bound, size_t wanted, Found& found) const;

 private:
  static constexpr size_t kLeafSize = 16;

  // Box b has the halves 2b and 2b + 1, and box 1 holds all points.
  struct Box {
    std::uint32_t first;
    std::uint32_t last;
    double least_price;
    double height;  // Of the plane, at the centre.
  };
  struct Extent {
    double centre;
    double half_width;
    double slope;
  };

  void split(size_t box, size_t first, size_t last, Matrix<const double> points);
  void fit_slopes(size_t box);
  void lower_plane(size_t box);
  template <size_t kAxes>
  double least_in(size_t box, const double* from) const;
  template <size_t kAxes>
  void descend(const double* from, double bound, size_t wanted, Found& found) const;
  const double* axis(size_t k) const { return &coordinates_[k * stride_]; }

  Metric metric_{};
  double sign_ = 1;
  size_t axes_ = 0;
  size_t stride_ = 0;
  size_t first_leaf_ = 1;
  std::vector<Node> order_;
  std::vector<double> coordinates_;  // Axis by axis, in the tree's order, as are the prices.
  std::vector<double> prices_;
  std::vector<double> heights_;
  std::vector<Box> boxes_;
  std::vector<Extent> extents_;  // For each box and axis.
};

}  // namespace pvcore::transport
