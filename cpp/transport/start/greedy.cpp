#include "transport/start/greedy.hpp"

#include <algorithm>

namespace pvcore::transport {

std::span<const Link> Greedy::plan(const Amounts& amounts, Costs& costs,
                                   std::span<const double> prices, bool sharp, Primal& primal,
                                   const Job& job) {
  begin(amounts);
  if (sharp && !amounts.capped()) fill_from_leaves(primal.candidates());
  std::erase_if(primal.candidates(), [&](Candidate candidate) {
    const auto [cost, route] = candidate;
    if (!open(route.tail) || !open(route.head) || fill(route, amounts.room(route))) return false;
    primal.full().push_back({-cost, reversed(route)});
    return true;
  });
  if (costs.source().is_dense() && !amounts.capped()) {
    fill_from_matrix(costs, prices, job);
  } else {
    fill_from_scans(amounts, costs, prices, primal, job);
  }
  return finish();
}

std::span<const Link> Greedy::in_order(const Amounts& amounts, const Source& points) {
  begin(amounts);
  list_open();
  std::ranges::stable_sort(open_rows_, {}, [&](Node row) { return points.from(row, 0); });
  std::ranges::stable_sort(open_columns_, {},
                           [&](Node column) { return points.to(column - points.rows, 0); });
  // A row that is used up stays open, to take the next column and so keep the tree in one piece.
  auto row = open_rows_.begin();
  for (const Node column : open_columns_) {
    for (fill({*row, column}); open(column);) fill({*++row, column});
  }
  return finish();
}

void Greedy::begin(const Amounts& amounts) {
  network_ = amounts.network();
  links_.clear();
  left_.assign(network_.nodes(), -1);
  for (Node node = 0; node < network_.root(); ++node) {
    if (amounts[node] > 0) left_[node] = amounts[node];
  }
}

std::span<const Link> Greedy::finish() {
  for (Node node = 0; node < network_.root(); ++node) {
    if (open(node)) links_.push_back({node, network_.root()});
  }
  return links_;
}

// Returns false if the route is full before either end is done. When both run out, the giver stays
// open: it may hang by an empty route, and the taker may not.
bool Greedy::fill(Route route, Units room) {
  const Node giver = network_.rows_give ? route.tail : route.head;
  const Node taker = network_.rows_give ? route.head : route.tail;
  if (room < left_[taker] && room <= left_[giver]) {
    left_[giver] -= room;
    left_[taker] -= room;
    return false;
  }
  const Link link = left_[taker] <= left_[giver] ? Link{taker, giver} : Link{giver, taker};
  left_[link.parent] -= left_[link.node];
  left_[link.node] = -1;
  links_.push_back(link);
  return true;
}

// In a tree, each leaf's amount decides the flow on its route. So Kruskal's forest of the cheapest
// candidates is filled from its leaves inwards.
void Greedy::fill_from_leaves(std::span<const Candidate> candidates) {
  forest_.resize(network_.root());
  for (Node node = 0; node < network_.root(); ++node) forest_[node] = {node, 0, 0};
  const auto set_of = [&](Node node) {
    while (forest_[node].set != node) {
      forest_[node].set = forest_[forest_[node].set].set;
      node = forest_[node].set;
    }
    return node;
  };
  const auto meet = [&](Node node, Node neighbour, Node change) {
    forest_[node].degree += change;
    forest_[node].neighbours ^= neighbour;
  };
  const size_t likely = std::min(candidates.size(), network_.nodes() * 6 / 5);
  for (const auto& [cost, route] : candidates.first(likely)) {
    if (network_.at_root(route) || set_of(route.tail) == set_of(route.head)) continue;
    forest_[set_of(route.tail)].set = set_of(route.head);
    meet(route.tail, route.head, 1);
    meet(route.head, route.tail, 1);
  }
  auto& leaves = open_rows_;
  leaves.clear();
  for (Node node = 0; node < network_.root(); ++node) {
    if (forest_[node].degree == 1) leaves.push_back(node);
  }
  for (size_t k = 0; k < leaves.size(); ++k) {
    const Node leaf = leaves[k], neighbour = forest_[leaf].neighbours;
    if (forest_[leaf].degree == 0) continue;
    if (open(leaf) && open(neighbour)) fill(route_between(network_, leaf, neighbour));
    meet(neighbour, leaf, -1);
    if (forest_[neighbour].degree == 1) leaves.push_back(neighbour);
  }
}

void Greedy::list_open() {
  open_rows_.clear();
  open_columns_.clear();
  for (Node node = 0; node < network_.root(); ++node) {
    if (open(node)) (network_.is_row(node) ? open_rows_ : open_columns_).push_back(node);
  }
}

// Scans among the open nodes, for as long as that closes a fair share of them.
void Greedy::fill_from_scans(const Amounts& amounts, Costs& costs, std::span<const double> prices,
                             Primal& primal, const Job& job) {
  open_prices_.assign(prices.begin(), prices.end());
  for (size_t filled = 1, open_nodes = 0; filled > open_nodes / 16;) {
    filled = open_nodes = 0;
    for (Node node = 0; node < network_.root(); ++node) {
      if (!open(node)) open_prices_[node] = network_.absent_price(node);
      open_nodes += open(node);
    }
    offers_.clear();
    costs.hide(primal.full());
    best_routes(costs, amounts, {open_prices_}, offers_, job);
    std::ranges::stable_sort(offers_, {}, &Offer::reduced);
    for (const auto& [cost, reduced, route] : offers_) {
      if (!open(route.tail) || !open(route.head) || !costs.fits(cost)) continue;
      if (!fill(route, amounts.room(route)))
        primal.full().push_back({-rounded(cost), reversed(route)});
      ++filled;
    }
  }
}

// Each open node of the more numerous side takes its cheapest open partners.
void Greedy::fill_from_matrix(const Costs& costs, std::span<const double> prices, const Job& job) {
  list_open();
  const bool by_row = open_rows_.size() >= open_columns_.size();
  auto& partners = by_row ? open_columns_ : open_rows_;
  for (const Node node : by_row ? open_rows_ : open_columns_) {
    while (open(node)) {
      if (links_.size() % 256 == 255) job.checkpoint();
      double least = kInfinity;
      size_t best = 0;
      for (size_t k = 0; k < partners.size(); ++k) {
        const Route route = route_between(network_, node, partners[k]);
        const double reduced = costs(route) - prices[route.tail] + prices[route.head];
        best = reduced < least ? k : best;
        least = std::min(least, reduced);
      }
      if (least == kInfinity) break;
      const Route route = route_between(network_, node, partners[best]);
      if (!costs.fits(costs(route))) break;
      fill(route);
      if (!open(partners[best])) partners.erase(partners.begin() + best);
    }
  }
}

}  // namespace pvcore::transport
