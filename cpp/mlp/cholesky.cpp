#include "mlp/cholesky.hpp"

#include <Eigen/Core>
#include <cmath>
#include <cstring>
#include <functional>

#include "base/zeros.hpp"

namespace pvcore::mlp {

Cholesky::Cholesky(const Job& job, size_t size)
    : size_(size), stride_(Pass<double>::stride_for(size + 1)) {
  set_zeros(job, upper_, size * stride_);
}

// Multiplies `rows` by L⁻¹, in the columns that each panel of rows needs. When the rows are Lᵀ's
// own, that is what turns A into them.
template <class Columns, class Pivot>
bool Cholesky::eliminate(const Job& job, double* rows, Columns columns_of_panel,
                         Pivot pivot_of) const {
  const auto subtract_sums = kernels_of<double>().subtract_sums;
  // Narrow panels waste least on a small system, and wide ones suit the cache on a large one.
  const size_t panel = size_ < 300 ? 8 : 32;
  for (size_t start = 0; start < size_; start += panel) {
    job.checkpoint();
    const size_t end = std::min(start + panel, size_);
    const std::pair<size_t, size_t> columns = columns_of_panel(start, end);
    const Block block{columns.second - columns.first, stride_};
    const auto row = [&](size_t i) { return rows + i * stride_ + columns.first; };
    subtract_sums(block, &upper_[start], {row(0), start}, end - start, row(start));
    for (size_t i = start; i < end; ++i) {
      subtract_sums(block, &upper_[start * stride_ + i], {row(start), i - start}, 1, row(i));
      const double pivot = pivot_of(upper_[i * stride_ + i]), gain = 1 / pivot;
      if (!(pivot > 0)) return false;
      for (double& value : std::span(row(i), block.rows)) value *= gain;
    }
  }
  return true;
}

bool Cholesky::factor(const Job& job, Matrix<const double> matrix,
                      std::span<const double> diagonal) {
  for (size_t i = 0; i < size_; ++i) {
    if (i % 256 == 255) job.checkpoint();
    double* const row = &upper_[i * stride_];
    std::fill(row, row + i, 0.0);
    for (size_t j = i; j < size_; ++j) row[j] = matrix(j, i);
    row[i] += diagonal[i];
  }
  return eliminate(
      job, upper_.data(), [&](size_t start, size_t) { return std::pair(start, size_); },
      [](double square) { return std::sqrt(square); });
}

void Cholesky::solve_in_place(std::span<double> values) const {
  const Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>> lower(
      upper_.data(), size_, size_, Eigen::OuterStride<>(stride_));
  Eigen::Map<Eigen::VectorXd> vector(values.data(), size_);
  lower.triangularView<Eigen::Lower>().solveInPlace(vector);
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(vector);
}

Buffer<double> Cholesky::inverse_factor(const Job& job) const {
  Buffer<double> rows;
  set_zeros(job, rows, size_ * stride_);
  for (size_t i = 0; i < size_; ++i) rows[i * stride_ + i] = 1;
  eliminate(
      job, rows.data(), [](size_t, size_t end) { return std::pair(size_t{0}, end); },
      std::identity());
  for (size_t i = 1; i < size_; ++i) {
    std::memmove(&rows[i * (size_ + 1)], &rows[i * stride_], (size_ + 1) * sizeof(double));
  }
  rows.resize(size_ * (size_ + 1));
  return rows;
}

}  // namespace pvcore::mlp
