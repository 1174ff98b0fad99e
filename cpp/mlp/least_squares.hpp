#pragma once

#include <memory>
#include <tuple>

#include "mlp/member.hpp"

namespace pvcore::mlp {

// A network's weighted squared error and its Gauss–Newton model. The Jacobian J exists for one
// block of rows at a time.
class LeastSquares {
 public:
  LeastSquares(const Job& job, const Member<double>& member);

  double error(Rows rows, const double* weights);

  // Sets `curvature` and `gradient`, working in the precision T.
  template <class T>
  void linearise(std::span<const double> weights);

  Matrix<const double> curvature() const { return {total_.data(), size_ + 1, size_ + 1}; }  // JᵀJ
  std::span<const double> gradient() const { return curvature().row(size_).first(size_); }  // Jᵀr

  // The outputs on the judged rows. A training row gets, to first order, the output that the
  // network would have given had it been left out; that needs the inverse factor of the Hessian.
  std::vector<double> honest_outputs(const double* weights, std::span<const double> inverse_factor);

 private:
  template <class T>
  struct Workspace {
    TrainingPass<T, double> pass;
    Buffer<T> jacobian;  // a unit per weight, then the residuals
    Buffer<T> slope_pairs, input_pairs;

    void fill(Rows rows, const T* weights);
    void add_products(const Job& job, T* sums);
  };

  template <class T>
  struct Scratch {
    explicit Scratch(size_t parts) : sums(parts), workspaces(parts) {}

    std::vector<std::vector<T>> sums;                       // per part
    std::vector<std::unique_ptr<Workspace<T>>> workspaces;  // per thread
  };

  // Splits rows into parts that do not depend on the thread count, and calls body(workspace, part,
  // rows of the part). Returns the number of parts.
  template <class T, class Body>
  size_t in_parts(Rows rows, double nanoseconds_per_row, Body body);

  const Job& job_;
  const Member<double>& member_;
  size_t size_;
  size_t most_parts_;
  std::vector<double> total_;
  std::tuple<Scratch<float>, Scratch<double>> scratch_;
};

}  // namespace pvcore::mlp
