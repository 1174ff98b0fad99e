#include "transport/assignment/path_kernels.hpp"

#ifdef _MSC_VER
#include <intrin.h>
#endif

#include "transport/kernel_types.hpp"

namespace pvcore::transport {
namespace {

bool is_finite(double value) { return value - value == 0; }

// std::countr_zero is a template that other files share.
size_t lowest_bit(uint64_t word) {
#ifdef _MSC_VER
  unsigned long place;
  _BitScanForward64(&place, word);
  return place;
#else
  return __builtin_ctzll(word);
#endif
}

void set_first_bits(uint64_t* words, size_t count) {
  for (; count > kBlock; count -= kBlock) *words++ = ~uint64_t{0};
  *words = ~uint64_t{0} >> (kBlock - count);
}

// A bit for each place in the block from `first` on where `test` holds.
template <class Test>
XSIMD_INLINE uint64_t bits_where(size_t first, size_t count, Test test) {
  uint64_t word = 0;
  for (size_t j = first; j < simd::smaller(first + kBlock, count); j += kLanes) {
    word |= test(j).mask() << (j - first);
  }
  return word;
}

// A whole vector is stored, as a load that follows would have to wait for a single value.
XSIMD_INLINE void set(double* values, size_t place, double value) {
  double* const vector = values + place / kLanes * kLanes;
  const auto lane = load(kCounting) == as_double(place % kLanes);
  store(vector, xsimd::select(lane, Vector(value), load(vector)));
}

double cost_of(const Matching& m, size_t row, size_t column) {
  const double cell = m.cells[m.turned ? column * m.rows + row : row * m.columns + column];
  return simd::smaller(m.sign * cell, m.ceiling);
}

// Loads cells as costs. NaN stays NaN.
auto cost_loader(const Matching& m) {
  return [sign = Vector(m.sign), ceiling = Vector(m.ceiling)](const double* cells) {
    const Vector cost = load(cells) * sign;
    return xsimd::select(cost > ceiling, ceiling, cost);
  };
}

// A padded read must not pass the end of the matrix, so the last cells are read from a copy.
const double* cells_from(const Matching& m, size_t first) {
  const size_t left = m.rows * m.columns - first;
  return left >= m.padded ? m.cells + first : m.last_cells + m.padded - left;
}

XSIMD_INLINE const double* cells_of(Matching& m, size_t row) {
  if (!m.turned) return cells_from(m, row * m.columns);
  if (m.copies[row] || m.room == m.end_of_room) return m.copies[row];
  for (size_t j = m.padded - 8; j < m.padded; ++j) m.room[j] = 0;
  for (size_t j = 0; j < m.columns; ++j) m.room[j] = m.cells[j * m.rows + row];
  m.room += m.padded;
  return m.copies[row] = m.room - m.padded;
}

// Returns the row that had the column.
int32_t take(Matching& m, size_t row, size_t column) {
  const int32_t displaced = m.row_of[column];
  m.free[column / kBlock] &= ~(uint64_t{1} << column % kBlock);
  m.column_of[row] = static_cast<int32_t>(column);
  m.row_of[column] = static_cast<int32_t>(row);
  return displaced;
}

// The least cell in each column of a square or tall matrix, as it lies in memory, among every
// `step`th line from `first` on.
bool find_least(const Matching& m, size_t first, size_t step, double* least) {
  const size_t height = (m.columns - first + step - 1) / step, width = m.rows;
  const auto costs = cost_loader(m);
  Vector poison(0.0);
  for (size_t j = 0; j < width; j += kLanes) store(least + j, Vector(kInfinity));
  for (size_t i = 0; i < height; i += 4) {
    const double* lines[4];
    for (size_t k = 0; k < 4; ++k)
      lines[k] = cells_from(m, (first + step * simd::smaller(i + k, height - 1)) * width);
    for (size_t j = 0; j < width; j += kLanes) {
      const Vector a = costs(lines[0] + j), b = costs(lines[1] + j);
      const Vector c = costs(lines[2] + j), d = costs(lines[3] + j);
      poison += (a + b) + (c + d);
      store(least + j, xsimd::min(load(least + j), xsimd::min(xsimd::min(a, b), xsimd::min(c, d))));
    }
  }
  bool usable = xsimd::all(poison == poison);
  for (size_t j = 0; j < width; ++j) usable &= least[j] > -kInfinity;
  return usable;
}

size_t find_below(const Matching& m, size_t column, const double* bounds, int32_t* rows) {
  const auto costs = cost_loader(m);
  const double* const cells = cells_from(m, column * m.rows);
  const auto below = [&](size_t j) { return costs(cells + j) < load(bounds + j); };
  size_t count = 0;
  for (size_t first = 0; first < m.rows; first += kBlock) {
    for (uint64_t found = bits_where(first, m.rows, below); found; found &= found - 1)
      rows[count++] = static_cast<int32_t>(first + lowest_bit(found));
  }
  return count;
}

// Each free line of the matrix takes the first place left at which it holds the least cell.
void take_least(Matching& m, const double* least) {
  const size_t height = m.columns, width = m.rows;
  const auto costs = cost_loader(m);
  uint64_t* const open = m.free + (m.columns + kBlock - 1) / kBlock;
  set_first_bits(open, width);
  for (size_t j = 0; j < width; ++j)
    open[j / kBlock] &= ~(uint64_t{m.column_of[j] >= 0} << j % kBlock);
  for (size_t i = 0; i < height; ++i) {
    if (m.turned && m.row_of[i] >= 0) continue;
    const double* const cells = cells_from(m, i * width);
    for (size_t first = 0; first < width; first += kBlock) {
      uint64_t& left = open[first / kBlock];
      if (left == 0) continue;
      const uint64_t found = left & bits_where(first, width, [&](size_t j) {
                               return costs(cells + j) == load(least + j);
                             });
      if (found == 0) continue;
      left ^= found & -found;
      const size_t j = first + lowest_bit(found);
      m.turned ? take(m, j, i) : take(m, i, j);
      break;
    }
  }
}

void reset(Matching& m) {
  for (size_t row = 0; row < m.rows; ++row) m.column_of[row] = -1;
  for (size_t column = 0; column < m.columns; ++column) m.row_of[column] = -1;
  set_first_bits(m.free, m.columns);
  for (size_t j = 0; j < m.padded; j += kLanes) {
    const auto real = load(kCounting) + as_double(j) < as_double(m.columns);
    store(m.prices + j, xsimd::select(real, Vector(0.0), Vector(kInfinity)));
  }
}

// Columns may start from their cheapest cell only if all of them will be taken.
bool take_cheapest(Matching& m) {
  double* const least = m.distances;
  if (!find_least(m, 0, 1, least)) return false;
  for (size_t j = 0; j < m.columns; ++j) {
    if (!is_finite(least[j])) return false;
  }
  take_least(m, least);
  for (size_t j = 0; j < m.columns; j += kLanes) {
    const Vector price = load(m.prices + j);
    store(m.prices + j, xsimd::select(price == 0.0, -load(least + j), price));
  }
  return true;
}

struct Nearest {
  double distance;
  size_t column;
};

// Gives each column the distance `distance_at(j)`. Of the nearest it prefers a free one.
template <class Distance>
XSIMD_INLINE Nearest scan(Matching& m, Distance distance_at) {
  ++m.scans;
  const size_t count = m.columns;
  double *const distances = m.distances, *const minima = m.block_minima;
  const auto visit = [&](size_t j) {
    const Vector distance = distance_at(j);
    store(distances + j, distance);
    return distance;
  };
  Vector least(kInfinity);
  const size_t last = (count - 1) / kBlock * kBlock;
  for (size_t first = 0; first < last; first += kBlock) {
    Vector of_block = visit(first);
    for (size_t j = kLanes; j < kBlock; j += kLanes)
      of_block = xsimd::min(of_block, visit(first + j));
    store(minima + first / kBlock * kLanes, of_block);
    least = xsimd::min(least, of_block);
  }
  Vector of_last = visit(last);
  for (size_t j = last + kLanes; j < count; j += kLanes) of_last = xsimd::min(of_last, visit(j));
  const double distance = xsimd::reduce_min(xsimd::min(least, of_last));

  const auto ties_from = [&](size_t first) {
    return bits_where(first, count, [&](size_t j) { return load(distances + j) == distance; });
  };
  size_t taken = count;
  for (size_t first = 0; first < last; first += kBlock) {
    if (xsimd::none(load(minima + first / kBlock * kLanes) == distance)) continue;
    if (taken < count && m.free[first / kBlock] == 0) continue;
    const uint64_t ties = ties_from(first), free = ties & m.free[first / kBlock];
    if (free) return {distance, first + lowest_bit(free)};
    taken = simd::smaller(taken, first + lowest_bit(ties));
  }
  const uint64_t ties = ties_from(last), free = ties & m.free[last / kBlock];
  if (free) return {distance, last + lowest_bit(free)};
  return {distance, taken < count ? taken : last + lowest_bit(ties | uint64_t{1} << 63)};
}

bool bid(Matching& m, int32_t row, int most_bids) {
  const auto costs = cost_loader(m);
  double* const prices = m.prices;
  for (; most_bids > 0 && row >= 0; --most_bids) {
    const double* const cells = cells_of(m, row);
    if (!cells) return false;
    Vector least(kInfinity), second(kInfinity), poison(0.0);
    const auto [best, column] = scan(m, [&](size_t j) {
      const Vector distance = costs(cells + j) + load(prices + j);
      poison += distance;
      second = xsimd::min(second, xsimd::max(least, distance));
      least = xsimd::min(least, distance);
      return distance;
    });
    if (!is_finite(best) || xsimd::any(poison != poison)) return false;
    const auto winners = least == best;
    const auto lanes = winners.mask();
    const double next =
        lanes & (lanes - 1) ? best : xsimd::reduce_min(xsimd::select(winners, second, least));
    if (next == kInfinity || (next == best && m.row_of[column] >= 0)) break;
    set(prices, column, prices[column] + (next - best));
    row = take(m, row, column);
    if (row >= 0) m.column_of[row] = -1;
  }
  return true;
}

bool augment(Matching& m, int32_t row) {
  const auto costs = cost_loader(m);
  double *const prices = m.prices, *const distances = m.distances;
  for (size_t j = 0; j < m.columns; j += kLanes) store(distances + j, Vector(kInfinity));
  Reached* step = m.reached;
  *step = {row, -1, 0, 0, 0};
  Nearest nearest;
  for (double offset = 0;;) {
    const double* const cells = cells_of(m, row);
    if (!cells) return false;
    nearest = scan(m, [&](size_t j) {
      const Vector offered = costs(cells + j) + load(prices + j) + offset;
      return xsimd::min(offered, load(distances + j));
    });
    const auto [distance, column] = nearest;
    if (!is_finite(distance)) return false;
    if ((row = m.row_of[column]) < 0) break;
    offset = distance - (cost_of(m, row, column) + prices[column]);
    *++step = {row, static_cast<int32_t>(column), prices[column], distance, offset};
    set(prices, column, kInfinity);
    set(distances, column, kInfinity);
  }

  // The path is found backwards: the same sum shows which row gave a column its distance.
  Reached end{-1, static_cast<int32_t>(nearest.column), prices[nearest.column], nearest.distance,
              0};
  for (; step > m.reached; --step) {
    prices[step->column] = step->price + (nearest.distance - step->distance);
    if (cost_of(m, step->row, end.column) + end.price + step->offset != end.distance) continue;
    take(m, step->row, end.column);
    end = *step;
  }
  take(m, step->row, end.column);
  return true;
}

}  // namespace

PathKernels PathKernels::compiled(simd::ThisSet) {
  return {transport::reset, transport::take_cheapest, transport::find_least, transport::find_below,
          transport::take,  transport::take_least,    transport::bid,        transport::augment};
}

}  // namespace pvcore::transport
