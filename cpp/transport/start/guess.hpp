#pragma once

#include <memory>

#include "transport/start/coarse.hpp"

namespace pvcore::transport {

class Solver;

// Prices to start from. A poor guess costs time and nothing else.
class Guess {
 public:
  Guess();
  Guess(Guess&&) noexcept;
  ~Guess();

  // From a coarse copy of the problem where that pays, and else from each column's cheapest route.
  void make(const Amounts& amounts, Costs& costs, std::vector<double>& prices, const Job& job);

 private:
  Coarse coarse_;
  std::unique_ptr<Solver> coarse_solver_;
};

}  // namespace pvcore::transport
