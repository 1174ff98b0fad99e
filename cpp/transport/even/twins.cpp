#include "transport/even/twins.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/random.hpp"

namespace pvcore::transport {

std::uint64_t hash_of(std::uint64_t value, std::uint64_t place) {
  return Random(place, value).bits();
}

void Likeness::reset(size_t most_nodes) { table_.assign(std::bit_ceil(2 * most_nodes), -1); }

Node Likeness::first_like(Node node, std::span<const std::uint64_t> hashes) {
  const size_t mask = table_.size() - 1;
  size_t slot = hashes[node] & mask;
  while (table_[slot] >= 0 && hashes[table_[slot]] != hashes[node]) slot = (slot + 1) & mask;
  if (table_[slot] < 0) table_[slot] = node;
  return table_[slot];
}

// A few probes propose the twins, and a comparison in full confirms them.
std::span<const Node> Twins::find(Matrix<const double> cost) {
  constexpr std::uint32_t kProbes = 24;
  if (cost.size() == 0) return {};
  const auto rows = static_cast<Node>(cost.rows), nodes = static_cast<Node>(rows + cost.columns);
  hashes_.assign(nodes, 0);
  twins_.resize(nodes);
  const auto absorb = [](std::uint64_t& hash, double cell) {
    hash = std::rotl(hash, 7) + std::bit_cast<std::uint64_t>(cell);
  };
  const auto propose = [&](Node first, Node last) {
    likeness_.reset(last - first);
    for (Node node = first; node < last; ++node) {
      hashes_[node] = hash_of(hashes_[node], 0);
      twins_[node] = likeness_.first_like(node, hashes_);
    }
  };

  for (Node row = 0; row < rows; ++row) {
    for (std::uint32_t k = 0; k < kProbes; ++k)
      absorb(hashes_[row], cost(row, scattered(k, cost.columns)));
  }
  propose(0, rows);
  distinct_rows_.clear();
  for (Node row = 0; row < rows; ++row) {
    const auto mine = cost.row(row), theirs = cost.row(twins_[row]);
    if (twins_[row] != row && std::memcmp(mine.data(), theirs.data(), mine.size_bytes()) == 0)
      continue;
    distinct_rows_.push_back(twins_[row] = row);
  }

  for (size_t k = 0; k < distinct_rows_.size(); k += blocks_of(distinct_rows_.size(), kProbes)) {
    const auto cells = cost.row(distinct_rows_[k]);
    for (size_t j = 0; j < cost.columns; ++j) absorb(hashes_[rows + j], cells[j]);
  }
  propose(rows, nodes);
  size_t merged = cost.rows - distinct_rows_.size();
  for (Node node = rows; node < nodes; ++node) merged += twins_[node] != node;
  if (merged == 0) return {};
  for (const Node row : distinct_rows_) {
    const auto cells = cost.row(row);
    for (Node node = rows; node < nodes; ++node) {
      if (cells[node - rows] != cells[twins_[node] - rows]) twins_[node] = node;
    }
  }
  return twins_;
}

}  // namespace pvcore::transport
