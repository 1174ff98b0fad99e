#include "transport/learning/decisions.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace pvcore::learning {

void Decisions::check() const {
  require(cells() > 0 && !starts.empty() && starts.front() == 0 && std::ranges::is_sorted(starts) &&
              static_cast<size_t>(starts.back()) == flows.size(),
          "the decisions do not fit their flows");
  require(!criteria.size() ||
              (criteria.columns % cells() == 0 && (criteria.rows == 1 || criteria.rows == count())),
          "the criteria do not fit the decisions");
  for (const Flow& flow : flows) {
    require(static_cast<size_t>(flow.row) < rows() &&
                static_cast<size_t>(flow.column) < columns() && flow.amount > 0 &&
                flow.amount < 2 && !forbidden.data[cell(flow)],
            "a decision holds an impossible flow");
  }
}

void Decisions::amounts(size_t decision, std::vector<double>& out) const {
  out.assign(rows() + columns(), 0);
  for (const Flow& flow : plan(decision)) {
    out[flow.row] += flow.amount;
    out[rows() + flow.column] += flow.amount;
  }
}

void Decisions::costs(size_t decision, std::span<const double> parameters,
                      std::span<double> out) const {
  if (criteria.size()) {
    std::ranges::fill(out, 0);
    const double* values = &criteria(costs_vary() ? decision : 0, 0);
    for (const double weight : parameters) {
      for (double& cost : out) cost += weight * *values++;
    }
  } else {
    std::ranges::copy(parameters, out.begin());
  }
  for (size_t cell = 0; cell < out.size(); ++cell) {
    if (forbidden.data[cell]) out[cell] = transport::kInfinity;
  }
}

}  // namespace pvcore::learning
