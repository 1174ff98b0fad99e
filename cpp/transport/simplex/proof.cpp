#include "transport/simplex/proof.hpp"

#include <algorithm>

namespace pvcore::transport {

FinePrices Proof::price(const Tree& tree, const Costs& costs) {
  const Network& network = tree.network();
  tree.copy_prices(prices_);
  corrections_.assign(network.nodes(), 0);
  degrees_.assign(network.nodes(), 0);
  largest_ = 0;
  exact_ = true;
  for (const Node node : tree.nodes()) {
    const Route route = tree.route_above(node);
    const double cost = costs.computed(route, &exact_);
    const double lost = cost - static_cast<double>(rounded(cost));
    // Multiples of this add up without rounding on the longest path.
    exact_ &= static_cast<double>(static_cast<Units>(lost * 0x1p30)) == lost * 0x1p30;
    corrections_[node] = corrections_[tree.parent(node)] + (network.is_row(node) ? lost : -lost);
    largest_ = std::max(largest_, std::abs(corrections_[node]));
    degrees_[route.tail] += !network.at_root(route);
  }
  return fine();
}

// With exact prices a route may tie. Else each one outside the tree must lose by a margin, which
// covers the rounding of the corrections and of the remainders along any cycle.
bool Proof::holds(const Tree& tree, std::span<const Candidate> full, Costs& costs, const Job& job) {
  constexpr double kMargin = 0.5;
  const Network& network = tree.network();
  const auto count_doubtful = costs.kernels().count_doubtful;
  const auto is_doubtful = [&](Route route) {
    bool exact = exact_;
    const double cost = costs.computed(route, &exact);
    return count_doubtful({&cost, 1, &prices_[route.head], 1}, prices_[route.tail],
                          &corrections_[route.head],
                          corrections_[route.tail] + kMargin * !exact) > 0;
  };
  for (const Node node : tree.nodes()) {
    if (!network.gives(node) || tree.parent(node) == network.root()) continue;
    if (is_doubtful(route_between(network, node, network.root()))) return false;
  }
  if (std::ranges::any_of(full, is_doubtful, &Candidate::route)) return false;
  return all_rows(
      costs, fine(), kMargin, job, [&](Node row, const Row& routes, const double* of_columns) {
        const bool exact = exact_ && routes.exact;
        return count_doubtful(routes, prices_[row], of_columns,
                              corrections_[row] + kMargin * !exact) == (exact ? 0 : degrees_[row]);
      });
}

}  // namespace pvcore::transport
