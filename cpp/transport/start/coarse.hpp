#pragma once

#include <array>

#include "transport/amounts.hpp"
#include "transport/costs/costs.hpp"

namespace pvcore::transport {

// A smaller problem with about the same prices: rows, or columns, whose costs are alike merge into
// one of them. It has fewer points, or at most a few dozen cells for each row and column of the
// original.
class Coarse {
 public:
  // Returns false if it would not pay. A matrix's costs are in the original's units.
  bool merge(const Amounts& amounts, const Costs& costs, const Job& job);

  Problem problem() const { return {source_, rows_.amounts, columns_.amounts}; }

  // The original row that each row stands for.
  std::span<const Node> rows() const { return rows_.leaders; }

  // A node's costs to a few of the other side.
  struct Profile {
    std::array<float, 8> costs;
    Node node;
  };

 private:
  struct Side {
    std::vector<Node> nodes;
    std::vector<Node> leaders;
    std::vector<double> amounts;
    size_t group_size = 1;
  };

  void take_profiles(const Network& network, const Costs& costs, const Side& side, size_t step);
  bool rows_resemble(const Network& network, const Costs& costs);
  void sort_by_likeness(const Network& network, const Costs& costs, Side& side, size_t size,
                        const Job& job);
  void find_centres(const Amounts& amounts, const Source& source);
  void copy_cells(const Costs& costs, const Job& job);
  static void group(Side& side, size_t size, const Amounts& amounts);

  Side rows_;
  Side columns_;
  std::vector<Profile> profiles_;
  std::vector<double> cells_;  // Or coordinates.
  Source source_;
};

}  // namespace pvcore::transport
