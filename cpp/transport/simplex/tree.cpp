#include "transport/simplex/tree.hpp"

#include <algorithm>
#include <utility>

namespace pvcore::transport {

void Tree::build(const Network& network, std::span<const Link> links) {
  network_ = network;
  const size_t nodes = network.nodes();
  parent_.assign(nodes, -1);
  stay_.assign(round_up(nodes, kNodesPerStep), 2);
  flow_.assign(stay_.size(), 0);
  scratch_.resize(2 * nodes);
  nodes_.clear();

  // An arrival is first counted from the parent's.
  auto& arrivals = scratch_;
  arrivals[network.root()] = 0;
  for (const auto [node, parent] : links) {
    parent_[node] = parent;
    arrivals[node] = stay_[parent] - 1;
    stay_[parent] += stay_[node];
  }
  tour_.reset(nodes);
  tour_.place(network.root(), 0);
  for (auto link = links.rbegin(); link != links.rend(); ++link) {
    tour_.place(link->node, arrivals[link->node] += arrivals[link->parent]);
    nodes_.push_back(link->node);
  }
  tour_.lay_out(stay_);
}

void Tree::list_nodes() {
  const std::span tour(scratch_.data(), stay_[network_.root()]);
  std::ranges::fill(tour, -1);
  for (const Node node : nodes_) tour[tour_.arrival(node)] = node;
  size_t count = 0;
  for (const Node node : tour) {
    tour[count] = node;
    count += node >= 0;
  }
  std::ranges::copy(tour.first(count), nodes_.begin());
}

void Tree::carry(const Amounts& amounts, std::span<const Candidate> full) {
  for (const Node node : nodes_) flow_[node] = amounts[node];
  for (const auto& [cost, route] : full) {
    const Units room = amounts.room(reversed(route));
    flow_[route.tail] -= room;
    flow_[route.head] -= room;
  }
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
    flow_[parent_[*node]] -= flow_[*node];
  }
  flow_[network_.root()] = 0;
  capped_ = amounts.capped() ? &amounts : nullptr;
  if (!capped_) return;
  capacity_.resize(network_.nodes());
  for (const Node node : nodes_) capacity_[node] = amounts.room(route_above(node));
}

bool Tree::price(const Costs& costs) {
  for (const Node node : nodes_) {
    const double cost = costs(route_above(node));
    if (cost == kInfinity) return false;
    const Units step = (network_.is_row(node) ? 1 : -1) * rounded(cost);
    tour_.set_price(node, tour_.price(parent_[node]) + step);
  }
  return true;
}

bool Tree::hang_at(std::span<const double> guess, double penalty) {
  bool unserved = false;
  Units shift = 0;
  for (const Node node : nodes_) {
    if (parent_[node] == network_.root()) {
      const double extra = network_.gives(node) ? 0 : network_.is_row(node) ? penalty : -penalty;
      shift = rounded(guess[node] - guess.back() + extra) - tour_.price(node);
      unserved |= !network_.gives(node);
    }
    tour_.set_price(node, tour_.price(node) + shift);
  }
  return unserved;
}

void Tree::copy_prices(std::vector<double>& prices) const {
  prices.resize(network_.nodes());
  for (Node node = 0; node < network_.root(); ++node) {
    prices[node] =
        holds(node) ? static_cast<double>(tour_.price(node)) : network_.absent_price(node);
  }
  prices.back() = 0;
}

std::pair<Tree::Path, Tree::Path> Tree::climb(Node one, Node other) {
  Node *const ones = scratch_.data(), *const others = ones + network_.nodes();
  const std::int32_t at_one = tour_.arrival(one), at_other = tour_.arrival(other);
  size_t from_one = 0, from_other = 0;
  // Two climbs at once do not wait for each other's loads.
  while (!in_subtree(at_other, one) && !in_subtree(at_one, other)) {
    ones[from_one++] = std::exchange(one, parent_[one]);
    others[from_other++] = std::exchange(other, parent_[other]);
  }
  const bool one_is_top = in_subtree(at_other, one);
  while (!one_is_top && one != other) ones[from_one++] = std::exchange(one, parent_[one]);
  while (other != one) others[from_other++] = std::exchange(other, parent_[other]);
  return {{{ones, from_one}}, {{others, from_other}}};
}

