#include "mlp/least_squares.hpp"

#include <cmath>
#include <numeric>

#include "base/zeros.hpp"

namespace pvcore::mlp {
namespace {

constexpr size_t kMostParts = 64;
constexpr size_t kManyWeights = 200;  // with fewer, one block is too little work for a part
constexpr size_t kMostPartSums = size_t{1} << 25;  // 256 MB
constexpr size_t kBand = 128;                      // weights between checkpoints

constexpr size_t triangle(size_t side) { return side * (side + 1) / 2; }

// Calls `use(first_pair, products)` on some at a time of the products of each two units.
template <class T, class Use>
void for_pairs(const Pass<T>& pass, Units<T> units, Buffer<T>& products, Use use) {
  const size_t stride = pass.block.stride;
  products.resize(std::min(triangle(units.count), std::max(kBand, units.count)) * stride);
  for (size_t unit = 0; unit < units.count;) {
    const size_t first = triangle(unit);
    size_t count = 0;
    for (; unit < units.count && (count == 0 || count + unit < kBand); count += ++unit) {
      pass.kernels.multiply_pairs(pass.block, {units.values + unit * stride, 1},
                                  {units.values, unit + 1}, &products[count * stride]);
    }
    use(first, Units<T>{products.data(), count});
  }
}

}  // namespace

LeastSquares::LeastSquares(const Job& job, const Member<double>& member)
    : job_(job),
      member_(member),
      size_(member.shape.weights()),
      most_parts_(std::clamp<size_t>(kMostPartSums / ((size_ + 1) * (size_ + 1)), 1, kMostParts)),
      scratch_(most_parts_, most_parts_) {
  set_zeros(job, total_, (size_ + 1) * (size_ + 1));
}

template <class T>
void LeastSquares::Workspace<T>::fill(Rows rows, const T* weights) {
  const Shape& shape = pass.shape;
  pass.forward(rows, weights);
  T* const residuals = &jacobian[shape.weights() * pass.block.stride];
  T* const slopes = pass.slopes(shape.layers());
  const T* const outputs = pass.outputs().values;
  for (size_t i = 0; i < round_up(rows.size(), kRowPadding); ++i) {
    slopes[i] = std::sqrt(pass.row_weights[i]);
    residuals[i] = slopes[i] * (outputs[i] - pass.targets[i]);
  }
  pass.backward(weights);
  for (size_t layer = 0; layer < shape.layers(); ++layer) {
    pass.kernels.multiply_pairs(pass.block, pass.slopes_after(layer), pass.with_bias(layer),
                                &jacobian[shape.first_weight(layer) * pass.block.stride]);
  }
}

template <class T, class Body>
size_t LeastSquares::in_parts(Rows rows, double nanoseconds_per_row, Body body) {
  const size_t blocks = blocks_of(rows.size(), kBlockRows);
  const size_t parts = std::clamp<size_t>(blocks / (size_ < kManyWeights ? 2 : 1), 1, most_parts_);
  std::atomic<size_t> workers = 0;
  parallel_workers(job_, parts, nanoseconds_per_row * rows.size() / parts, [&](Tasks& tasks) {
    auto& workspace = std::get<Scratch<T>>(scratch_).workspaces[workers++];
    if (!workspace) {
      workspace.reset(new Workspace<T>{TrainingPass<T, double>(member_), {}, {}, {}});
      workspace->jacobian.resize((size_ + 1) * workspace->pass.block.stride);
    }
    while (const auto part = tasks.next()) {
      const size_t start = blocks * *part / parts * kBlockRows;
      const size_t end = std::min(rows.size(), blocks * (*part + 1) / parts * kBlockRows);
      body(*workspace, *part, rows.subspan(start, end - start));
    }
  });
  return parts;
}

double LeastSquares::error(Rows rows, const double* weights) {
  double errors[kMostParts];
  const size_t parts =
      in_parts<double>(rows, 0.15 * size_, [&](auto& workspace, size_t part, Rows some) {
        errors[part] = workspace.pass.total_loss(job_, some, weights, nullptr);
      });
  return std::accumulate(errors, errors + parts, 0.0);
}

// With the residuals as one more column of J, one product gives both JᵀJ and Jᵀr. The first layer's
// corner is a sum of slope × slope × input × input, so it repeats itself: in its place stands a
// table of pairs of slopes by pairs of inputs, which is half the work.
template <class T>
void LeastSquares::Workspace<T>::add_products(const Job& job, T* sums) {
  const size_t count = pass.shape.weights() + 1, stride = pass.block.stride;
  const size_t width = triangle(pass.with_bias(0).count);
  for_pairs(pass, pass.slopes_after(0), slope_pairs, [&](size_t row, Units<T> slopes) {
    for_pairs(pass, pass.with_bias(0), input_pairs, [&](size_t column, Units<T> inputs) {
      job.checkpoint();
      pass.kernels.add_products(pass.block, slopes, inputs, inputs.count,
                                sums + row * width + column, width);
    });
  });
  for (size_t band = pass.shape.first_weight(1); band < count; band += kBand) {
    job.checkpoint();
    const Units<T> some{&jacobian[band * stride], std::min(kBand, count - band)};
    pass.kernels.add_products(pass.block, some, {jacobian.data(), count}, band, sums + band * count,
                              count);
  }
}

template <class T>
void LeastSquares::linearise(std::span<const double> exact_weights) {
  const size_t count = size_ + 1, inputs = member_.shape.inputs() + 1;
  const std::vector<T> weights(exact_weights.begin(), exact_weights.end());
  auto& sums = std::get<Scratch<T>>(scratch_).sums;
  const auto add_part = [&](Workspace<T>& workspace, size_t part, Rows rows) {
    set_zeros(job_, sums[part], count * count);
    for (size_t start = 0; start < rows.size(); start += kBlockRows) {
      workspace.fill(block_of(rows, start), weights.data());
      workspace.add_products(job_, sums[part].data());
    }
  };
  const size_t parts = in_parts<T>(member_.training, 0.002 * sizeof(T) * count * count, add_part);
  const auto add_parts = [&](size_t first, std::span<double> totals) {
    std::ranges::fill(totals, 0);
    for (size_t part = 0; part < parts; ++part) {
      for (size_t at = first; double& total : totals) total += sums[part][at++];
    }
  };

  const size_t corner = member_.shape.first_weight(1), width = triangle(inputs);
  parallel_for(job_, count - corner, 0.25 * count * parts, [&](size_t task) {
    const size_t row = corner + task;
    add_parts(row * count, {&total_[row * count], row + 1});
  });
  parallel_for(job_, corner / inputs, 0.25 * corner * inputs * parts, [&](size_t unit) {
    std::vector<double> pairs(width);
    for (size_t other = 0; other <= unit; ++other) {
      add_parts((triangle(unit) + other) * width, pairs);
      double* const square = &total_[(unit * count + other) * inputs];
      for (size_t i = 0, pair = 0; i < inputs; ++i) {
        for (size_t j = 0; j <= i; ++j)
          square[i * count + j] = square[j * count + i] = pairs[pair++];
      }
    }
  });
}

template void LeastSquares::linearise<float>(std::span<const double>);
template void LeastSquares::linearise<double>(std::span<const double>);

std::vector<double> LeastSquares::honest_outputs(const double* weights,
                                                 std::span<const double> inverse_factor) {
  auto honest = TrainingPass<double>(member_).honest_outputs(job_, weights);
  if (inverse_factor.empty()) return honest;
  const Rows judged(member_.training.begin(),
                    std::ranges::lower_bound(member_.training, honest.size()));
  in_parts<double>(judged, 0.03 * size_ * size_, [&](auto& workspace, size_t, Rows part) {
    auto& pass = workspace.pass;
    Buffer<double> whitened(std::min(kBand, size_) * pass.block.stride);
    for (size_t start = 0; start < part.size(); start += kBlockRows) {
      const Rows rows = block_of(part, start);
      workspace.fill(rows, weights);
      double leverage[kBlockRows] = {};
      for (size_t band = 0; band < size_; band += kBand) {
        job_.checkpoint();
        const Layer<double> layer{&inverse_factor[band * (size_ + 1)], size_,
                                  std::min(kBand, size_ - band)};
        pass.kernels.forward(pass.block, layer, Activation::identity, workspace.jacobian.data(),
                             whitened.data());
        for (size_t unit = 0; unit < layer.outputs; ++unit) {
          const double* const values = &whitened[unit * pass.block.stride];
          for (size_t i = 0; i < rows.size(); ++i) leverage[i] += values[i] * values[i];
        }
      }
      for (size_t i = 0; i < rows.size(); ++i) {
        const double excess = pass.outputs().values[i] - pass.targets[i];
        honest[rows[i]] = pass.targets[i] + excess / std::max(1 - leverage[i], 1e-6);
      }
    }
  });
  return honest;
}

}  // namespace pvcore::mlp
