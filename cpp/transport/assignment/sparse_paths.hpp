#pragma once

#include "base/job.hpp"
#include "transport/assignment/pairs.hpp"
#include "transport/costs/source.hpp"

namespace pvcore::transport {

// Assignment by shortest augmenting paths, for finite sparse costs with no more rows than columns.
// It gives up if some row cannot be served. With more columns than rows, no price is negative and
// a free column's is zero.
Pairs pair_sparse(const Source& cost, const Job& job);

}  // namespace pvcore::transport
