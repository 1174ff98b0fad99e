#include "transport/assignment/sparse_paths.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace pvcore::transport {
namespace {

class SparseSearch {
 public:
  SparseSearch(const Source& cost, const Job& job)
      : cost_(cost), job_(job), prices_(cost.columns), row_of_(cost.columns), taken_(cost.rows) {}

  void hold_auctions();
  bool complete();
  Pairs pairs() const;

 private:
  struct Choice {
    size_t place;
    double best;
    double second;
  };
  struct Label {
    double distance = kInfinity;
    std::uint32_t place;  // Of the entry that it was reached by.
    Node row;
  };

  Choice choose(Node row) const;
  double usual_margin() const;
  void free_all();
  bool bid(double step, size_t most_bids, size_t left);
  bool augment(Node row);

  const Source& cost_;
  const Job& job_;
  std::vector<double> prices_;  // Added to a cost.
  std::vector<Node> row_of_;
  std::vector<std::uint32_t> taken_;  // The place of each row's entry.
  std::vector<Node> free_;
  std::vector<Node> waiting_;
  std::vector<Label> labels_;
  std::vector<Node> labelled_;
  std::vector<std::pair<double, Node>> heap_;
};

SparseSearch::Choice SparseSearch::choose(Node row) const {
  Choice choice{0, kInfinity, kInfinity};
  for (size_t place = cost_.starts[row], end = cost_.starts[row + 1]; place < end; ++place) {
    const double value = cost_.cells[place] + prices_[cost_.entry_columns[place]];
    choice.place = value < choice.best ? place : choice.place;
    choice.second = std::min(choice.second, std::max(choice.best, value));
    choice.best = std::min(choice.best, value);
  }
  return choice;
}

// By how much a row's best column usually beats the next, where it does.
double SparseSearch::usual_margin() const {
  std::vector<double> margins;
  for (std::uint32_t k = 0; k < 255; ++k) {
    const auto [place, best, second] = choose(static_cast<Node>(scattered(k, cost_.rows)));
    if (second > best && second < kInfinity) margins.push_back(second - best);
  }
  if (margins.empty()) return 0;
  std::ranges::nth_element(margins, margins.begin() + margins.size() / 2);
  return margins[margins.size() / 2];
}

void SparseSearch::free_all() {
  std::ranges::fill(row_of_, -1);
  free_.resize(cost_.rows);
  std::iota(free_.begin(), free_.end(), 0);
}

// Each free row takes its best column, whose price rises by `step` more than makes the next best as
// good. Ends when only `left` rows are free, and returns whether the bids sufficed for that.
bool SparseSearch::bid(double step, size_t most_bids, size_t left) {
  while (free_.size() > left) {
    job_.checkpoint();
    if (free_.size() > most_bids) return false;
    most_bids -= free_.size();
    waiting_.resize(free_.size());
    size_t count = 0;
    for (const Node row : free_) {
      const auto [place, best, second] = choose(row);
      const Node column = cost_.entry_columns[place];
      prices_[column] += second < kInfinity ? second - best + step : 16 * step;
      taken_[row] = static_cast<std::uint32_t>(place);
      waiting_[count] = std::exchange(row_of_[column], row);
      count += waiting_[count] >= 0;
    }
    waiting_.resize(count);
    std::swap(free_, waiting_);
  }
  return true;
}

// Bertsekas's auction, in ever smaller steps, brings prices near the optimum and so keeps the paths
// short. Any prices will do for a start as long as every column is to be taken.
void SparseSearch::hold_auctions() {
  const double usual = usual_margin(), rows = cost_.rows;
  if (usual == 0) return;
  // Steps that are powers of two leave sums of integers exact.
  const double margin = std::ldexp(1.0, std::ilogb(usual));
  for (double step = margin; step > margin / rows; step /= 4) {
    free_all();
    const bool ended = bid(step, 200 * cost_.rows, static_cast<size_t>(0.001 * rows));
    if (!ended) break;
  }
}

bool SparseSearch::complete() {
  free_all();
  labels_.resize(cost_.columns);
  std::erase_if(free_, [&](Node row) {
    const size_t place = choose(row).place;
    Node& holder = row_of_[cost_.entry_columns[place]];
    if (holder >= 0) return false;
    taken_[holder = row] = static_cast<std::uint32_t>(place);
    return true;
  });
  const bool done = std::ranges::all_of(free_, [&](Node row) { return augment(row); });
  return done;
}

// Dijkstra's search from a free row to the nearest free column.
bool SparseSearch::augment(Node start) {
  job_.checkpoint();
  constexpr auto later = [](const auto& a, const auto& b) { return a.first > b.first; };
  double nearest = kInfinity, reached = -kInfinity, offset = 0;
  Node end = -1;
  heap_.clear();
  labelled_.clear();
  for (Node row = start;;) {
    for (size_t place = cost_.starts[row], last = cost_.starts[row + 1]; place < last; ++place) {
      const Node column = cost_.entry_columns[place];
      // Rounding must not lead back to a column that is done.
      const double distance = std::max(cost_.cells[place] + prices_[column] + offset, reached);
      if (!(distance < nearest) || !(distance < labels_[column].distance)) continue;
      if (labels_[column].distance == kInfinity) labelled_.push_back(column);
      labels_[column] = {distance, static_cast<std::uint32_t>(place), row};
      if (row_of_[column] < 0) {
        nearest = distance;
        end = column;
      } else {
        heap_.emplace_back(distance, column);
        std::ranges::push_heap(heap_, later);
      }
    }
    Node next = -1;
    while (next < 0 && !heap_.empty() && heap_.front().first < nearest) {
      const auto [distance, column] = heap_.front();
      std::ranges::pop_heap(heap_, later);
      heap_.pop_back();
      if (distance == labels_[column].distance) next = column;
    }
    if (next < 0) break;
    row = row_of_[next];
    reached = labels_[next].distance;
    offset = reached - (cost_.cells[taken_[row]] + prices_[next]);
  }
  if (end < 0) return false;
  for (Node column = end, row = -1; row != start;) {
    row = row_of_[column] = labels_[column].row;
    column = cost_.entry_columns[std::exchange(taken_[row], labels_[column].place)];
  }
  for (const Node column : labelled_) {
    prices_[column] += std::max(nearest - std::exchange(labels_[column].distance, kInfinity), 0.0);
  }
  return true;
}

Pairs SparseSearch::pairs() const {
  Pairs pairs;
  for (const auto place : taken_) {
    const Node column = cost_.entry_columns[place];
    pairs.push_back({column, cost_.cells[place], prices_[column]});
  }
  return pairs;
}

}  // namespace

Pairs pair_sparse(const Source& cost, const Job& job) {
  for (size_t row = 0; row < cost.rows; ++row) {
    if (cost.starts[row] == cost.starts[row + 1]) return {};
  }
  SparseSearch search(cost, job);
  if (cost.rows == cost.columns && cost.rows > 100) search.hold_auctions();
  return search.complete() ? search.pairs() : Pairs{};
}

}  // namespace pvcore::transport
