#pragma once

#include <optional>

#include "transport/simplex/tree.hpp"

namespace pvcore::transport {

// The dual simplex: mends a tree whose prices are right but whose flows no longer fit the amounts.
//
// It is only a quick way to a feasible tree, from which the primal simplex goes on. So it may
// choose its routes in single precision, and it ends by giving up once a fresh start would be
// quicker.
class Dual {
 public:
  // It copies the matrix, and so takes small problems only.
  static bool suits(const Source& source);

  bool mend(Tree& tree, Costs& costs, std::span<const double> prices, const Job& job);

 private:
  // The rows or the columns, with the root after them, and their costs to the other side.
  struct Side {
    Node first = 0;
    Node count = 0;
    float sign = 0;
    Buffer<float> cells;
    Buffer<float> bases;  // Infinite for a node outside the tree.
    Buffer<float> prices;

    Node node(const Network& network, Node index) const {
      return index < count ? first + index : network.root();
    }
  };

  void copy_costs(const Tree& tree, Costs& costs, std::span<const double> prices);
  size_t cut(const Tree& tree, Side& side, Node leaving, bool inside) const;
  std::optional<Route> cheapest_across(const Tree& tree, Node leaving);

  Side rows_;
  Side columns_;
  std::vector<std::int32_t> floors_;
};

}  // namespace pvcore::transport
