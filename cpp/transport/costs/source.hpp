#pragma once

#include <algorithm>
#include <span>

#include "transport/costs/metric.hpp"
#include "transport/network.hpp"

namespace pvcore::transport {

// Where the costs come from: a matrix, the stored entries of a sparse one, or two sets of points.
// It is a view of the caller's memory. An infinite cost forbids its route.
struct Source {
  enum class Kind { dense, sparse, points };

  Source() = default;
  Source(const double* matrix, size_t rows, size_t columns)
      : rows(rows), columns(columns), cells(matrix) {}

  // Compressed rows, each with its columns in rising order.
  Source(const double* entries, std::span<const std::int64_t> starts, const Node* entry_columns,
         size_t columns)
      : kind(Kind::sparse),
        rows(starts.size() - 1),
        columns(columns),
        cells(entries),
        starts(starts.data()),
        entry_columns(entry_columns) {}

  Source(Matrix<const double> from, Matrix<const double> to, Metric metric)
      : kind(Kind::points), rows(from.rows), columns(to.rows), from(from), to(to), metric(metric) {}

  bool is_dense() const { return kind == Kind::dense; }
  bool is_sparse() const { return kind == Kind::sparse; }
  bool is_points() const { return kind == Kind::points; }
  Matrix<const double> matrix() const { return {cells, rows, columns}; }

  // Each route has a place: they are numbered row by row.
  size_t places() const { return first_place(rows); }
  size_t first_place(size_t row) const { return is_sparse() ? starts[row] : row * columns; }
  Node column_at(size_t row, size_t place) const {
    return is_sparse() ? entry_columns[place] : static_cast<Node>(place - row * columns);
  }

  // Past the last place if there is no such entry.
  size_t place_of(size_t row, Node column) const {
    if (!is_sparse()) return row * columns + column;
    const Node* const last = entry_columns + starts[row + 1];
    const Node* const found = std::lower_bound(entry_columns + starts[row], last, column);
    return found != last && *found == column ? found - entry_columns : places();
  }

  double operator()(size_t row, Node column) const {
    if (is_dense()) return cells[row * columns + column];
    if (is_points()) return distance(metric, from.row(row), to.row(column));
    const size_t place = place_of(row, column);
    return place < places() ? cells[place] : kInfinity;
  }

  Kind kind = Kind::dense;
  size_t rows = 0;
  size_t columns = 0;
  const double* cells = nullptr;
  const std::int64_t* starts = nullptr;
  const Node* entry_columns = nullptr;
  Matrix<const double> from;
  Matrix<const double> to;
  Metric metric = Metric::squared_euclidean;
};

}  // namespace pvcore::transport
