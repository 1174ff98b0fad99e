#include "transport/simplex/tree_kernels.hpp"

#include <cstring>

#include "transport/kernel_types.hpp"

// Loops that mix 32 and 64 bits are left to the compiler, which can widen a mask where xsimd
// cannot.

namespace pvcore::transport {
namespace {

using Floats = simd::Vector<float>;

int32_t bits_of(float value) {
  int32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

// All ones or all zeros, which unlike a bool even the narrowest set can widen.
int32_t within(Stretch stretch, int32_t arrival) {
  return ((stretch.first - 1 - arrival) & (arrival - stretch.last - 1)) >> 31;
}

// In two halves, as only AVX-512 converts 64 bits at once.
float as_float(int64_t value) {
  const auto high = static_cast<int32_t>(value >> 31),
             low = static_cast<int32_t>(value & INT32_MAX);
  return static_cast<float>(high) * 0x1p31f + static_cast<float>(low);
}

void shift_tour(const TourShift& shift, Stretch moved, int64_t change, size_t count,
                int32_t* arrivals, int64_t* prices) {
  const auto [bounds, moves] = shift;
  count = count / kNodesPerStep * kNodesPerStep;
  for (size_t node = 0; node < count; ++node) {
    const int32_t arrival = arrivals[node];
    int32_t move = arrival > bounds[0] ? moves[0] : 0;
    move = arrival > bounds[1] ? moves[1] : move;
    move = arrival > bounds[2] ? moves[2] : move;
    arrivals[node] = arrival + (arrival > bounds[3] ? 0 : move);
    prices[node] += int64_t{within(moved, arrival)} & change;
  }
}

int32_t steepest(const int64_t* flows, const int32_t* floors, const int32_t* stays, size_t count) {
  const auto nodes = static_cast<int32_t>(count / kNodesPerStep * kNodesPerStep);
  int32_t best = -1;
  for (int32_t node = 0; node < nodes; ++node) {
    const auto margin = static_cast<int32_t>((flows[node] - floors[node]) >> 32);
    const auto deficit = static_cast<float>(margin);
    const int32_t slope = bits_of(deficit * deficit / static_cast<float>(stays[node]));
    best = simd::larger(best, (slope & -kMostDualNodes) | node | ~(margin >> 31));
  }
  return best < 0 ? -1 : best % kMostDualNodes;
}

size_t side_of_cut(Stretch stretch, bool inside, const int32_t* arrivals, const int64_t* prices,
                   float sign, const float* bases, size_t count, float* out) {
  const int32_t unwanted = inside ? 0 : -1;
  count = count / kNodesPerStep * kNodesPerStep;
  int32_t left_out = 0;
  for (size_t node = 0; node < count; ++node) {
    const bool out_of_it = within(stretch, arrivals[node]) == unwanted;
    const float base = bases[node], price = sign * as_float(prices[node]);
    out[node] = price + (out_of_it ? kNever : base);
    left_out += out_of_it;
  }
  return count - left_out;
}

Crossing cheapest_crossing(const float* cells, SidePrices lines, SidePrices places) {
  int32_t open[kMostDualNodes];
  size_t count = 0;
  for (size_t line = 0; line < lines.count; ++line) {
    open[count] = static_cast<int32_t>(line);
    count += bits_of(lines.prices[line]) != bits_of(kNever);
  }
  const auto values = [&](int32_t line, size_t place) {
    return load(cells + line * places.count + place) + load(places.prices + place);
  };
  Floats least(kNever), least_line(kNever);
  for (size_t k = 0; k < count; ++k) {
    const int32_t line = open[k];
    Floats of_line = values(line, 0);
    for (size_t place = Floats::size; place < places.count; place += Floats::size) {
      of_line = xsimd::min(of_line, values(line, place));
    }
    of_line += lines.prices[line];
    least_line = xsimd::select(of_line < least, Floats(static_cast<float>(line)), least_line);
    least = xsimd::min(least, of_line);
  }
  const float best = xsimd::reduce_min(least);
  if (best == kNever) return {-1, -1};
  const auto line = static_cast<int32_t>(
      xsimd::reduce_min(xsimd::select(least == best, least_line, Floats(kNever))));
  size_t place = 0;
  while (xsimd::none(values(line, place) + lines.prices[line] == best)) place += Floats::size;
  while (cells[line * places.count + place] + places.prices[place] + lines.prices[line] != best) {
    ++place;
  }
  return {line, static_cast<int32_t>(place)};
}

bool narrow(const double* cells, double scale, size_t count, float* out) {
  int32_t changes = 0;
  for (size_t j = 0; j < count; ++j) {
    const auto value = static_cast<float>(cells[j] * scale);
    changes |= bits_of(value) ^ bits_of(out[j]);
    out[j] = value;
  }
  return changes != 0;
}

}  // namespace

TreeKernels TreeKernels::compiled(simd::ThisSet) {
  return {transport::shift_tour, transport::steepest, transport::side_of_cut,
          transport::cheapest_crossing, transport::narrow};
}

}  // namespace pvcore::transport
