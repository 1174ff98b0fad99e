#include "forest/splitters.hpp"

#include <algorithm>
#include <functional>

#include "base/parallel.hpp"

namespace pvcore::forest {
namespace {

void sort_by_value(const double* column, std::span<Index> order) {
  std::vector<std::pair<double, Index>> pairs(order.size());
  for (Index row = 0; row < order.size(); ++row) pairs[row] = {column[row], row};
  std::stable_sort(pairs.begin(), pairs.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  for (size_t i = 0; i < order.size(); ++i) order[i] = pairs[i].second;
}

// Copies the rows that are in the bag. May write one place past the last of them.
template <class RowAt>
void fill_bag(std::span<const bool> in_bag, RowAt row_at, Index* to) {
  for (Index i = 0; i < in_bag.size(); ++i) {
    const Index row = row_at(i);
    *to = row;
    to += in_bag[row];
  }
}

// A stable partition without a branch to mispredict. Returns how many rows went left.
template <class GoesRight>
size_t partition(Index* rows, size_t size, Index* spare, GoesRight goes_right) {
  size_t right = 0;
  for (size_t i = 0; i < size; ++i) {
    const Index row = rows[i];
    rows[i - right] = row;
    spare[right] = row;
    right += goes_right(i, row);
  }
  std::copy_n(spare, right, rows + size - right);
  return size - right;
}

// A split's gain as a fraction, so that a scan need not divide.
struct Gain {
  Gain(const Totals& node) : weight(node.weight), mean(node.moment / node.weight) {}

  double above(double left_weight, double left_moment) const {
    const double excess = left_moment - left_weight * mean;
    return excess * excess;
  }
  // The floor is for a side so light that its weight is lost in rounding.
  double below(double left_weight) const { return left_weight * (weight - left_weight) + floor; }

  double weight;
  double mean;
  double floor = 1e-12 * weight * weight;
};

double between(double low, double high) {
  const double middle = low / 2 + high / 2;
  return middle < high ? middle : low;
}

}  // namespace

Table::Table(const Job& job, const Rows& rows, const Settings& settings)
    : size(rows.inputs.rows),
      inputs(rows.inputs.columns),
      min_leaf(static_cast<double>(settings.min_leaf)),
      copies(rows.copies),
      masses(size),
      columns(size * inputs),
      sorted(settings.random_splits ? 0 : size * inputs) {
  for (size_t row = 0; row < size; ++row) {
    masses[row] = {rows.weights[row], rows.weights[row] * rows.targets[row]};
  }
  parallel_for(job, inputs, (sorted.empty() ? 2.0 : 50.0) * size, [&](size_t input) {
    for (size_t row = 0; row < size; ++row) columns[input * size + row] = rows.inputs(row, input);
    if (!sorted.empty()) sort_by_value(column(input), {&sorted[input * size], size});
  });
}

BestSplitter::BestSplitter(const Table& table)
    : table_(table), rows_(table.size + 1), spare_(table.size), goes_right_(table.size) {}

void BestSplitter::start(std::span<const bool> in_bag, size_t bag_size) {
  stride_ = bag_size;
  sorted_.resize(stride_ * table_.inputs + 1);
  fill_bag(in_bag, std::identity(), rows_.data());
  for (size_t input = 0; input < table_.inputs; ++input) {
    const Index* all = &table_.sorted[input * table_.size];
    fill_bag(in_bag, [all](Index i) { return all[i]; }, &sorted_[input * stride_]);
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

RandomSplitter::RandomSplitter(const Table& table)
    : table_(table), rows_(table.size + 1), spare_(table.size), node_rows_(table.size + kPadding) {
  for (auto* buffer : {&values_, &best_values_, &weights_, &moments_, &copies_}) {
    buffer->resize(table.size + kPadding);
  }
}

void RandomSplitter::start(std::span<const bool> in_bag, size_t) {
  fill_bag(in_bag, std::identity(), rows_.data());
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
