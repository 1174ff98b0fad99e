#include "transport/even/entropy.hpp"

#include <algorithm>
#include <numeric>

namespace pvcore::transport {

void Entropy::maximise(std::span<Edge> edges, size_t nodes, const Job& job) {
  free_.resize(edges.size());
  std::iota(free_.begin(), free_.end(), 0);
  std::erase_if(free_, [&](std::uint32_t edge) { return edges[edge].least == edges[edge].most; });
  keep_edges_on_cycles(edges, nodes, Walk::along_spare_room);
  job.checkpoint();
  keep_edges_on_cycles(edges, nodes, Walk::without_turning_back);

  const auto part_of = [&](std::uint32_t edge) { return component_[edges[edge].giver]; };
  if (!std::ranges::is_sorted(free_, {}, part_of)) std::ranges::stable_sort(free_, {}, part_of);
  for (auto first = free_.begin(); first != free_.end();) {
    const auto last = std::ranges::upper_bound(first, free_.end(), part_of(*first), {}, part_of);
    fitting_.fit(edges, {first, last}, nodes, job);
    first = last;
  }
}

void Entropy::keep_edges_on_cycles(std::span<const Edge> edges, size_t nodes, Walk walk) {
  list_steps(edges, nodes, walk);
  component_.assign(nodes, -1);
  depth_.assign(nodes, 0);
  lowest_.resize(nodes);
  for (const auto edge : free_) {
    if (depth_[edges[edge].giver] == 0) label_components(edges[edge].giver, walk);
  }
  std::erase_if(free_, [&](std::uint32_t edge) {
    return component_[edges[edge].giver] != component_[edges[edge].taker];
  });
}

// A step along an edge adds to its flow, and a step against it takes some away.
void Entropy::list_steps(std::span<const Edge> edges, size_t nodes, Walk walk) {
  const auto for_each_step = [&](auto visit) {
    for (const auto edge : free_) {
      const auto& [giver, taker, flow, least, most] = edges[edge];
      if (flow < most || walk == Walk::without_turning_back) visit(giver, Step{taker, edge});
      if (flow > least || walk == Walk::without_turning_back) visit(taker, Step{giver, edge});
    }
  };
  first_step_.assign(nodes + 1, 0);
  for_each_step([&](Node from, Step) { ++first_step_[from]; });
  std::partial_sum(first_step_.begin(), first_step_.end(), first_step_.begin());
  steps_.resize(first_step_.back());
  for_each_step([&](Node from, Step step) { steps_[--first_step_[from]] = step; });
  next_step_ = first_step_;
}

// Tarjan's strong components. A walk that never turns back on an edge splits them at the bridges.
void Entropy::label_components(Node start, Walk walk) {
  const auto arrive = [&](Step step) {
    trail_.push_back(step);
    pending_.push_back(step.to);
    depth_[step.to] = lowest_[step.to] = static_cast<Node>(pending_.size());
  };
  trail_.clear();
  pending_.clear();
  arrive({start, std::numeric_limits<std::uint32_t>::max()});
  while (!trail_.empty()) {
    const auto [node, came_by] = trail_.back();
    if (next_step_[node] < first_step_[node + 1]) {
      const Step step = steps_[next_step_[node]++];
      if (step.edge == came_by && walk == Walk::without_turning_back) continue;
      if (depth_[step.to] == 0) {
        arrive(step);
      } else if (component_[step.to] < 0) {
        lowest_[node] = std::min(lowest_[node], depth_[step.to]);
      }
      continue;
    }
    trail_.pop_back();
    if (lowest_[node] < depth_[node]) {
      Node& above = lowest_[trail_.back().to];
      above = std::min(above, lowest_[node]);
      continue;
    }
    for (; component_[node] < 0; pending_.pop_back()) component_[pending_.back()] = node;
  }
}

}  // namespace pvcore::transport
