#include "mlp/kernels.hpp"

#include "simd/math.hpp"

namespace pvcore::mlp {
namespace {

using namespace simd;

// A tile of four units by this many vectors keeps its sums in half of the registers.
constexpr size_t kTileVectors = sizeof(Vector<float>) == 64 ? 4 : 2;

template <Activation activation, size_t count, class T>
XSIMD_INLINE void activate(Vector<T>* x) {
  const Vector<T> half(T(0.5));
  if constexpr (activation == Activation::tanh) {
    simd::tanh<count>(x);
  } else if constexpr (activation == Activation::logistic) {
    unrolled<count>([&](size_t k) { x[k] *= half; });
    simd::tanh<count>(x);
    unrolled<count>([&](size_t k) { x[k] = xsimd::fma(x[k], half, half); });
  } else if constexpr (activation == Activation::relu) {
    unrolled<count>([&](size_t k) { x[k] = xsimd::max(x[k], Vector<T>(0)); });
  }
}

template <class T>
XSIMD_INLINE Vector<T> slope_at_output(Activation activation, Vector<T> y) {
  const Vector<T> one(1), zero(0);
  if (activation == Activation::relu) return xsimd::select(y > zero, one, zero);
  return xsimd::fnma(y, y, activation == Activation::tanh ? one : y);
}

// Weighted sums of `terms` units. The two steps say how the weights lie, plain or transposed.
template <class T>
struct Sums {
  const T* weights;
  size_t unit_step;
  size_t term_step;
  const T* in;
  size_t terms;
  size_t stride;
};

template <size_t units, size_t vectors, bool biased, Activation activation, class T, class Finish>
XSIMD_INLINE void sum_tile(const Sums<T>& of, size_t unit, size_t row, Finish finish) {
  const T* weights = of.weights + unit * of.unit_step;
  const T* in = of.in + row;
  Vector<T> sums[units * vectors];
  unrolled<units * vectors>([&](size_t k) {
    sums[k] = Vector<T>(biased ? weights[k / vectors * of.unit_step + of.terms] : T(0));
  });
  for (size_t left = of.terms; left > 0; --left, in += of.stride, weights += of.term_step) {
    unrolled<units * vectors>([&](size_t k) {
      const Vector<T> weight(weights[k / vectors * of.unit_step]);
      sums[k] = xsimd::fma(weight, load(in + k % vectors * kLanes<T>), sums[k]);
    });
  }
  activate<activation, units * vectors>(sums);
  unrolled<units * vectors>([&](size_t k) {
    finish((unit + k / vectors) * of.stride + row + k % vectors * kLanes<T>, sums[k]);
  });
}

template <size_t vectors, bool biased, Activation activation, class T, class Finish>
XSIMD_INLINE void sum_units(const Sums<T>& of, size_t units, size_t row, Finish finish) {
  size_t unit = 0;
  for (; unit + 4 <= units; unit += 4)
    sum_tile<4, vectors, biased, activation>(of, unit, row, finish);
  for (; unit + 2 <= units; unit += 2)
    sum_tile<2, vectors, biased, activation>(of, unit, row, finish);
  if (unit < units) sum_tile<1, vectors, biased, activation>(of, unit, row, finish);
}

template <bool biased, Activation activation = Activation::identity, class T, class Finish>
void sum_block(const Sums<T> of, size_t units, size_t rows, Finish finish) {
  size_t row = 0;
  if constexpr (activation == Activation::identity) {
    constexpr size_t kLong = 4 * kTileVectors;  // a lone output needs more rows to fill a tile
    for (; units == 1 && row + kLong * kLanes<T> <= rows; row += kLong * kLanes<T>) {
      sum_tile<1, kLong, biased, activation>(of, 0, row, finish);
    }
  }
  for (; row + (kTileVectors - 1) * kLanes<T> < rows; row += kTileVectors * kLanes<T>) {
    sum_units<kTileVectors, biased, activation>(of, units, row, finish);
  }
  for (; row < rows; row += kLanes<T>) sum_units<1, biased, activation>(of, units, row, finish);
}

template <Activation activation, class T>
PVCORE_FLATTEN void forward_shared(Block block, Layer<T> layer, const T* in, T* out) {
  const Sums<T> sums{layer.weights, layer.inputs + 1, 1, in, layer.inputs, block.stride};
  sum_block<true, activation>(sums, layer.outputs, block.rows,
                              [=](size_t at, Vector<T> sum) { store(out + at, sum); });
}

template <Activation activation, class T>
void forward_per_lane(Block block, Layer<T> layer, const T* in, T* out) {
  for (size_t unit = 0; unit < layer.outputs; ++unit) {
    const T* const weights = layer.weights + unit * (layer.inputs + 1) * block.stride;
    for (size_t lane = 0; lane < block.rows; lane += kLanes<T>) {
      const size_t bias = layer.inputs * block.stride + lane;
      auto sum = load(weights + bias);
      for (size_t at = lane; at < bias; at += block.stride)
        sum = xsimd::fma(load(weights + at), load(in + at), sum);
      activate<activation, 1>(&sum);
      store(out + unit * block.stride + lane, sum);
    }
  }
}

template <Activation activation, class T>
void forward_with(Block block, Layer<T> layer, const T* in, T* out) {
  if (layer.per_lane) return forward_per_lane<activation>(block, layer, in, out);
  forward_shared<activation>(block, layer, in, out);
}

template <class T>
void forward(Block block, Layer<T> layer, Activation activation, const T* in, T* out) {
  switch (activation) {
    case Activation::identity:
      return forward_with<Activation::identity>(block, layer, in, out);
    case Activation::tanh:
      return forward_with<Activation::tanh>(block, layer, in, out);
    case Activation::logistic:
      return forward_with<Activation::logistic>(block, layer, in, out);
    case Activation::relu:
      return forward_with<Activation::relu>(block, layer, in, out);
  }
}

template <class T>
PVCORE_FLATTEN void backward(Block block, Layer<T> layer, Activation activation, const T* in,
                             const T* out_slopes, T* in_slopes) {
  const Sums<T> sums{layer.weights, 1, layer.inputs + 1, out_slopes, layer.outputs, block.stride};
  sum_block<false>(sums, layer.inputs, block.rows, [=](size_t at, Vector<T> sum) {
    store(in_slopes + at, sum * slope_at_output(activation, load(in + at)));
  });
}

template <class T>
PVCORE_FLATTEN void subtract_sums(Block block, const T* factors, Units<T> in, size_t count,
                                  T* out) {
  const Sums<T> sums{factors, 1, block.stride, in.values, in.count, block.stride};
  sum_block<false>(sums, count, block.rows,
                   [=](size_t at, Vector<T> sum) { store(out + at, load(out + at) - sum); });
}

template <class T>
PVCORE_FLATTEN void add_products(Block block, Units<T> a, Units<T> b, size_t reach, T* sums,
                                 size_t sums_stride) {
  constexpr size_t height = 4, width = kTileVectors, cells = height * width;
  for (size_t i = 0; i < a.count; i += height) {
    for (size_t j = 0; j < smaller(b.count, i + height + reach); j += width) {
      // A tile at the edge repeats its last unit, and drops those sums.
      const T *left[height], *right[width];
      unrolled<height>(
          [&](size_t k) { left[k] = a.values + smaller(i + k, a.count - 1) * block.stride; });
      unrolled<width>(
          [&](size_t k) { right[k] = b.values + smaller(j + k, b.count - 1) * block.stride; });
      Vector<T> products[cells];
      unrolled<cells>([&](size_t k) { products[k] = Vector<T>(0); });
      for (size_t row = 0; row < block.rows; row += kLanes<T>) {
        unrolled<cells>([&](size_t k) {
          products[k] =
              xsimd::fma(load(left[k / width] + row), load(right[k % width] + row), products[k]);
        });
      }
      T totals[cells];
      unrolled<cells / kLanes<T>>(
          [&](size_t k) { store(totals + k * kLanes<T>, sum_each(products + k * kLanes<T>)); });
      for (size_t k = 0; k < smaller(height, a.count - i); ++k) {
        T* const to = sums + (i + k) * sums_stride + j;
        if (j + width <= b.count) {
          unrolled<width>([&](size_t column) { to[column] += totals[k * width + column]; });
        } else {
          for (size_t column = 0; j + column < b.count; ++column)
            to[column] += totals[k * width + column];
        }
      }
    }
  }
}

template <class T>
void multiply_pairs(Block block, Units<T> a, Units<T> b, T* out) {
  for (size_t i = 0; i < a.count; ++i) {
    for (size_t j = 0; j < b.count; ++j, out += block.stride) {
      const T *left = a.values + i * block.stride, *right = b.values + j * block.stride;
      for (size_t row = 0; row < block.rows; row += kLanes<T>) {
        store(out + row, load(left + row) * load(right + row));
      }
    }
  }
}

template <class T>
void add_deviations(Block block, Units<T> units, const T* origin, T* sums, T* squares) {
  for (size_t start = 0; start < units.count * block.stride; start += block.stride) {
    for (size_t at = start; at < start + block.rows; at += kLanes<T>) {
      const auto deviation = load(units.values + at) - load(origin + at);
      store(sums + at, load(sums + at) + deviation);
      if (squares) store(squares + at, load(squares + at) + deviation * deviation);
    }
  }
}

template <class T>
T loss(Block block, Units<T> outputs, const T* levels, const T* targets, const T* weights,
       T* slopes) {
  Vector<T> total(0);
  for (size_t unit = 0; unit < outputs.count; ++unit) {
    const Vector<T> level(levels ? levels[unit] : T(0));
    for (size_t row = 0; row < block.rows; row += kLanes<T>) {
      const size_t at = unit * block.stride + row;
      const auto excess = load(outputs.values + at) - load(targets + row);
      const auto pull = levels ? xsimd::select(excess > T(0), T(1) - level, -level) : excess;
      const auto slope = pull * load(weights + row);
      store(slopes + at, slope);
      total = xsimd::fma(slope, excess, total);
    }
  }
  return xsimd::reduce_add(total);
}

template <class T>
PVCORE_FLATTEN void adam_step(const AdamStep<T>& given) {
  const AdamStep<T> step = given;
  // The floors keep the numbers of an idle weight from turning subnormal, which is slow.
  const Vector<T> zero(0), floor(T(1e-18));
  const auto flushed = [&](Vector<T> x) { return xsimd::select(xsimd::abs(x) < floor, zero, x); };
  for (size_t at = 0; at < step.count; at += kLanes<T>) {
    const auto gradient = flushed(load(step.gradient + at));
    const auto momentum = flushed(
        xsimd::fma(load(step.momentum + at) - gradient, Vector<T>(T(kMomentumDecay)), gradient));
    const auto square = xsimd::fma(gradient, gradient, floor);
    const auto energy =
        xsimd::fma(load(step.energy + at) - square, Vector<T>(T(kEnergyDecay)), square);
    const auto weight = flushed(load(step.weights + at) * step.shrink -
                                step.rate * momentum / (xsimd::sqrt(energy) + T(1e-8)));
    const auto average = load(step.average + at);
    store(step.gradient + at, zero);
    store(step.momentum + at, momentum);
    store(step.energy + at, energy);
    store(step.weights + at, weight);
    store(step.average + at, xsimd::fma(weight - average, Vector<T>(step.average_share), average));
  }
}

template <class T>
constexpr KernelsOf<T> kTable{forward<T>,      backward<T>,       subtract_sums<T>,
                              add_products<T>, multiply_pairs<T>, add_deviations<T>,
                              loss<T>,         adam_step<T>};

}  // namespace

Kernels Kernels::compiled(simd::ThisSet) { return {kTable<float>, kTable<double>}; }

}  // namespace pvcore::mlp
