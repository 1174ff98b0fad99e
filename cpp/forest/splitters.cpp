#include "forest/splitters.hpp"

#include "base/parallel.hpp"

namespace pvcore::forest {

void Table::gather(const Job& job, const Rows& rows, std::span<const Index> places) {
  size = places.size();
  origins.assign(places.begin(), places.end());
  targets.resize(size);
  copies.resize(size);
  masses.resize(size);
  columns.resize(size * inputs);
  for (size_t i = 0; const Index row : places) {
    targets[i] = rows.targets[row];
    copies[i] = rows.copies[row];
    masses[i++] = {rows.weights[row], rows.weights[row] * rows.targets[row]};
  }
  // A few rows at a time, so that each is fetched once and many fetches overlap.
  constexpr size_t kRowsAtOnce = 128;
  for (size_t first = 0; first < size; first += kRowsAtOnce) {
    job.checkpoint();
    const size_t end = std::min(size, first + kRowsAtOnce);
    for (size_t input = 0; input < inputs; ++input) {
      for (size_t i = first; i < end; ++i)
        columns[input * size + i] = rows.inputs(places[i], input);
    }
  }
  if (!presorted) return;
  sorted.resize(size * inputs);
  parallel_workers(job, inputs, 8.0 * size, [&](Tasks& tasks) {
    Sorter sorter;
    while (const auto input = tasks.next()) {
      sorter.sort({column(*input), size}, &sorted[*input * size]);
    }
  });
}

void BestSplitter::start(std::span<const Index> bag) {
  stride_ = bag.size();
  rows_.assign(bag.begin(), bag.end());
  spare_.resize(bag.size());
  auto& in_bag = goes_right_;  // free until the first split
  in_bag.assign(table_.size, false);
  for (const Index row : bag) in_bag[row] = true;
  sorted_.resize(stride_ * table_.inputs + 1);  // a row is written before it is known to stay
  Index* to = sorted_.data();
  for (const Index row : table_.sorted) {
    *to = row;
    to += in_bag[row];
  }
}

Totals BestSplitter::enter(const Node& node) {
  Totals totals;
  for (const Index row : rows(node)) {
    totals.weight += table_.masses[row].weight;
    totals.moment += table_.masses[row].moment;
    totals.copies += table_.copies[row];
  }
  return totals;
}

bool BestSplitter::improve(const Node& node, Index input, Random&, Split& best) const {
  const Index* rows = &sorted_[input * stride_ + node.begin];
  const double* column = table_.column(input);
  if (column[rows[0]] == column[rows[node.size() - 1]]) return false;

  // The left side may end at any row from `first` to just before `last`.
  size_t first = 0, last = node.size() - 1;
  for (double held = 0; (held += table_.copies[rows[first]]) < table_.min_leaf;) ++first;
  for (double held = 0; (held += table_.copies[rows[last]]) < table_.min_leaf;) --last;

  const Table::Mass* masses = table_.masses.data();
  const Gain gain(node.totals);
  double weight = 0, moment = 0, to_beat = best.gain;
  size_t winner = last;
  for (size_t i = 0; i < last; ++i) {
    weight += masses[rows[i]].weight;
    moment += masses[rows[i]].moment;
    const double above = gain.above(weight, moment), below = gain.below(weight);
    if (above > to_beat * below && i >= first && column[rows[i]] < column[rows[i + 1]]) {
      to_beat = above / below;
      winner = i;
    }
  }
  if (winner < last) {
    best = {input, between(column[rows[winner]], column[rows[winner + 1]]), to_beat};
  }
  return true;
}

size_t BestSplitter::divide(const Node& node, const Split& split) {
  const double* column = table_.column(split.input);
  std::uint8_t* goes_right = goes_right_.data();
  const size_t left = partition(&rows_[node.begin], node.size(), spare_.data(),
                                [=, threshold = split.threshold](size_t, Index row) {
                                  return goes_right[row] = column[row] > threshold;
                                });
  for (size_t input = 0; input < table_.inputs; ++input) {
    if (input == split.input) continue;
    partition(&sorted_[input * stride_ + node.begin], node.size(), spare_.data(),
              [=](size_t, Index row) { return goes_right[row]; });
  }
  return left;
}

void RandomSplitter::start(std::span<const Index> bag) {
  rows_.assign(bag.begin(), bag.end());
  if (bag.size() <= spare_.size()) return;
  spare_.resize(bag.size());
  node_rows_.resize(bag.size() + kPadding);
  for (auto* buffer : {&values_, &best_values_, &weights_, &moments_, &copies_}) {
    buffer->resize(bag.size() + kPadding);
  }
}

Totals RandomSplitter::enter(const Node& node) {
  Totals totals;
  for (size_t i = 0; const Index row : rows(node)) {
    node_rows_[i] = row;
    totals.weight += weights_[i] = table_.masses[row].weight;
    totals.moment += moments_[i] = table_.masses[row].moment;
    totals.copies += copies_[i++] = table_.copies[row];
  }
  std::fill_n(&node_rows_[node.size()], kPadding, node_rows_[0]);
  for (auto* buffer : {&weights_, &moments_, &copies_}) {
    std::fill_n(buffer->data() + node.size(), kPadding, 0.0);
  }
  return totals;
}

bool RandomSplitter::improve(const Node& node, Index input, Random& random, Split& best) {
  const NodeColumns columns{node_rows_.data(), weights_.data(), moments_.data(), copies_.data(),
                            round_up(node.size(), kPadding)};
  const Cut cut = kernels_.cut_at(columns, table_.column(input), random.uniform(), values_.data());
  if (std::min(cut.left.copies, node.totals.copies - cut.left.copies) < table_.min_leaf) {
    // Draws that miss before any has hit are free, so that the first hit still meets a rival.
    return !cut.constant && best.found();
  }
  const Gain gain(node.totals);
  const double score = gain.above(cut.left.weight, cut.left.moment) / gain.below(cut.left.weight);
  if (score > best.gain) {
    best = {input, cut.threshold, score};
    values_.swap(best_values_);
  }
  return true;
}

size_t RandomSplitter::divide(const Node& node, const Split& split) {
  return partition(&rows_[node.begin], node.size(), spare_.data(),
                   [values = best_values_.data(), threshold = split.threshold](size_t i, Index) {
                     return values[i] > threshold;
                   });
}

}  // namespace pvcore::forest
