#include "transport/assignment.hpp"

#include <algorithm>
#include <numeric>

#include "transport/paths.hpp"
#include "transport/solver.hpp"

namespace pvcore::transport {
namespace {

// Past this many cells a pass over the matrix would delay Ctrl-C.
constexpr size_t kMostPathCells = size_t{1} << 26;

void assign_by_simplex(Matrix<const double> cost, bool maximize, std::span<std::int64_t> partners,
                       const Job& job) {
  const std::vector<double> supply(cost.rows, 1), demand(cost.columns, 1);
  const bool tall = cost.rows > cost.columns;
  Solver solver;
  for (const Flow& flow : solver.solve({cost, supply, demand, maximize}, job).flows) {
    partners[tall ? flow.column : flow.row] = tall ? flow.row : flow.column;
  }
}

// `columns` comes with the row of each column.
void order_by_row(size_t count, std::span<std::int64_t> rows, std::span<std::int64_t> columns) {
  std::vector<Node> column_of(count, -1);
  for (Node column = 0; column < std::ssize(columns); ++column) column_of[columns[column]] = column;
  for (size_t row = 0, pair = 0; pair < rows.size(); ++row) {
    rows[pair] = static_cast<std::int64_t>(row);
    columns[pair] = column_of[row];
    pair += column_of[row] >= 0;
  }
}

}  // namespace

void assign(Matrix<const double> cost, bool transposed, bool maximize, std::span<std::int64_t> rows,
            std::span<std::int64_t> columns, const Job& job) {
  if (cost.size() == 0) return;
  try {
    if (cost.size() > kMostPathCells || !assign_by_paths(cost, maximize, columns, job)) {
      assign_by_simplex(cost, maximize, columns, job);
    }
  } catch (Infeasible& infeasible) {
    infeasible.rows_stranded ^= transposed;
    throw;
  }
  if (transposed == (cost.rows > cost.columns)) return std::iota(rows.begin(), rows.end(), 0);
  order_by_row(std::max(cost.rows, cost.columns), rows, columns);
}

}  // namespace pvcore::transport