// Rows and columns alternate on a path, and so do the routes that lose and gain flow.
template <bool kHighestWins>
void Tree::find_narrowest(Path& path, bool first_loses) const {
  Units least = path.room;
  size_t narrowest = 0;
  const auto meet = [&](size_t k, Units room) {
    narrowest = (kHighestWins ? room <= least : room < least) ? k : narrowest;
    least = std::min(least, room);
  };
  const auto nodes = path.nodes;
  if (capped_) {
    for (size_t k = 0; k < nodes.size(); ++k) {
      const Units flow = flow_[nodes[k]];
      meet(k, (k % 2 == 0) == first_loses ? flow : capacity_[nodes[k]] - flow);
    }
  } else {
    for (size_t k = 0; k < nodes.size(); k += 2) meet(k, flow_[nodes[k]]);
  }
  path.room = least;
  path.narrowest = narrowest;
}

// The flow goes from the top down to the new route, across it and up again. Of the routes that then
// have no more room, the last on that way must leave.
Candidate Tree::enter(Candidate entering) {
  const Route route = entering.route;
  const Units reduced_cost = reduced(entering);
  const bool filling = !network_.is_reversed(route);
  const Node from = network_.rows_give ? route.tail : route.head;
  const Node to = network_.rows_give ? route.head : route.tail;
  auto [down, up] = climb(from, to);
  find_narrowest<false>(down, filling);
  find_narrowest<true>(up, filling);
  const Units capacity = capped_ ? capped_->room(filling ? route : reversed(route)) : kUnlimited;
  const Units room = std::min({down.room, up.room, capacity}), amount = filling ? room : -room;
  if (capacity < up.room && capacity <= down.room) {
    send(down.nodes, -amount, 0);
    send(up.nodes, -amount, 0);
    return {-entering.cost, reversed(route)};
  }

  const bool upward = up.room == room;
  const Path &inner = upward ? up : down, &outer = upward ? down : up;
  const Node top = inner.nodes[inner.narrowest], first = inner.nodes.front();
  const bool emptied = (inner.narrowest % 2 == 0) == filling;
  Route left = emptied ? route_above(top) : reversed(route_above(top));
  // A taker that is served has no more use for the root. A loop there never gains.
  if (parent_[top] == network_.root() && !network_.gives(top)) left = {parent_[top], parent_[top]};
  const Candidate leaving{tour_.price(left.tail) - tour_.price(left.head), left};
  if (capped_) {
    Units passed = capacity;
    for (const Node node : inner.nodes.first(inner.narrowest + 1))
      std::swap(passed, capacity_[node]);
  }
  exchange(inner, outer, upward ? from : to, amount,
           first == route.tail ? reduced_cost : -reduced_cost);
  if (!filling) flow_[first] += capacity;
  return leaving;
}

void Tree::replace(Node leaving, Route route, Units reduced_cost) {
  const bool tail_inside = in_subtree(tour_.arrival(route.tail), leaving);
  const Node inside = tail_inside ? route.tail : route.head;
  const Node outside = tail_inside ? route.head : route.tail;
  auto [inner, outer] = climb(inside, outside);
  inner.narrowest = std::ranges::find(inner.nodes, leaving) - inner.nodes.begin();
  exchange(inner, outer, outside, -flow_[leaving], tail_inside ? reduced_cost : -reduced_cost);
}

// Sends `amount` round the cycle, cuts off the subtree below the inner path's narrowest route, and
// hangs it from `parent` by that path's first node. Its prices move by `change`.
void Tree::exchange(const Path& inner, const Path& outer, Node parent, Units amount, Units change) {
  const auto stem = inner.nodes.first(inner.narrowest + 1);
  const std::int32_t length = stay_[stem.back()];
  tour_.move(stem, parent, change, stay_);
  Units step = -amount, flow = amount;
  std::int32_t stay = length;
  for (const Node node : stem) {
    stay = length - std::exchange(stay_[node], stay);
    flow = std::exchange(flow_[node], flow) + step;
    parent_[node] = std::exchange(parent, node);
    step = -step;
  }
  send(inner.nodes.subspan(stem.size()), step, -length);
  send(outer.nodes, -amount, length);
  if (tour_.worn()) tour_.lay_out(stay_);
}

void Tree::send(std::span<const Node> path, Units amount, std::int32_t growth) {
  for (const Node node : path) {
    stay_[node] += growth;
    flow_[node] += std::exchange(amount, -amount);
  }
}

}  // namespace pvcore::transport
