#include "mlp/predict.hpp"

#include <cmath>

#include "base/errors.hpp"
#include "base/parallel.hpp"

namespace pvcore::mlp {
namespace {

constexpr size_t kBlockRows = 256;
constexpr double kWeightsPerTask = 2e4;      // about 100 µs of work
constexpr size_t kMostSideBySide = 1 << 16;  // weights that stay in cache
constexpr double kFarthest = 1e12;  // in scaled units; further inputs would overflow a float

template <class T>
void lay_out(Matrix<const double> weights, Ensemble::Weights<T>& laid) {
  laid.by_member.assign(weights.data, weights.data + weights.size());
  const size_t stride = Pass<T>::stride_for(weights.rows);
  if (weights.rows < 3 || weights.columns * stride > kMostSideBySide) return;
  laid.by_weight.resize(weights.columns * stride);
  for (size_t member = 0; member < weights.rows; ++member) {
    for (size_t w = 0; w < weights.columns; ++w)
      laid.by_weight[w * stride + member] = T(weights(member, w));
  }
}

// Scales one input of `count` rows.
template <class T>
void scale_input(const Ensemble& ensemble, size_t input, const T* rows, size_t count, T* out) {
  const size_t step = ensemble.shape.inputs();
  const double centre = ensemble.centres[input], gain = ensemble.gains[input];
  for (size_t i = 0; i < count; ++i) {
    const T value = rows[i * step + input];
    double scaled = (value - centre) * gain;
    if (!(std::abs(scaled) < kFarthest)) [[unlikely]] {
      require_finite_input(value);
      scaled = std::copysign(kFarthest, scaled);
    }
    out[i] = static_cast<T>(scaled);
  }
}

// Takes sums of deviations from the first member, so that members which agree give exactly 0.
template <class T>
struct Results {
  Results(const Ensemble& ensemble, std::span<T> mean, std::span<T> deviation)
      : mean(mean),
        deviation(deviation),
        centre(ensemble.target_centre),
        scale(ensemble.target_scale),
        share(1.0 / ensemble.members) {}

  void write(size_t at, T first, T sum, T squares) const {
    const double shift = sum * share;
    mean[at] = T(centre + scale * (first + shift));
    if (!deviation.empty())
      deviation[at] = T(scale * std::sqrt(std::max(0.0, squares * share - shift * shift)));
  }

  std::span<T> mean, deviation;
  double centre, scale, share;
};

// A vector holds one row under several members.
template <class T>
void predict_row_by_row(const Ensemble& ensemble, const T* weights, Matrix<const T> inputs,
                        const Results<T> results) {
  Pass<T> pass(ensemble.shape, ensemble.members);
  pass.block.rows = ensemble.members;
  const auto outputs = pass.outputs();
  for (size_t row = 0; row < inputs.rows; ++row) {
    for (size_t k = 0; k < inputs.columns; ++k) {
      T scaled;
      scale_input(ensemble, k, &inputs(row, 0), 1, &scaled);
      std::fill_n(pass.values(0) + k * pass.block.stride, ensemble.members, scaled);
    }
    pass.forward(weights, true);
    for (size_t unit = 0; unit < outputs.count; ++unit) {
      const std::span values(outputs.values + unit * pass.block.stride, ensemble.members);
      T sum = 0, squares = 0;
      for (const T value : values) {
        sum += value - values[0];
        squares += (value - values[0]) * (value - values[0]);
      }
      results.write(row * outputs.count + unit, values[0], sum, squares);
    }
  }
}

// A vector holds several rows under one member. All members see a block while it is in cache.
template <class T>
class BlockPredictor {
 public:
  BlockPredictor(const Job& job, const Ensemble& ensemble, Matrix<const T> inputs)
      : job_(job),
        ensemble_(ensemble),
        inputs_(inputs),
        pass_(ensemble.shape, std::min(inputs.rows, kBlockRows)),
        size_(ensemble.shape.outputs() * pass_.block.stride),
        totals_(3 * size_) {}

