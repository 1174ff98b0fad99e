#include "transport/start/sinkhorn.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"

namespace pvcore::transport {
namespace {

// The list may lack a node's routes, so no price moves by more than a dozen blurs.
constexpr float kMostFactor = 0x1p12f;

// A route this many blurs from breaking even counts as empty, or as full.
constexpr double kFarBlurs = 12;

// Going past each node's balance by this share speeds up the slow, smooth changes of price.
constexpr float kOvershoot = 0.7f;

// Threads take this many nodes at a time.
constexpr Node kPart = 1024;

}  // namespace

void Sinkhorn::balance(const Amounts& amounts, std::span<Offer> routes, double blur, int sweeps,
                       std::span<double> prices, const Job& job) {
  const Network& network = amounts.network();
  const Node root = network.root();
  load(amounts, routes, blur);
  order_.resize(network.nodes());
  order_[root] = root;
  sort_by_degree(0, network.rows);
  sort_by_degree(network.rows, root);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    rescale(network.rows, root + network.rows_give, job);
    rescale(0, network.rows, job);
    if (!network.rows_give) rescale(root, root + 1, job);
  }
  for (Node node = 0; node <= root; ++node) {
    const bool sends = node < root ? network.is_row(node) : !network.rows_give;
    prices[node] += (sends ? blur : -blur) * std::log2(factors_[node]);
  }
  for (auto& [cost, reduced, route] : routes)
    reduced = cost - prices[route.tail] + prices[route.head];
}

void Sinkhorn::load(const Amounts& amounts, std::span<const Offer> routes, double blur) {
  const Network& network = amounts.network();
  const Node root = network.root();
  const double unit = 0.5 * root / static_cast<double>(amounts.total());
  const auto mass_of = [&](Units amount) {
    return static_cast<float>(static_cast<double>(amount) * unit);
  };
  masses_.resize(network.nodes());
  for (Node node = 0; node < root; ++node) masses_[node] = mass_of(amounts[node]);
  masses_[root] = mass_of(amounts.spare());
  factors_.assign(network.nodes(), 1);
  held_.assign(network.nodes(), 0);

  const double far = kFarBlurs * blur;
  const auto is_full = [&](const Offer& offer) {
    return amounts.capped() && offer.reduced < -far && amounts.room(offer.route) < amounts.total();
  };
  first_term_.assign(network.nodes() + 1, 0);
  for (const Offer& offer : routes) {
    if (offer.reduced > far || is_full(offer)) continue;
    ++first_term_[offer.route.tail];
    ++first_term_[offer.route.head];
  }
  std::partial_sum(first_term_.begin(), first_term_.end(), first_term_.begin());
  terms_.resize(first_term_.back());
  inverse_capacities_.resize(amounts.capped() ? terms_.size() : 0);
  const double rate = -1 / blur;
  for (const Offer& offer : routes) {
    if (offer.reduced > far) continue;
    const auto [tail, head] = offer.route;
    const float capacity = std::max(mass_of(amounts.room(offer.route)), 1e-12f);
    if (is_full(offer)) {
      held_[tail] += capacity;
      held_[head] += capacity;
      continue;
    }
    const float usual = (tail < root ? masses_[tail] : 1) * (head < root ? masses_[head] : 1);
    const float weight = std::min(usual, capacity) *
                         std::exp2(std::min(static_cast<float>(offer.reduced * rate), 20.0f));
    const size_t of_tail = --first_term_[tail], of_head = --first_term_[head];
    terms_[of_tail] = {head, weight};
    terms_[of_head] = {tail, weight};
    if (amounts.capped())
      inverse_capacities_[of_tail] = inverse_capacities_[of_head] = 1 / capacity;
  }
}

// Short loops of unforeseeable length take longer to end than to run, so each part's nodes take
// their turns in order of degree.
void Sinkhorn::sort_by_degree(Node first, Node last) {
  constexpr size_t kDegrees = 32;
  const auto degree = [&](Node node) {
    return std::min(first_term_[node + 1] - first_term_[node], kDegrees - 1);
  };
  for (Node begin = first; begin < last; begin += kPart) {
    const Node end = std::min(begin + kPart, last);
    Node places[kDegrees] = {};
    for (Node node = begin; node < end; ++node) ++places[degree(node)];
    std::exclusive_scan(places, places + kDegrees, places, begin);
    for (Node node = begin; node < end; ++node) order_[places[degree(node)]++] = node;
  }
}

void Sinkhorn::rescale(Node first, Node last, const Job& job) {
  const auto rescale_part = [&](size_t part) {
    const Node begin = first + static_cast<Node>(part) * kPart, end = std::min(begin + kPart, last);
    for (const Node node : std::span(&order_[begin], end - begin)) {
      inverse_capacities_.empty() ? rescale(node) : rescale_within_capacities(node);
    }
  };
  const size_t parts = blocks_of(last - first, kPart);
  parts > 1 ? parallel_for(job, parts, 10 * kPart, rescale_part) : rescale_part(0);
}

void Sinkhorn::rescale(Node node) {
  float sum = 1e-30f;
  for (size_t k = first_term_[node]; k < first_term_[node + 1]; ++k) {
    sum += terms_[k].weight * factors_[terms_[k].other];
  }
  const float balanced = masses_[node] / sum;
  const float change = std::min(std::max(balanced / factors_[node], 0.5f), 1.5f) - 1;
  factors_[node] =
      std::min(std::max(balanced * (1 + kOvershoot * change), 1 / kMostFactor), kMostFactor);
}

// A step of Newton's method in the factor's logarithm, a little overshot, of at most three blurs.
void Sinkhorn::rescale_within_capacities(Node node) {
  const float factor = factors_[node];
  float sum = held_[node] + 1e-30f, slope = 1e-30f;
  for (size_t k = first_term_[node]; k < first_term_[node + 1]; ++k) {
    const float free = terms_[k].weight * factor * factors_[terms_[k].other];
    const float share = 1 / (1 + free * inverse_capacities_[k]);
    sum += free * share;
    slope += free * share * share;
  }
  const float step = std::log2((masses_[node] + 1e-30f) / sum) * std::min(sum / slope, 1e4f) * 1.3f;
  factors_[node] =
      std::clamp(factor * std::exp2(std::clamp(step, -3.0f, 3.0f)), 1 / kMostFactor, kMostFactor);
}

}  // namespace pvcore::transport
