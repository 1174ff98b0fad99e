#include "transport/residues.hpp"

#include <algorithm>

namespace pvcore::transport {
namespace {

// Below the unserved takers hang all givers that could send them more, and all takers that compete
// for those: any other route into that group would gain, so it is full.
Infeasible blame(const Amounts& amounts, const std::vector<bool>& in_group,
                 std::span<const Candidate> full) {
  const Network& network = amounts.network();
  Infeasible infeasible;
  infeasible.rows_stranded = !network.rows_give;
  for (Node node = 0; node < network.root(); ++node) {
    if (!in_group[amounts.twin(node)]) continue;
    auto& side = network.gives(node) ? infeasible.partners : infeasible.stranded;
    side.push_back(network.is_row(node) ? node : node - network.rows);
  }
  for (const auto& candidate : full) {
    const auto [row, head] = reversed(candidate.route);
    if (in_group[row] == in_group[head] || in_group[row] == network.rows_give) continue;
    infeasible.full.push_back(
        {row, head - network.rows, amounts.value_of(amounts.room({row, head}))});
  }
  return infeasible;
}

}  // namespace

bool trim_unserved_residues(const Tree& tree, std::span<const Candidate> full, Amounts& amounts) {
  const Network& network = tree.network();
  std::vector<Node> unserved;
  for (const Node node : tree.nodes()) {
    if (tree.parent(node) == network.root() && !network.gives(node)) unserved.push_back(node);
  }
  if (unserved.empty()) return false;

  std::vector<bool> in_group(network.nodes());
  Units unexplained = 0;
  for (const Node node : unserved) {
    in_group[node] = true;
    unexplained += tree.flow(node);
  }
  for (const Node node : tree.nodes()) {
    if (in_group[tree.parent(node)]) in_group[node] = true;
    if (in_group[node]) unexplained -= amounts.rounding(node);
  }
  // Those that lack only their own rounding are trimmed first, and so escape the others' blame.
  if (unexplained > 0) {
    std::erase_if(unserved, [&](Node node) { return tree.flow(node) > amounts.rounding(node); });
  }
  if (unserved.empty()) throw blame(amounts, in_group, full);
  for (const Node node : unserved) amounts.trim(node, tree.flow(node));
  return true;
}

bool trim_dear_residues(const Tree& tree, const Problem& problem, Amounts& amounts) {
  const Network& network = tree.network();
  const auto is_residue = [&](Node node) {
    const Units flow = tree.flow(node);
    const Node parent = tree.parent(node);
    return flow > 0 && flow <= amounts.total_rounding() && parent != network.root() &&
           amounts.value_of(flow) < std::min(amounts.whole(node), amounts.whole(parent)) / 1024;
  };
  if (std::ranges::none_of(tree.nodes(), is_residue)) return false;

  const auto dearness = [&](Node node) {
    return tree.parent(node) == network.root() ? 0
                                               : std::abs(problem.cost_of(tree.route_above(node)));
  };
  double usual = 0;
  for (const Node node : tree.nodes()) {
    if (tree.flow(node) > 0 && !is_residue(node)) usual = std::max(usual, dearness(node));
  }
  bool trimmed = false;
  for (const Node node : tree.nodes()) {
    if (!is_residue(node) || dearness(node) <= 1024 * usual) continue;
    amounts.trim(network.gives(node) ? tree.parent(node) : node, tree.flow(node));
    trimmed = true;
  }
  return trimmed;
}

}  // namespace pvcore::transport
