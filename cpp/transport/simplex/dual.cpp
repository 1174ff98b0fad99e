#include "transport/simplex/dual.hpp"

#include <algorithm>

namespace pvcore::transport {

bool Dual::suits(const Source& source) {
  const auto [fewer, more] = std::minmax(source.rows, source.columns);
  return source.is_dense() && more < 10 * fewer + 1024 && fewer + more < kMostDualNodes - 64 &&
         source.places() <= 1 << 18;
}

bool Dual::mend(Tree& tree, Costs& costs, std::span<const double> prices, const Job& job) {
  const Network& network = tree.network();
  floors_.assign(round_up(network.nodes(), kNodesPerStep), 0);
  for (const Node node : tree.nodes()) floors_[node] = !network.gives(node);

  // Where costs tie, pivots move no price and lead nowhere fast.
  const auto budget = tree.nodes().size() * 3 / 2 + 8;
  for (size_t work = 0; work < budget;) {
    const Node leaving = tree.steepest(floors_);
    if (leaving < 0) return true;
    if (work == 0) copy_costs(tree, costs, prices);
    const auto route = cheapest_across(tree, leaving);
    if (!route) break;
    const Units reduced_cost = tree.reduced({rounded(costs(*route)), *route});
    tree.replace(leaving, *route, reduced_cost);
    work += std::abs(reduced_cost) > kLeastGain ? 1 : 3;
  }
  job.checkpoint();
  return false;
}

void Dual::copy_costs(const Tree& tree, Costs& costs, std::span<const double> prices) {
  const Network& network = tree.network();
  const size_t height = round_up(network.rows + 1, kNodesPerStep);
  const size_t width = round_up(network.columns + 1, kNodesPerStep);
  bool changed = rows_.count != network.rows || columns_.count != network.columns;
  const auto prepare = [&](Side& side, Node first, Node count, size_t padded, float sign) {
    side.first = first;
    side.count = count;
    side.sign = sign;
    if (changed) side.cells.assign(height * width, kNever);
    side.prices.resize(padded);
    side.bases.assign(padded, kNever);
    for (Node k = 0; k < count; ++k) side.bases[k] = tree.holds(first + k) ? 0 : kNever;
  };
  prepare(rows_, 0, network.rows, height, -1);
  prepare(columns_, network.rows, network.columns, width, 1);

  for (Node row = 0; row < network.rows; ++row) {
    if (!tree.holds(row)) continue;
    float* const cells = &rows_.cells[row * width];
    const Row routes = costs.row(row, {prices}, 0, costs.memory());
    const bool differs =
        tree.tour().kernels().narrow(routes.cells, routes.scale, routes.count, cells);
    if (!differs && !changed) continue;
    for (Node j = 0; j < network.columns; ++j) columns_.cells[j * height + row] = cells[j];
  }
  const auto set = [&](Node i, Node j, bool free) {
    rows_.cells[i * width + j] = columns_.cells[j * height + i] = free ? 0 : kNever;
  };
  for (Node i = 0; i < network.rows; ++i) set(i, network.columns, network.rows_give);
  for (Node j = 0; j < network.columns; ++j) set(network.rows, j, !network.rows_give);
}

// Returns about how many of the side's nodes lie on the wanted side of the cut.
size_t Dual::cut(const Tree& tree, Side& side, Node leaving, bool inside) const {
  const size_t count =
      tree.side_of_cut(leaving, inside, side.first, side.sign, side.bases, side.prices);
  side.prices[side.count] = inside ? kNever : 0;
  return count;
}

// A row's subtree lacks supply, and needs a route into it; a column's needs a route out.
std::optional<Route> Dual::cheapest_across(const Tree& tree, Node leaving) {
  const Network& network = tree.network();
  const size_t tails = cut(tree, rows_, leaving, !network.is_row(leaving));
  const size_t heads = cut(tree, columns_, leaving, network.is_row(leaving));
  const bool by_row = tails * (columns_.prices.size() + 32) <= heads * (rows_.prices.size() + 32);
  const Side& lines = by_row ? rows_ : columns_;
  const Side& places = by_row ? columns_ : rows_;
  const auto [line, place] = tree.tour().kernels().cheapest_crossing(
      lines.cells.data(), {lines.prices.data(), static_cast<size_t>(lines.count) + 1},
      {places.prices.data(), places.prices.size()});
  if (line < 0) return std::nullopt;
  return Route{rows_.node(network, by_row ? line : place),
               columns_.node(network, by_row ? place : line)};
}

}  // namespace pvcore::transport
