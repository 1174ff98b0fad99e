#include "transport/costs/kernels.hpp"

#include "transport/kernel_types.hpp"

namespace pvcore::transport {
namespace {

XSIMD_INLINE Vector load_some(const double* from, size_t count, double filler) {
  if (count >= kLanes) return load(from);
  Vector some(filler);
  for (size_t k = 0; k < count; ++k) {
    some = xsimd::select(load(kCounting) == kCounting[k], Vector(from[k]), some);
  }
  return some;
}

// The scale is a power of two, so a fused multiply-add gives the same as a separate one.
XSIMD_INLINE Vector value_at(const PricedRow& row, size_t j) {
  return xsimd::fma(load(row.cells + j), Vector(row.scale), load(row.prices + j));
}

Survey survey(const double* cells, size_t count) {
  constexpr size_t kChains = 4;
  const Vector infinity(kInfinity);
  Vector largest[kChains], poison[kChains];
  for (size_t k = 0; k < kChains; ++k) largest[k] = poison[k] = Vector(0.0);
  // Adding infinity turns NaN and minus infinity, and nothing else, into NaN.
  const auto take = [&](size_t k, Vector cell) {
    const Vector size = xsimd::abs(cell);
    largest[k] = xsimd::max(largest[k], xsimd::select(size < infinity, size, Vector(0.0)));
    poison[k] += cell + infinity;
  };
  size_t j = 0;
  for (; j + kChains * kLanes <= count; j += kChains * kLanes) {
    for (size_t k = 0; k < kChains; ++k) take(k, load(cells + j + k * kLanes));
  }
  for (; j < count; j += kLanes) take(0, load_some(cells + j, count - j, 0));
  for (size_t k = 1; k < kChains; ++k) {
    largest[0] = xsimd::max(largest[0], largest[k]);
    poison[0] += poison[k];
  }
  Survey found{xsimd::reduce_max(largest[0]), false, false};
  if (xsimd::none(poison[0] != poison[0])) return found;
  for (j = 0; j < count; ++j) {
    found.has_nan |= cells[j] != cells[j];
    found.has_minus_infinity |= cells[j] == -kInfinity;
  }
  return found;
}

void strand_minima(const PricedRow& row, size_t start, StrandMinima& minima) {
  if (row.count < kStrands) {
    for (size_t j = 0; j < kStrands; ++j) {
      minima.value[j] = j < row.count ? row.cells[j] * row.scale + row.prices[j] : kInfinity;
      minima.place[j] = kCounting[j];
    }
    return;
  }
  constexpr size_t kVectors = kStrands / kLanes;
  Vector least[kVectors], block[kVectors];
  for (size_t k = 0; k < kVectors; ++k) {
    least[k] = Vector(kInfinity);
    block[k] = Vector(0.0);
  }
  const auto offer = [&](size_t k, Vector value, Vector here) {
    block[k] = xsimd::select(value < least[k], here, block[k]);
    least[k] = xsimd::min(least[k], value);
  };
  const auto sweep = [&](size_t from, size_t to) {
    Vector here(as_double(from));
    for (size_t j = from; j < to; j += kStrands, here += Vector(double{kStrands})) {
      for (size_t k = 0; k < kVectors; ++k) offer(k, value_at(row, j + k * kLanes), here);
    }
  };
  const size_t whole = row.count / kStrands * kStrands, last = row.count - kStrands;
  start -= start % kStrands;
  sweep(start, whole);
  sweep(0, start);
  // The last block ends with the row, and leaves out what it shares with the one before.
  for (size_t k = 0; k < kVectors; ++k) {
    const auto fresh = load(kCounting + k * kLanes) >= as_double(whole - last);
    const Vector value = xsimd::select(fresh, value_at(row, last + k * kLanes), Vector(kInfinity));
    offer(k, value, Vector(as_double(last)));
  }
  for (size_t k = 0; k < kVectors; ++k) {
    store(minima.value + k * kLanes, least[k]);
    store(minima.place + k * kLanes, block[k] + load(kCounting + k * kLanes));
  }
}

double minimum(const PricedRow& row) {
  if (row.count < kLanes) {
    double least = kInfinity;
    for (size_t j = 0; j < row.count; ++j) {
      least = simd::smaller(least, row.cells[j] * row.scale + row.prices[j]);
    }
    return least;
  }
  Vector even = value_at(row, row.count - kLanes), odd = even;
  size_t j = 0;
  for (; j + 2 * kLanes <= row.count; j += 2 * kLanes) {
    even = xsimd::min(even, value_at(row, j));
    odd = xsimd::min(odd, value_at(row, j + kLanes));
  }
  if (j + kLanes <= row.count) even = xsimd::min(even, value_at(row, j));
  return xsimd::reduce_min(xsimd::min(even, odd));
}

void lower(const double* cells, double scale, double price, size_t count, double* least) {
  size_t j = 0;
  for (; j + kLanes <= count; j += kLanes) {
    const Vector value = xsimd::fms(load(cells + j), Vector(scale), Vector(price));
    store(least + j, xsimd::min(load(least + j), value));
  }
  for (; j < count; ++j) least[j] = simd::smaller(least[j], cells[j] * scale - price);
}

// Rounding keeps order, so a sum that is over its bound was over it before rounding. One that
// equals its bound is in doubt unless the addition was exact.
size_t count_doubtful(const PricedRow& row, double price, const double* corrections, double bound) {
  Vector counts(0.0);
  for (size_t j = 0; j < row.count; j += kLanes) {
    const Vector cost = load_some(row.cells + j, row.count - j, kInfinity) * row.scale;
    const Vector rise = load_some(row.prices + j, row.count - j, 0) - price;
    const Vector least = bound - load_some(corrections + j, row.count - j, 0);
    const Vector sum = cost + rise;
    const auto inexact = (sum - rise != cost) | (sum - cost != rise);
    counts += xsimd::select((sum < least) | ((sum == least) & inexact), Vector(1.0), Vector(0.0));
  }
  return static_cast<size_t>(static_cast<int64_t>(xsimd::reduce_add(counts)));
}

void mark_ties(const PricedRow& row, double price, const double* corrections, double bound,
               uint64_t* words) {
  for (size_t first = 0; first < row.count; first += 64) {
    const size_t last = simd::smaller(first + 64, row.count);
    uint64_t word = 0;
    size_t j = first;
    for (; j + kLanes <= last; j += kLanes) {
      const Vector reduced = load(row.cells + j) * row.scale + (load(row.prices + j) - price);
      word |= (reduced + load(corrections + j) <= bound).mask() << (j - first);
    }
    for (; j < last; ++j) {
      const double reduced = row.cells[j] * row.scale + (row.prices[j] - price);
      word |= uint64_t{reduced + corrections[j] <= bound} << (j - first);
    }
    words[first / 64] = word;
  }
}

// Like long division: `whole` and `fraction` are both exact, and only their final sum is rounded.
bool remainders(const Remainders& recipe, const double* cells, size_t tail, size_t head,
                const int32_t* columns, size_t count, double* out) {
  const Vector infinity(kInfinity);
  Vector::batch_bool_type lost(false);
  const auto step = [&, recipe](size_t j, Vector cell, auto prices_of) {
    Vector fraction = cell * recipe.sign;
    Vector whole = xsimd::select(xsimd::abs(fraction) < infinity, Vector(0.0), infinity);
    for (size_t k = 0; k < recipe.round_count; ++k) {
      const auto [scale, prices] = recipe.rounds[k];
      const Vector digits = xsimd::nearbyint(fraction * scale);
      fraction = fraction * scale - digits;
      whole = whole * scale + digits + (prices_of(prices + head) - prices[tail]);
      const Vector beyond = xsimd::select(whole < 0.0, -infinity, infinity);
      whole = xsimd::select(xsimd::abs(whole) <= recipe.ceiling, whole, beyond);
    }
    const auto open = xsimd::abs(whole) < infinity;
    const Vector sum = xsimd::select(open, whole + fraction, whole);
    lost = lost | (open & (sum - whole != fraction));
    store(out + j, sum);
  };
  size_t j = 0;
  for (; !columns && j + kLanes <= count; j += kLanes) {
    step(j, load(cells + j), [&](const double* prices) { return load(prices + j); });
  }
  for (; j < count; j += kLanes) {
    step(j, load_some(cells + j, count - j, kInfinity), [&](const double* prices) {
      double some[kLanes];
      for (size_t k = 0; k < kLanes; ++k) {
        const size_t place = simd::smaller(j + k, count - 1);
        some[k] = prices[columns ? static_cast<size_t>(columns[place]) : place];
      }
      return load(some);
    });
  }
  return xsimd::none(lost);
}

}  // namespace

Kernels Kernels::compiled(simd::ThisSet) {
  return {transport::survey,    transport::strand_minima,  transport::minimum,
          transport::lower,     transport::count_doubtful, transport::mark_ties,
          transport::remainders};
}

}  // namespace pvcore::transport
