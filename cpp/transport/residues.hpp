#pragma once

#include "transport/simplex/tree.hpp"

namespace pvcore::transport {

// Amounts such as 0.1 + 0.2 and 0.3 differ by a residue of rounding. Where a group of rows and
// columns is meant to balance, that must neither make the problem infeasible nor travel a route of
// cost 1e32. Both functions take an optimal tree, trim such residues off the takers, and say if
// they found any.

// Throws Infeasible if more than rounding is unserved.
bool trim_unserved_residues(const Tree& tree, std::span<const Candidate> full, Amounts& amounts);

bool trim_dear_residues(const Tree& tree, const Problem& problem, Amounts& amounts);

}  // namespace pvcore::transport
