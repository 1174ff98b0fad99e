#pragma once

// Searches for the routes of least reduced cost.

#include <algorithm>
#include <bit>

#include "transport/costs.hpp"

namespace pvcore::transport {

struct Candidate {
  Units cost;
  Route route;
};

// Calls `visit` with the place of each bit that `mark_ties` has set.
template <class Visit>
void for_each_mark(std::span<const std::uint64_t> words, Visit visit) {
  for (size_t k = 0; k < words.size(); ++k) {
    for (auto word = words[k]; word != 0; word &= word - 1) {
      visit(static_cast<Node>(k * 64) + std::countr_zero(word));
    }
  }
}

// Calls `take(route, cost, reduced cost)` for each strand's best route, if that is under the bound.
// Long rows are cut into stretches, so that there are about four strands for each row and column.
template <class Take>
void scan_matrix(const Network& network, Costs& costs, std::span<const double> prices, double bound,
                 const Job& job, Take take) {
  const size_t rows = network.rows, columns = network.columns;
  const size_t width = round_up(blocks_of(columns, 1 + columns / (2 * rows + 1)), kStrands);
  const double scale = costs.scale();
  for (Node row = 0; row < network.rows; ++row) {
    checkpoint_at(row, network, job);
    if (prices[row] == -kInfinity) continue;
    const double* cells = costs.row(row);
    const PricedRow whole{cells, scale, &prices[rows], columns};
    if (bound < kInfinity && costs.kernels().minimum(whole) - prices[row] >= bound) continue;
    for (size_t first = 0; first < columns; first += width) {
      const PricedRow stretch{cells + first, scale, whole.prices + first,
                              std::min(width, columns - first)};
      // Rows start at different places, or with tied costs they would all want the same columns.
      const size_t start = scattered(row, stretch.count);
      StrandMinima minima;
      costs.kernels().strand_minima(stretch, start, minima);
      for (size_t k = 0; k < kStrands; ++k) {
        const double reduced = minima.value[k] - prices[row];
        if (!(reduced < bound)) continue;
        const Node column = static_cast<Node>(first) + static_cast<Node>(minima.place[k]);
        take(Route{row, network.rows + column}, cells[column] * scale, reduced);
      }
    }
  }
}

template <class Take>
void scan_root(const Network& network, const Costs& costs, std::span<const double> prices,
               double bound, Take take) {
  for (Node giver = network.first_giver(); giver < network.end_of_givers(); ++giver) {
    const Route route = route_between(network, giver, network.root());
    const double cost = costs.of_keeping(giver);
    const double reduced = cost - prices[route.tail] + prices[route.head];
    if (reduced < bound) take(route, cost, reduced);
  }
}

}  // namespace pvcore::transport
