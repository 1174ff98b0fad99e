#pragma once

// The networks' arithmetic. Values lie unit by unit, with a block's rows side by side, so that a
// vector holds one unit on several rows and narrow layers waste no lanes.

#include <cstddef>

#include "simd/dispatch.hpp"

namespace pvcore::mlp {

using std::size_t;

enum class Activation { identity, tanh, logistic, relu };

// Kernels work on whole vectors: up to this many rows past the last must be there, and finite.
inline constexpr size_t kRowPadding = 16;

struct Block {
  size_t rows;
  size_t stride;  // from one unit to the next
};

// For each output, its weights and then its bias.
template <class T>
struct Layer {
  const T* weights;
  size_t inputs;
  size_t outputs;
  bool per_lane = false;  // each weight is a unit too: the block's rows are different networks
};

template <class T>
struct Units {
  const T* values;
  size_t count;
};

template <class T>
struct AdamStep {
  T* weights;
  T* average;
  T* gradient;  // cleared by the step
  T* momentum;
  T* energy;
  size_t count;  // a multiple of kRowPadding
  T rate;
  T shrink;
  T average_share;
};

inline constexpr double kMomentumDecay = 0.9;
inline constexpr double kEnergyDecay = 0.999;

template <class T>
struct KernelsOf {
  void (*forward)(Block, Layer<T>, Activation, const T* in, T* out);

  // From the loss's slope at a layer's outputs to its slope before the activation that gave `in`.
  void (*backward)(Block, Layer<T>, Activation, const T* in, const T* out_slopes, T* in_slopes);

  // out_i -= Σ_k factors(k, i) × in_k for `count` units, where a row of factors is a unit too.
  void (*subtract_sums)(Block, const T* factors, Units<T> in, size_t count, T* out);

  // sums(i, j) += a_i · b_j, at least wherever j <= i + reach.
  void (*add_products)(Block, Units<T> a, Units<T> b, size_t reach, T* sums, size_t sums_stride);

  // Unit i * b.count + j of `out` becomes a_i × b_j.
  void (*multiply_pairs)(Block, Units<T> a, Units<T> b, T* out);

  // sums += values - origin, and squares += its square, if there are squares.
  void (*add_deviations)(Block, Units<T> values, const T* origin, T* sums, T* squares);

  // The weighted loss and its slopes: pinball at `levels`, or squared error without them.
  T (*loss)(Block, Units<T> outputs, const T* levels, const T* targets, const T* weights,
            T* slopes);

  void (*adam_step)(const AdamStep<T>&);
};

struct Kernels {
  KernelsOf<float> for_float;
  KernelsOf<double> for_double;

  PVCORE_COMPILED_PER_SET(Kernels);
};

}  // namespace pvcore::mlp
