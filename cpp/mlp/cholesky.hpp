#pragma once

#include "base/job.hpp"
#include "mlp/network.hpp"

namespace pvcore::mlp {

// A = L Lᵀ, worked out panel by panel so that even the largest system can be interrupted.
class Cholesky {
 public:
  Cholesky(const Job& job, size_t size);

  // Factors the lower triangle of `matrix` plus a diagonal. False unless that is positive definite.
  bool factor(const Job& job, Matrix<const double> matrix, std::span<const double> diagonal);

  void solve_in_place(std::span<double> values) const;

  // L⁻¹ as the weights of a layer: each row is followed by a bias of 0.
  Buffer<double> inverse_factor(const Job& job) const;

 private:
  template <class Columns, class Pivot>
  bool eliminate(const Job& job, double* rows, Columns columns_of_panel, Pivot pivot_of) const;

  size_t size_;
  size_t stride_;
  Buffer<double> upper_;  // Lᵀ, with scrap below its diagonal
};

}  // namespace pvcore::mlp
