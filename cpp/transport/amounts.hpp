#pragma once

#include "transport/problem.hpp"

namespace pvcore::transport {

// Supplies and demands in whole units, each about 2^-61 of the total. Integers stay exact.
class Amounts {
 public:
  // Checks the problem's sizes and amounts. Totals that differ only by rounding are made equal.
  void read(const Problem& problem);

  const Network& network() const { return network_; }
  Units operator[](Node node) const { return units_[node]; }
  Units total() const { return total_; }
  Units spare() const { return spare_; }
  bool has_spare() const { return spare_ > total_ / 64; }  // Enough to shape the prices.
  double value_of(Units units) const { return static_cast<double>(units) * unit_; }

  // How far rounding may have moved an amount from what was meant; zero for integers.
  Units rounding(Node node) const { return rounding_[node]; }
  Units total_rounding() const { return total_rounding_; }

  // The part of a giver's amount that is beyond any use, and was left out of its units.
  std::span<const double> excess() const { return excess_; }

  // Hands each node's amount to its twin, if there is a list of them.
  void merge(std::span<const Node> twins);
  bool merged() const { return !twins_.empty(); }
  Node twin(Node node) const { return merged() ? twins_[node] : node; }

  void trim(Node node, Units units) { units_[node] -= units; }

 private:
  void spread_cut(Node first, Node last, Units cut);

  Network network_;
  double unit_ = 1;
  Units total_ = 0;
  Units spare_ = 0;
  Units total_rounding_ = 0;
  std::span<const Node> twins_;
  std::vector<Units> units_;
  std::vector<Units> rounding_;
  std::vector<double> excess_;
};

}  // namespace pvcore::transport
