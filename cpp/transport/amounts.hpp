#pragma once

#include "base/job.hpp"
#include "transport/problem.hpp"

namespace pvcore::transport {

// Supplies, demands and the routes' limits in whole units, each about 2^-61 of the total. Integers
// stay exact. What the minimums ship is taken off first.
class Amounts {
 public:
  // Checks the problem's sizes, amounts and limits. Totals that differ only by rounding are made
  // equal. The problem must outlive the use of this.
  void read(const Problem& problem, const Job& job);

  // Goes on with a small rest of each amount, in smaller units. Rounding may have put their
  // totals out of balance by up to `doubt`.
  void continue_with(std::span<const double> rests, double doubt);

  const Network& network() const { return network_; }
  Units operator[](Node node) const { return units_[node]; }
  Units total() const { return total_; }
  Units spare() const { return spare_; }
  bool has_spare() const { return spare_ > total_ / 64; }  // Enough to shape the prices.
  double value_of(Units units) const { return static_cast<double>(units) * unit_; }

  // As the caller gave it, but for its excess.
  double whole(Node node) const { return wholes_[node]; }

  // How much a route may carry above its minimum.
  bool capped() const { return problem_->capacity.given(); }
  Units room(Route route) const {
    return capped() && !network_.at_root(route) ? room_at(problem_->place_of(route)) : kUnlimited;
  }

  // How far rounding may have moved an amount from what was meant; zero for integers.
  Units rounding(Node node) const { return rounding_[node]; }
  Units total_rounding() const { return total_rounding_; }

  // What its units leave out of an amount that is too small for them to hold thirteen digits of it.
  double uncounted(Node node) const;

  // The part of a giver's amount that is beyond any use, and was left out of its units.
  std::span<const double> excess() const { return excess_; }

  // Hands each node's amount to its twin, if there is a list of them.
  void merge(std::span<const Node> twins);
  bool merged() const { return !twins_.empty(); }
  Node twin(Node node) const { return merged() ? twins_[node] : node; }

  // Takes off a residue, which uses up as much of the node's rounding.
  void trim(Node node, Units units) {
    units_[node] -= units;
    rounding_[node] -= std::min(units, rounding_[node]);
  }

 private:
  void choose_unit(double total);
  Units units_of(double amount) const;
  Units room_at(size_t place) const;
  void add_up();
  void balance(bool by_rounding);
  void spread_cut(Node first, Node last, Units cut, bool by_rounding);
  void read_limits(const Job& job);
  void take_off_minimums(double rounding, const Job& job);

  const Problem* problem_ = nullptr;
  Network network_;
  double unit_ = 1;
  double scale_ = 1;
  Units total_ = 0;
  Units spare_ = 0;
  Units total_rounding_ = 0;
  std::span<const Node> twins_;
  std::vector<double> wholes_;
  std::vector<double> wanted_;  // What the units stand for.
  std::vector<Units> units_;
  std::vector<Units> rounding_;
  std::vector<double> excess_;
};

// Calls `visit(row, column, minimum)` for each allowed route that has one.
template <class Visit>
void for_each_minimum(const Problem& problem, const Job& job, Visit visit) {
  const Source& source = problem.cost;
  for (size_t row = 0; problem.minimum.given() && row < source.rows; ++row) {
    job.checkpoint();
    for (size_t place = source.first_place(row); place < source.first_place(row + 1); ++place) {
      const double minimum = problem.minimum.at(place, 0);
      if (minimum == 0 || (source.cells && std::isinf(source.cells[place]))) continue;
      visit(static_cast<Node>(row), source.column_at(row, place), minimum);
    }
  }
}

}  // namespace pvcore::transport