  void predict(size_t first_row, size_t rows, const Results<T> results) {
    const size_t stride = pass_.block.stride, outputs = pass_.shape.outputs();
    pass_.block.rows = rows;
    for (size_t k = 0; k < inputs_.columns; ++k) {
      scale_input(ensemble_, k, &inputs_(first_row, 0), rows, pass_.values(0) + k * stride);
    }
    const T* const weights = std::get<Ensemble::Weights<T>>(ensemble_.weights).by_member.data();
    T *const first = totals_.data(), *const sums = first + size_, *const squares = sums + size_;
    pass_.forward(weights);
    std::copy_n(pass_.outputs().values, size_, first);
    std::fill_n(sums, 2 * size_, T(0));
    for (size_t member = 1; member < ensemble_.members; ++member) {
      if (pass_.shape.weights() > kWeightsPerTask) job_.checkpoint();
      pass_.forward(weights + member * pass_.shape.weights());
      pass_.kernels.add_deviations(pass_.block, pass_.outputs(), first, sums,
                                   results.deviation.empty() ? nullptr : squares);
    }
    for (size_t unit = 0; unit < outputs; ++unit) {
      for (size_t i = 0, at = unit * stride; i < rows; ++i, ++at) {
        results.write((first_row + i) * outputs + unit, first[at], sums[at], squares[at]);
      }
    }
  }

 private:
  const Job& job_;
  const Ensemble& ensemble_;
  Matrix<const T> inputs_;
  Pass<T> pass_;
  size_t size_;
  Buffer<T> totals_;
};

}  // namespace

Ensemble::Ensemble(Shape given_shape, Matrix<const double> given_weights,
                   Matrix<const double> scaling)
    : shape(std::move(given_shape)), members(given_weights.rows) {
  require(members > 0 && given_weights.columns == shape.weights(),
          "the weights do not fit the network's shape");
  require(scaling.rows == 2 && scaling.columns == shape.inputs() + 1,
          "the scaling does not fit the network's shape");
  for (size_t k = 0; k < shape.inputs(); ++k) {
    centres.push_back(scaling(0, k));
    gains.push_back(scaling(1, k) > 0 ? 1 / scaling(1, k) : 0);
  }
  target_centre = scaling(0, shape.inputs());
  target_scale = scaling(1, shape.inputs());
  lay_out(given_weights, std::get<0>(weights));
  lay_out(given_weights, std::get<1>(weights));
}

template <class T>
void predict(const Job& job, const Ensemble& ensemble, Matrix<const T> inputs, std::span<T> mean,
             std::span<T> deviation) {
  require(inputs.columns == ensemble.shape.inputs(), "X has the wrong number of columns");
  const Results results(ensemble, mean, deviation);
  const auto& [by_member, by_weight] = std::get<Ensemble::Weights<T>>(ensemble.weights);
  if (!by_weight.empty() &&
      2 * inputs.rows * blocks_of(ensemble.members, kRowPadding) < ensemble.members) {
    return predict_row_by_row(ensemble, by_weight.data(), inputs, results);
  }
  const size_t task_rows = kBlockRows * static_cast<size_t>(1 + kWeightsPerTask / by_member.size());
  const double nanoseconds = 0.005 * sizeof(T) * by_member.size() * task_rows;
  parallel_workers(job, blocks_of(inputs.rows, task_rows), nanoseconds, [&](Tasks& tasks) {
    BlockPredictor<T> predictor(job, ensemble, inputs);
    while (const auto task = tasks.next()) {
      const size_t end = std::min(inputs.rows, (*task + 1) * task_rows);
      for (size_t row = *task * task_rows; row < end; row += kBlockRows) {
        predictor.predict(row, std::min(kBlockRows, end - row), results);
      }
    }
  });
}

template void predict(const Job&, const Ensemble&, Matrix<const float>, std::span<float>,
                      std::span<float>);
template void predict(const Job&, const Ensemble&, Matrix<const double>, std::span<double>,
                      std::span<double>);

}  // namespace pvcore::mlp
