#include "transport/start/guess.hpp"

#include <algorithm>

#include "transport/costs/scans.hpp"
#include "transport/solver.hpp"

namespace pvcore::transport {

Guess::Guess() = default;
Guess::Guess(Guess&&) noexcept = default;
Guess::~Guess() = default;

void Guess::make(const Amounts& amounts, Costs& costs, std::vector<double>& prices,
                 const Job& job) {
  const Network& network = amounts.network();
  prices.assign(network.nodes(), -kInfinity);
  prices.back() = 0;
  const auto of_rows = std::span(prices).first(network.rows);
  const auto of_columns = std::span(prices).subspan(network.rows, network.columns);
  const auto admit_all_rows = [&] {
    for (Node row = 0; row < network.rows; ++row) of_rows[row] = amounts[row] > 0 ? 0 : -kInfinity;
  };
  if (coarse_.merge(amounts, costs, job)) {
    if (!coarse_solver_) coarse_solver_ = std::make_unique<Solver>();
    const Problem coarse = coarse_.problem();
    const auto rough = coarse_solver_->rough_prices(coarse, job).first(coarse.cost.rows);
    if (coarse.cost.is_points()) {
      std::vector<double> known(rough.size());
      std::ranges::transform(rough, known.begin(),
                             [&](double price) { return costs.to_units(price); });
      costs.least_from_points(coarse.cost.from, known, of_columns, job);
    } else {
      for (size_t k = 0; k < rough.size(); ++k) of_rows[coarse_.rows()[k]] = rough[k];
      column_minima(costs, {prices}, of_columns, job);
    }
  } else {
    admit_all_rows();
    column_minima(costs, {prices}, of_columns, job);
  }

  // Each node gets the price at which its best route breaks even. That may be to keep its amount.
  double largest = 0;
  const auto settle = [&](Node first, Node last) {
    for (Node node = first; node < last; ++node) {
      double least = std::isinf(prices[node]) ? 0 : prices[node];
      if (amounts.has_spare() && network.gives(node)) least = std::min(least, 0.0);
      prices[node] = network.is_row(node) ? least : -least;
      if (amounts[node] == 0) prices[node] = network.absent_price(node);
      if (amounts[node] > 0) largest = std::max(largest, std::abs(least));
    }
  };
  settle(network.rows, network.root());
  admit_all_rows();
  row_minima(costs, {prices}, of_rows, job);
  settle(0, network.rows);

  // Nodes compete, so most pay more than for their best route.
  const double factor = costs.focus_on(16 * largest);
  for (double& price : prices) price *= factor;
}

}  // namespace pvcore::transport
