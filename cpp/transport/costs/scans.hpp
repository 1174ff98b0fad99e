#pragma once

// Passes over all routes, on as many threads as pay. Their results do not depend on the threads.
// Each leaves out the rows and columns that have an absent price.

#include <functional>

#include "transport/amounts.hpp"
#include "transport/costs/costs.hpp"

namespace pvcore::transport {

// A route that a scan has found.
struct Offer {
  double cost;
  double reduced;
  Route route;
};

// Adds some of each row's best routes under the bound: about four for each row and column, and
// more in a row with a large amount.
void best_routes(Costs& costs, const Amounts& amounts, const Query& query, std::vector<Offer>& out,
                 const Job& job);

// Adds each row's best route under the bound among a few neighbouring columns, which change from
// row to row and from turn to turn. For a dense matrix that hides no route.
void sampled_routes(Costs& costs, Query query, std::uint32_t turn, std::vector<Offer>& out);

// Adds the routes within the bound, or a sample of `most` from a row that has more.
void routes_within(Costs& costs, const Query& query, size_t most, std::vector<Offer>& out,
                   const Job& job);

// Adds the givers' routes to the root that are under the bound.
void routes_to_root(const Costs& costs, const Query& query, std::vector<Offer>& out);

// For each row, the least of cost + the column's price; for each column, the least of cost - the
// row's price. Infinite if there is no route. The query must have no bound.
void row_minima(Costs& costs, const Query& query, std::span<double> least, const Job& job);
void column_minima(Costs& costs, const Query& query, std::span<double> least, const Job& job);

// Prices with the digits that lie below a unit.
struct FinePrices {
  std::span<const double> prices;
  std::span<const double> corrections;
  double largest_correction;
};

// Whether `test(row, routes, their columns' corrections)` holds for every row. The routes include
// all whose corrected reduced cost is within the bound.
using RowTest = std::function<bool(Node, const Row&, const double*)>;
bool all_rows(Costs& costs, const FinePrices& fine, double bound, const Job& job,
              const RowTest& test);

// For each row in turn, the columns whose corrected reduced cost is within the bound.
void for_each_row_of_ties(Costs& costs, const FinePrices& fine, double bound, const Job& job,
                          const std::function<void(Node, std::vector<Node>&)>& visit);

}  // namespace pvcore::transport
