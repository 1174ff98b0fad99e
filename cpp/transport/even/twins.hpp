#pragma once

#include "transport/problem.hpp"

namespace pvcore::transport {

std::uint64_t hash_of(std::uint64_t value, std::uint64_t place);

// Tells, of each node that it is shown, the first that had the same hash.
class Likeness {
 public:
  void reset(size_t most_nodes);
  Node first_like(Node node, std::span<const std::uint64_t> hashes);

 private:
  std::vector<Node> table_;
};

// Finds rows, and columns, with the very same costs, as under a tariff. An even plan treats them as
// one. It may miss some, which costs only time.
class Twins {
 public:
  // For each node the first of its kind, or nothing if no node has a twin.
  std::span<const Node> find(Matrix<const double> cost);

 private:
  std::vector<std::uint64_t> hashes_;
  std::vector<Node> twins_;
  Likeness likeness_;
  std::vector<Node> distinct_rows_;
};

}  // namespace pvcore::transport
