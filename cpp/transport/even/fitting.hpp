#pragma once

#include "base/job.hpp"
#include "transport/problem.hpp"

namespace pvcore::transport {

struct Edge {
  Node giver;
  Node taker;
  double flow = 0;
  double least = 0;
  double most = kInfinity;
};

// Proportional fitting: finds the flows of the form x[giver] * y[taker], held within their limits,
// that give each node the total that it has now. Newton steps take over where plain rescaling is
// slow.
class Fitting {
 public:
  // `part` lists the edges of a connected graph, on which some plan touches no limit.
  void fit(std::span<Edge> edges, std::span<const std::uint32_t> part, size_t nodes,
           const Job& job);

 private:
  void load(std::span<const Edge> edges, std::span<const std::uint32_t> part, size_t nodes);
  double rescale();
  void share_within_limits(size_t giver);
  void find_slopes(double error);
  void find_newton_step(double error, const Job& job);
  double take_newton_step(double error);
  void invert_diagonal();
  void apply_hessian();

  // The edges, giver by giver. Takers are numbered afresh.
  std::vector<std::uint32_t> sources_;
  std::vector<size_t> first_edge_;
  std::vector<Node> takers_;
  std::vector<double> flows_;
  std::vector<Node> numbers_;

  // Only if some edge has a limit.
  struct Limited {
    double product;  // The flow, were it free.
    double least;
    double most;
  };
  std::vector<Limited> limited_;

  std::vector<double> given_;
  std::vector<double> wanted_;
  std::vector<double> received_;
  std::vector<double> factors_;
  size_t anchor_ = 0;  // The largest taker, which gets what the others leave.

  // How each flow, and their sums by giver and by taker, follow the logarithm of a factor.
  std::vector<double> slopes_;
  std::vector<double> giver_slopes_;
  std::vector<double> taker_slopes_;

  std::vector<double> step_;
  std::vector<double> inverse_diagonal_;
  std::vector<double> residual_;
  std::vector<double> direction_;
  std::vector<double> product_;
};

}  // namespace pvcore::transport
