#include "forest/histogram.hpp"

#include <bit>

#include "base/parallel.hpp"

namespace pvcore::forest {
namespace {

constexpr size_t kMostSteps = 1 << 16;
constexpr size_t kFewestBins = 16;
constexpr size_t kRowsPerBin = 2;

}  // namespace

Ranks::Ranks(const Job& job, Matrix<const double> inputs)
    : rows_(inputs.rows),
      steps_(std::min(rows_, kMostSteps)),
      ranks_(inputs.size()),
      thresholds_(steps_ * inputs.columns) {
  parallel_workers(job, inputs.columns, 20.0 * rows_, [&](Tasks& tasks) {
    Sorter sorter;
    std::vector<double> values(rows_), ascending(rows_);
    std::vector<Index> order(rows_);
    while (const auto input = tasks.next()) {
      for (size_t row = 0; row < rows_; ++row) values[row] = inputs(row, *input);
      sorter.sort(values, order.data());
      for (size_t i = 0; i < rows_; ++i) ascending[i] = values[order[i]];
      double* const thresholds = &thresholds_[*input * steps_];
      // Ties take their middle rank, which keeps a common value apart from its rare neighbours.
      for (size_t first = 0, end = 0, last_rank = 0; first < rows_; first = end) {
        while (end < rows_ && ascending[end] == ascending[first]) ++end;
        const size_t rank = (first + end - 1) / 2 * steps_ / rows_;
        for (size_t i = first; i < end; ++i) ranks_[*input * rows_ + order[i]] = Rank(rank);
        if (first > 0) {
          std::fill(thresholds + last_rank, thresholds + rank,
                    between(ascending[first - 1], ascending[first]));
        }
        last_rank = rank;
      }
    }
  });
}

void HistogramSplitter::make_room(std::span<const Index> bag) {
  rows_.assign(bag.begin(), bag.end());
  if (bag.size() <= masses_.size()) return;
  spare_rows_.resize(bag.size());
  for (auto* masses : {&masses_, &spare_masses_}) masses->resize(bag.size());
  for (auto* ranks : {&node_ranks_, &best_ranks_}) ranks->resize(bag.size());
}

Totals HistogramSplitter::sum_of(std::span<const Mass> masses) {
  Totals totals;
  for (const Mass& mass : masses) {
    totals.weight += mass.weight;
    totals.moment += mass.moment;
    totals.copies += mass.copies;
  }
  return totals;
}

Totals HistogramSplitter::enter(const Node& node) const {
  Totals totals = sum_of({&masses_[node.begin], node.size()});
  totals.moment *= unit_;
  return totals;
}

bool HistogramSplitter::improve(const Node& node, Index input, Random& random, Split& best) {
  const size_t stride = stride_of(node), size = node.size() / stride;
  const size_t first = node.begin + stride / 2;
  const Rank* const column = ranks_.column(input);
  const Index* const rows = &rows_[first];
  Rank* const ranks = node_ranks_.data();
  for (size_t i = 0; i < size; ++i) ranks[i] = column[rows[i * stride]];
  Rank low = ranks[0], high = ranks[0];
  for (size_t i = 0; i < size; ++i) {
    low = std::min(low, ranks[i]);
    high = std::max(high, ranks[i]);
  }
  if (low == high) return false;

  const size_t wanted = std::clamp(size / kRowsPerBin, kFewestBins, most_bins_);
  const int shift = static_cast<int>(std::bit_width((high - low) / wanted));
  const int origin = low - static_cast<int>(random.below(1 << shift));
  bins_.assign(((high - origin) >> shift) + 1, Mass{});
  Mass* const bins = bins_.data();
  const Mass* const masses = &masses_[first];
  for (size_t i = 0; i < size; ++i) {
    Mass& bin = bins[(ranks[i] - origin) >> shift];
    const Mass old = bin, mass = masses[i * stride];
    bin = {old.weight + mass.weight, old.moment + mass.moment, old.copies + mass.copies,
           old.unused + mass.unused};
  }

  const Totals totals =
      stride > 1 ? sum_of(bins_)
                 : Totals{node.totals.weight, node.totals.moment / unit_, node.totals.copies};
  const Gain gain(totals);
  const size_t last = bins_.size() - 1;
  const double most_copies = totals.copies - min_leaf_;
  Totals left;
  double to_beat = best.found() ? best.gain / unit_ / unit_ : -1;
  size_t winner = last;
  for (size_t bin = 0; bin < last; ++bin) {
    left.weight += bins[bin].weight;
    left.moment += bins[bin].moment;
    left.copies += bins[bin].copies;
    const double above = gain.above(left.weight, left.moment), below = gain.below(left.weight);
    if (above > to_beat * below && below > 0 && left.copies >= min_leaf_ &&
        left.copies <= most_copies && bins[bin].copies > 0) {
      to_beat = above / below;
      winner = bin;
    }
  }
  if (winner == last) return true;
  size_t next = winner + 1;  // the cut goes through the middle of any empty bins
  while (next < last && bins[next].copies == 0) ++next;
  best_rank_ = Rank(origin + static_cast<int>((winner + 1 + next) << shift) / 2 - 1);
  best = {input, ranks_.threshold(input, best_rank_), to_beat * unit_ * unit_};
  node_ranks_.swap(best_ranks_);
  return true;
}

size_t HistogramSplitter::divide(const Node& node, const Split& split) {
  if (stride_of(node) > 1) {
    std::ranges::transform(
        rows(node), best_ranks_.begin(),
        [column = ranks_.column(split.input)](Index row) { return column[row]; });
  }
  const auto goes_right = [ranks = best_ranks_.data(), cut = best_rank_](size_t i, const auto&) {
    return ranks[i] > cut;
  };
  partition(&masses_[node.begin], node.size(), spare_masses_.data(), goes_right);
  return partition(&rows_[node.begin], node.size(), spare_rows_.data(), goes_right);
}

}  // namespace pvcore::forest
