#include "transport/simplex/tour.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pvcore::transport {
namespace {

// About where a pass over all nodes takes as long as the upkeep of pieces, with AVX-512.
constexpr size_t kMostPlainNodes = 8000;

}  // namespace

void Tour::reset(size_t nodes) {
  kernels_ = simd::kernels<TreeKernels>();
  nodes_ = nodes;
  const bool large = nodes > kMostPlainNodes;
  most_pieces_ = static_cast<size_t>(20 * std::sqrt(nodes));
  // A kernel's last step may start at any node.
  arrivals_.assign(round_up(large ? most_pieces_ : nodes, kNodesPerStep) + kNodesPerStep, 0);
  prices_.assign(arrivals_.size(), 0);
  marks_.assign(large ? nodes + 1 : 0, {0, 0, -1});
  pieces_.assign(large, {0, 0});
  ups_.resize(marks_.size());
}

void Tour::place(Node node, std::int32_t arrival) {
  (in_pieces() ? marks_[node].down : arrivals_[node]) = arrival;
}

void Tour::set_price(Node node, Units price) {
  if (in_pieces()) {
    marks_[node].price = price - prices_[marks_[node].piece];
  } else {
    prices_[node] = price;
  }
}

void Tour::lay_out(std::span<const std::int32_t> stays) {
  if (!in_pieces()) return;
  const std::int32_t steps = stays[nodes_ - 1];
  int shift = 0;
  while (static_cast<size_t>(steps >> shift) > most_pieces_ / 8) ++shift;
  owners_.assign(steps, static_cast<Node>(nodes_));
  for (Node node = 0; node < static_cast<Node>(nodes_); ++node) {
    if (marks_[node].down < 0) continue;
    const std::int32_t time = arrival(node);
    marks_[node] = {price(node), time >> shift, time};
    ups_[node] = time + stays[node] - 1;
    owners_[time] = node;
  }
  piece_of_.resize(steps);
  for (std::int32_t step = 0; step < steps; ++step) piece_of_[step] = step >> shift;
  pieces_.clear();
  for (std::int32_t first = 0; first < steps; first += 1 << shift) {
    arrivals_[pieces_.size()] = first;
    prices_[pieces_.size()] = 0;
    pieces_.push_back({first, std::min(first + (1 << shift), steps)});
  }
}

// The shorter part becomes a new piece.
void Tour::cut_before(std::int32_t step) {
  const std::int32_t old = piece_of_[step], fresh = static_cast<std::int32_t>(pieces_.size());
  const auto [first, end] = pieces_[old];
  if (step == first) return;
  pieces_.push_back({});
  const bool front_is_shorter = step - first < end - step;
  const std::int32_t front = front_is_shorter ? fresh : old, back = front_is_shorter ? old : fresh;
  const std::int32_t time = arrivals_[old];
  pieces_[front] = {first, step};
  pieces_[back] = {step, end};
  arrivals_[front] = time;
  arrivals_[back] = time + step - first;
  prices_[fresh] = prices_[old];
  const auto [from, to] = pieces_[fresh];
  std::fill(&piece_of_[from], &piece_of_[from] + (to - from), fresh);
  for (std::int32_t moved = from; moved < to; ++moved) marks_[owners_[moved]].piece = fresh;
}

void Tour::move(std::span<const Node> stem, Node parent, Units change,
                std::span<const std::int32_t> stays) {
  const Node top = stem.back(), front = stem.front();
  if (in_pieces()) {
    cut_before(marks_[top].down);
    cut_before(ups_[top] + 1);
    cut_before(marks_[parent].down + 1);
    if (top != front) {
      for (const auto step : {marks_[top].down + 1, marks_[front].down + 1, ups_[top]})
        cut_before(step);
    }
  }
  const std::int32_t first = arrival(top), length = stays[top], last = first + length - 1;
  const std::int32_t turn = arrival(front), target = arrival(parent);
  const std::int32_t start = target + 1 - (target < first ? 0 : length);

  // The subtree's stretch of the tour moves to `start`, with the part after `turn` in front.
  const std::int32_t after_turn = start - turn;
  const std::int32_t before_turn = top == front ? after_turn : start + last - turn - 1 - first;
  const TourShift shift =
      target < first
          ? TourShift{{target, first - 1, turn, last}, {length, before_turn, after_turn}}
          : TourShift{{first - 1, turn, last, target}, {before_turn, after_turn, -length}};
  const size_t count = round_up(in_pieces() ? pieces_.size() : nodes_, kNodesPerStep);
  kernels_.shift_tour(shift, {first, last}, change, count, arrivals_.data(), prices_.data());
  if (top == front) return;

  // The stem turns over: each of its routes passes to the node above, and is toured the other way.
  if (in_pieces()) {
    arrivals_[marks_[top].piece] = start;
    arrivals_[piece_of_[ups_[top]]] = start + length - 1;
    return reassign_steps(stem);
  }
  std::int32_t next = start;
  for (const Node node : stem) {
    const std::int32_t departure = arrivals_[node] - before_turn + stays[node] - 1;
    arrivals_[node] = std::exchange(next, departure + after_turn);
  }
}

void Tour::reassign_steps(std::span<const Node> stem) {
  std::int32_t down = marks_[stem.back()].down, up = ups_[stem.back()];
  for (const Node node : stem) {
    const std::int32_t old_down = marks_[node].down, piece = piece_of_[down];
    marks_[node] = {price(node) - prices_[piece], piece, down};
    owners_[down] = node;
    owners_[up] = static_cast<Node>(nodes_);
    down = std::exchange(ups_[node], up);
    up = old_down;
  }
}

}  // namespace pvcore::transport
