#pragma once

#include <optional>

#include "base/job.hpp"
#include "mlp/network.hpp"

namespace pvcore::mlp {

struct Settings {
  size_t most_epochs;
  bool early_stopping;
  std::optional<double> decay;  // none: Levenberg–Marquardt takes it from the evidence
  std::uint64_t seed;
  size_t judged_rows;  // the first rows, for which honest outputs are wanted

  // For a network on its own, whose few held-out rows would otherwise be wasted or too few.
  // Levenberg–Marquardt also judges its training rows; Adam ends by training on every row.
  bool alone;

  // Levenberg–Marquardt stops once several epochs in a row gain less than this share of its loss.
  double tolerance;

  // For Adam.
  size_t batch_size;
  double learning_rate;
  std::vector<float> levels;  // of the pinball loss; none for squared error
};

// Scaled rows in random order. A member holds out the rows to which it gives a weight of 0.
template <class T>
struct TrainingRows {
  Matrix<const T> inputs;
  std::span<const T> targets;
  Matrix<const float> weights;  // members × rows
  std::span<const float> held_out_weights;
};

struct Trained {
  std::vector<double> weights;
  std::vector<double> losses;           // per epoch
  std::vector<double> held_out_losses;  // per epoch, with early stopping
  // Judged rows × outputs, as if the row had not been trained on; NaN where that is not known.
  std::vector<double> honest_outputs;
};

// Double-precision rows train by Levenberg–Marquardt, single-precision rows by Adam.
template <class T>
std::vector<Trained> train(const Job& job, const Shape& shape, const TrainingRows<T>& rows,
                           const Settings& settings);

}  // namespace pvcore::mlp
