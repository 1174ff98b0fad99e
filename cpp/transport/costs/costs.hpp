#pragma once

#include <cmath>

#include "base/job.hpp"
#include "transport/costs/kernels.hpp"
#include "transport/costs/point_tree.hpp"
#include "transport/problem.hpp"

namespace pvcore::transport {

// A route enters the tree only if it gains more than this many units, which rounding does not.
inline constexpr Units kLeastGain = 16;

// Some of a row's routes, with the prices of their columns.
struct Row : PricedRow {
  const Node* columns = nullptr;  // Null if they follow each other, from `first` on.
  Node first = 0;
  bool exact = true;  // Whether the cells hold every digit.

  Node column(size_t k) const { return columns ? columns[k] : first + static_cast<Node>(k); }
};

// Which routes a scan looks for. A source may leave out the others.
struct Query {
  std::span<const double> prices;
  double bound = kInfinity;  // On the reduced cost.
  size_t first = 0;  // Of a dense matrix, only `width` columns from here on, unless that is 0.
  size_t width = 0;
};

// One thread's memory for the row in hand.
struct RowMemory {
  std::vector<double> cells;
  std::vector<double> prices;
  std::vector<double> corrections;
  std::vector<char> hidden;
  std::vector<std::uint64_t> marks;
  PointTree::Found near;
};

// The costs as the simplex sees them: to be minimised, and in units so large that any path's
// rounded cost is exact in a double. Whole numbers cannot make it cycle. Where the digits below a
// unit could matter, `refine` takes off the prices found so far and magnifies what remains for
// another round. The source is never copied.
//
// The unit follows the costs in play. A route that is too dear to fit stays out of the tree until
// it would gain, and only then does the unit grow.
class Costs {
 public:
  // Every cost fits at first.
  void read(const Problem& problem, const Network& network, const Job& job);

  bool fits(double units) const { return std::abs(units) <= dearest_fitting_; }
  bool all_fit() const { return rounds_.empty() && scale_ <= coarsest_; }

  // Makes the unit smaller, if that gains several digits and leaves room above `units`. Returns
  // the factor on all costs.
  double focus_on(double units);

  // Makes the unit large enough for a cost of `units`, with room to spare.
  void widen_to(double units);

  // `prices` are optimal for this round. Returns false, and changes nothing, if the digits that
  // are left are negligible beside the dearest cost in use, which is in the caller's units.
  bool refine(std::span<const double> prices, double dearest);
  void forget_rounds();

  // From now on a unit is the caller's own, and no route is hidden.
  void as_given();

  // Rows leave out these full routes.
  void hide(std::span<const Candidate> full);
  size_t hidden_in(Node row) const {
    return hidden_.empty() ? 0 : first_hidden_[row + 1] - first_hidden_[row];
  }

  // Comes before the calls of `row` with these prices, which threads may make at once. They give
  // at least the `wanted` best of the routes that the query asks for, or with zero all of them.
  void prepare(std::span<const double> prices);
  Row row(Node row, const Query& query, size_t wanted, RowMemory& memory) const;

  // For each column, the least over the points `from` of cost - price. Not after a round.
  void least_from_points(Matrix<const double> from, std::span<const double> row_prices,
                         std::span<double> least, const Job& job);

  // In units, not rounded. A taker's route to the root costs more than any path of real routes.
  double operator()(Route route) const {
    if (!plain() || !network_.is_row(route.tail) || route.head == network_.root()) {
      return computed(route, nullptr);
    }
    return source_(route.tail, route.head - network_.rows) * scale_;
  }

  // The same. Clears `exact` if digits were lost.
  double computed(Route route, bool* exact) const;

  double of_keeping(Node giver) const {
    return rounds_.empty() ? 0 : (*this)(route_between(network_, giver, network_.root()));
  }

  double to_units(double cost) const;

  bool minimises() const { return sign_ > 0; }
  const Source& source() const { return source_; }
  const Network& network() const { return network_; }
  const Kernels& kernels() const { return kernels_; }
  RowMemory& memory() { return memory_; }

 private:
  bool plain() const { return rounds_.empty() && sign_ > 0; }
  Remainders recipe() const;
  double largest_cell(bool maximize, const Job& job) const;
  double scale_for(double largest) const;
  double given_price(Node node, std::span<const double> prices) const;
  void take_remainders(Node row, Row& routes, RowMemory& memory) const;
  void leave_out_hidden(Node row, Row& routes, RowMemory& memory) const;

  Kernels kernels_{};
  Source source_;
  Network network_;
  double sign_ = 1;
  double largest_ = 0;
  double coarsest_ = 1;
  double scale_ = 1;
  double dearest_fitting_ = 0;
  std::vector<Round> rounds_;
  std::vector<std::vector<double>> round_prices_;
  std::vector<size_t> first_hidden_;
  std::vector<Node> hidden_;
  PointTree column_points_;
  double point_slack_ = 0;  // For rounding in the search.
  RowMemory memory_;
};

inline Units rounded(double units) { return static_cast<Units>(units + std::copysign(0.5, units)); }

}  // namespace pvcore::transport
