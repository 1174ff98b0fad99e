#pragma once

#include "transport/problem.hpp"

namespace pvcore::transport {

// Costs such as weight times rank, or squared distance along a line, are one product x[i] * y[j]
// apart from offsets. Rows and columns then pair off in order, and paths from any other start are
// long. If a few cells of a square matrix look so, this gives prices for that pairing, none of them
// negative. A wrong guess costs time and nothing else.
bool guess_rank_one_prices(Matrix<const double> cost, double sign, std::span<double> prices);

}  // namespace pvcore::transport
