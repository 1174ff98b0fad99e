#include "transport/start/coarse.hpp"

#include <algorithm>
#include <numeric>

namespace pvcore::transport {
namespace {

using Profile = Coarse::Profile;

constexpr Node kFewestNodes = 150;

float distance(const Profile& a, const Profile& b) {
  float sum = 0;
  for (size_t k = 0; k < a.costs.size(); ++k) sum += std::abs(a.costs[k] - b.costs[k]);
  return sum;
}

// Halves the set along its widest probe, again and again, so that each `size` in a row are alike.
void arrange(std::span<Profile> profiles, size_t size, const Job& job) {
  if (profiles.size() <= size) return;
  if (profiles.size() > 10'000) job.checkpoint();
  auto low = profiles[0].costs, high = low;
  for (size_t p = 1; p < profiles.size(); p += 1 + profiles.size() / 32) {
    for (size_t k = 0; k < low.size(); ++k) {
      low[k] = std::min(low[k], profiles[p].costs[k]);
      high[k] = std::max(high[k], profiles[p].costs[k]);
    }
  }
  for (size_t k = 0; k < low.size(); ++k) high[k] -= low[k];
  const auto widest = std::ranges::max_element(high) - high.begin();
  const size_t half = blocks_of(profiles.size(), size) / 2 * size;
  std::ranges::nth_element(profiles, profiles.begin() + half, {},
                           [&](const Profile& profile) { return profile.costs[widest]; });
  arrange(profiles.first(half), size, job);
  arrange(profiles.subspan(half), size, job);
}

}  // namespace

bool Coarse::merge(const Amounts& amounts, const Costs& costs, const Job& job) {
  const Network& network = amounts.network();
  const Source& source = costs.source();
  if (network.root() < kFewestNodes || source.is_sparse() || amounts.capped()) return false;
  rows_.nodes.clear();
  columns_.nodes.clear();
  for (Node node = 0; node < network.root(); ++node) {
    if (amounts[node] > 0) (network.is_row(node) ? rows_ : columns_).nodes.push_back(node);
  }
  const size_t rows = rows_.nodes.size(), columns = columns_.nodes.size();
  const size_t fewer = std::min(rows, columns), more = std::max(rows, columns);
  if (rows + columns < kFewestNodes || fewer < 2) return false;

  // In a thin problem any sample of the long side tells the short side's prices.
  const bool thin = more > 16 * fewer;
  const bool by_likeness = more < 256 * fewer && rows_resemble(network, costs);
  if (!thin && !by_likeness) return false;

  const bool by_points = source.is_points() && costs.minimises();
  size_t most = more / (by_points ? 4 : 6) + 1;
  while (!by_points && std::min(most, rows) * std::min(most, columns) > 64 * (rows + columns))
    most -= most / 8;
  for (Side* side : {&rows_, &columns_}) {
    const size_t size = blocks_of(side->nodes.size(), most);
    if (by_likeness && size > 1) sort_by_likeness(network, costs, *side, size, job);
    group(*side, size, amounts);
  }

  by_points ? find_centres(amounts, source) : copy_cells(costs, job);
  return true;
}

// A group stands at its centre of mass, so that on the whole nothing has moved.
void Coarse::find_centres(const Amounts& amounts, const Source& source) {
  const size_t axes = source.from.columns, rows = rows_.leaders.size();
  cells_.assign((rows + columns_.leaders.size()) * axes, 0);
  for (const Side* side : {&rows_, &columns_}) {
    for (size_t k = 0; k < side->nodes.size(); ++k) {
      const Node node = side->nodes[k];
      const size_t group = k / side->group_size, centre = side == &rows_ ? group : rows + group;
      const auto point = side == &rows_ ? source.from.row(node) : source.to.row(node - source.rows);
      const double share = static_cast<double>(amounts[node]) / side->amounts[group];
      for (size_t axis = 0; axis < axes; ++axis)
        cells_[centre * axes + axis] += share * point[axis];
    }
  }
  source_ = {Matrix<const double>{cells_.data(), rows, axes},
             {cells_.data() + rows * axes, columns_.leaders.size(), axes},
             source.metric};
}

void Coarse::copy_cells(const Costs& costs, const Job& job) {
  cells_.resize(rows_.leaders.size() * columns_.leaders.size());
  auto cell = cells_.begin();
  double dearest = 0;
  for (const Node row : rows_.leaders) {
    job.checkpoint();
    for (const Node column : columns_.leaders) {
      const double cost = *cell++ = costs({row, column});
      dearest = std::max(dearest, cost < kInfinity ? std::abs(cost) : 0);
    }
  }
  std::ranges::replace(cells_, kInfinity, 2 * dearest);
  source_ = {cells_.data(), rows_.leaders.size(), columns_.leaders.size()};
}

void Coarse::take_profiles(const Network& network, const Costs& costs, const Side& side,
                           size_t step) {
  const auto& others = (&side == &rows_ ? columns_ : rows_).nodes;
  profiles_.clear();
  for (size_t place = 0; place < side.nodes.size(); place += step) {
    Profile& profile = profiles_.emplace_back(Profile{{}, side.nodes[place]});
    for (std::uint32_t k = 0; k < profile.costs.size(); ++k) {
      const Node probe = others[scattered(k, others.size())];
      const double cost = costs(route_between(network, profile.node, probe));
      profile.costs[k] = static_cast<float>(std::min(cost, 0x1p50));
    }
  }
}

// Among a few dozen rows, is the nearest much nearer than the rest? With distances it is, and with
// costs drawn one by one it is not: merging those would only mislead.
bool Coarse::rows_resemble(const Network& network, const Costs& costs) {
  const Side& side = rows_.nodes.size() >= columns_.nodes.size() ? rows_ : columns_;
  take_profiles(network, costs, side, blocks_of(side.nodes.size(), 32));

  // Forbidden routes, or a penalty that stands for them, would drown the other costs.
  float dearest = -std::numeric_limits<float>::max();
  for (const Profile& profile : profiles_)
    dearest = std::max(dearest, std::ranges::max(profile.costs));
  size_t barred = 0;
  for (const Profile& profile : profiles_) barred += std::ranges::count(profile.costs, dearest);
  if (barred > profiles_.size() / 2) return false;

  float nearest = 0, all = 0;
  for (const Profile& one : profiles_) {
    float least = std::numeric_limits<float>::max();
    for (const Profile& other : profiles_) {
      const float apart = distance(one, other);
      all += apart;
      if (&one != &other) least = std::min(least, apart);
    }
    nearest += least;
  }
  return nearest * static_cast<float>(profiles_.size()) < 0.42f * all;
}

// Within each group the most typical member comes first.
void Coarse::sort_by_likeness(const Network& network, const Costs& costs, Side& side, size_t size,
                              const Job& job) {
  take_profiles(network, costs, side, 1);
  // An offset on all of a node's costs changes its price and no other.
  for (auto& [probed, node] : profiles_) {
    const float mean = std::accumulate(probed.begin(), probed.end(), 0.0f) / probed.size();
    for (float& cost : probed) cost -= mean;
  }
  arrange(profiles_, size, job);
  for (size_t first = 0; first < profiles_.size(); first += size) {
    const std::span members(&profiles_[first], std::min(size, profiles_.size() - first));
    Profile mean{};
    for (const Profile& member : members) {
      for (size_t k = 0; k < mean.costs.size(); ++k) mean.costs[k] += member.costs[k];
    }
    for (float& cost : mean.costs) cost /= static_cast<float>(members.size());
    const auto from_mean = [&](const Profile& member) { return distance(member, mean); };
    std::swap(members[0], *std::ranges::min_element(members, {}, from_mean));
  }
  std::ranges::transform(profiles_, side.nodes.begin(), &Profile::node);
}

void Coarse::group(Side& side, size_t size, const Amounts& amounts) {
  side.group_size = size;
  side.leaders.clear();
  side.amounts.assign(blocks_of(side.nodes.size(), size), 0);
  for (size_t first = 0; first < side.nodes.size(); first += size) {
    Units amount = 0;
    for (size_t k = first; k < std::min(first + size, side.nodes.size()); ++k) {
      amount += amounts[side.nodes[k]];
    }
    side.amounts[side.leaders.size()] = static_cast<double>(amount);
    side.leaders.push_back(side.nodes[first]);
  }
}

}  // namespace pvcore::transport
