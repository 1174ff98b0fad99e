#include "transport/start/sinkhorn.hpp"

namespace pvcore::transport {

void Sinkhorn::balance(const Amounts& amounts, std::span<const Offer> routes, double blur,
                       std::span<float> keys, std::span<double> prices) {
  constexpr int kSweeps = 6;
  const Network& network = amounts.network();
  const Node root = network.root();
  const double unit = 0.5 * root / static_cast<double>(amounts.total());
  masses_.resize(network.nodes());
  for (Node node = 0; node <= root; ++node) {
    const Units amount = node < root ? amounts[node] : amounts.spare();
    masses_[node] = static_cast<float>(static_cast<double>(amount) * unit);
  }
  factors_ = masses_;
  factors_[root] = 1;
  const auto rate = static_cast<float>(-1 / blur);
  for (float& key : keys) key = std::exp2(std::clamp(key * rate, -40.0f, 20.0f));

  // A row's routes lie together, and each sum would wait for the last: so four stretches take
  // turns.
  const auto gather = [&](Node Route::* at, Node Route::* from) {
    const auto add = [&](size_t k) {
      sums_[routes[k].route.*at] += keys[k] * factors_[routes[k].route.*from];
    };
    const size_t quarter = keys.size() / 4;
    for (size_t k = 0; k < quarter; ++k) {
      for (size_t stretch = 0; stretch < 4; ++stretch) add(stretch * quarter + k);
    }
    for (size_t k = 4 * quarter; k < keys.size(); ++k) add(k);
  };
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    sums_.assign(network.nodes(), 0);
    gather(&Route::head, &Route::tail);
    rescale(network.rows, network.rows_give ? root + 1 : root);
    gather(&Route::tail, &Route::head);
    rescale(0, network.rows);
    if (!network.rows_give) rescale(root, root + 1);
  }

  for (Node node = 0; node <= root; ++node) {
    const bool sends = node < root ? network.is_row(node) : !network.rows_give;
    prices[node] -= (sends ? blur : -blur) * std::log2(sums_[node]);
  }
  for (size_t k = 0; k < keys.size(); ++k) {
    keys[k] = sums_[routes[k].route.tail] * sums_[routes[k].route.head] / keys[k];
  }
}

// The list may lack a node's routes, so no price moves by more than a dozen blurs.
void Sinkhorn::rescale(Node first, Node last) {
  for (Node node = first; node < last; ++node) {
    sums_[node] = std::clamp(sums_[node], 0x1p-12f, 0x1p12f);
    factors_[node] = masses_[node] / sums_[node];
  }
}

}  // namespace pvcore::transport
