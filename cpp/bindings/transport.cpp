#include <pybind11/stl.h>

#include <mutex>
#include <optional>

#include "bindings/common.hpp"
#include "transport/assignment/assignment.hpp"
#include "transport/batch.hpp"
#include "transport/solver.hpp"

namespace pvcore::bindings {
namespace {

using namespace transport;

// A source of costs, with the arrays that it views.
struct HeldSource {
  Source source;
  py::tuple arrays;
};

HeldSource dense(const Array<double>& cells) {
  const auto matrix = as_matrix(cells, "cost");
  return {{matrix.data, matrix.rows, matrix.columns}, py::make_tuple(cells)};
}

HeldSource sparse(const Array<double>& entries, const Array<std::int64_t>& row_starts,
                  const Array<Node>& entry_columns, size_t columns) {
  const auto starts = as_span(row_starts, "starts");
  const auto places = as_span(entry_columns, "columns");
  bool valid = !starts.empty() && starts.front() == 0 && std::ranges::is_sorted(starts) &&
               starts.back() == std::ssize(places) &&
               as_span(entries, "cost").size() == places.size();
  for (size_t row = 0; valid && row + 1 < starts.size(); ++row) {
    for (auto k = starts[row]; k < starts[row + 1]; ++k) {
      valid &= static_cast<size_t>(places[k]) < columns &&
               (k == starts[row] || places[k - 1] < places[k]);
    }
  }
  require(valid, "cost is not a well-formed sparse matrix");
  return {{entries.data(), starts, places.data(), columns},
          py::make_tuple(entries, row_starts, entry_columns)};
}

HeldSource points(const Array<double>& x, const Array<double>& y, int metric) {
  const auto from = as_matrix(x, "x"), to = as_matrix(y, "y");
  require(from.columns == to.columns && from.columns > 0, "x and y must have the same axes");
  require(metric >= 0 && metric <= static_cast<int>(Metric::great_circle),
          "there is no such metric");
  return {{from, to, static_cast<Metric>(metric)}, py::make_tuple(x, y)};
}

Array<double> matrix_of(const HeldSource& held) {
  NewMatrix<double> cells(held.source.rows, held.source.columns);
  without_gil(1, [&](const Job& job) {
    for (size_t row = 0; row < cells.view.rows; ++row) {
      job.checkpoint();
      for (size_t k = 0; k < cells.view.columns; ++k)
        cells.view(row, k) = held.source(row, static_cast<Node>(k));
    }
  });
  return cells.array;
}

// As `without_gil`, and hands `work(job, share)`'s share to a callback whenever it listens for
// Ctrl-C. What the callback raises stops the work.
template <class Work>
auto reporting_to(const py::object& callback, size_t threads, Work work) {
  struct Report {
    const py::object& callback;
    std::atomic<double> share = 0;
    const Report* outer;
  };
  static thread_local const Report* current = nullptr;
  Report report{callback, 0, current};
  const std::unique_ptr<Report, void (*)(Report*)> restore(
      &report, [](Report* ended) { current = ended->outer; });
  current = &report;
  Cancellation cancellation([] {
    const py::gil_scoped_acquire gil;
    try {
      if (!current->callback.is_none()) current->callback(current->share.load());
    } catch (py::error_already_set& error) {
      error.restore();
      return true;
    }
    return PyErr_CheckSignals() != 0;
  });
  try {
    const py::gil_scoped_release released;
    return work(Job{std::max<size_t>(threads, 1), cancellation}, &report.share);
  } catch (const Cancelled&) {
    throw py::error_already_set();
  }
}

// Python threads that share a solver take turns.
struct SharedSolver {
  Solver solver;
  std::mutex mutex;
};

using OptionalArray = std::optional<Array<double>>;

Limit limit_of(const OptionalArray& values) {
  return values ? Limit{as_span(*values, "limit")} : Limit{};
}

py::tuple solve(SharedSolver& shared, const HeldSource& cost, const Array<double>& supply,
                const Array<double>& demand, const OptionalArray& capacity,
                const OptionalArray& minimum, bool maximize, bool even, size_t threads,
                const py::object& progress) {
  Problem problem{cost.source, as_span(supply, "supply"), as_span(demand, "demand"), maximize,
                  even,        limit_of(capacity),        limit_of(minimum)};
  std::unique_lock lock(shared.mutex, std::defer_lock);
  const Solution& solution = *reporting_to(progress, threads, [&](const Job& job, auto* share) {
    lock.lock();
    problem.progress = share;
    return &shared.solver.solve(problem, job);
  });
  return py::make_tuple(solution.cost, solution.gap, to_array(solution.prices),
                        to_array(solution.leftover), to_array(solution.flows),
                        to_array(solution.leaders), to_array(solution.shares));
}

// The tables are those of a Batch, in its order.
py::tuple solve_many(const HeldSource& source, const std::array<Array<double>, 5>& tables,
                     const Array<std::int64_t>& picks, bool maximize, bool even, size_t threads,
                     const py::object& progress) {
  Batch batch{source.source,
              as_matrix(tables[0], "cost"),
              as_matrix(tables[1], "supplies"),
              as_matrix(tables[2], "demands"),
              as_matrix(tables[3], "capacity"),
              as_matrix(tables[4], "minimum"),
              as_matrix(picks, "picks"),
              maximize,
              even};
  const size_t count = batch.picks.rows, nodes = batch.supplies.columns + batch.demands.columns;
  NewVector<double> cost(count), gap(count);
  NewMatrix<double> prices(count, nodes), leftover(count, nodes), shares(count, even ? nodes : 0);
  NewMatrix<std::int32_t> leaders(count, even ? nodes : 0);
  NewMatrix<std::int64_t> ranges(count, 2);
  const BatchSolution out{cost.view,    gap.view,    prices.view, leftover.view,
                          leaders.view, shares.view, ranges.view};
  auto pieces = reporting_to(progress, threads, [&](const Job& job, auto* share) {
    batch.progress = share;
    return solve_batch(batch, out, job);
  });

  size_t total = 0;
  for (const auto& piece : pieces) total += piece.size();
  NewVector<Flow> flows(total);
  auto next = flows.view.begin();
  for (auto& piece : pieces) next = std::ranges::copy(std::exchange(piece, {}), next).out;
  return py::make_tuple(cost.array, gap.array, prices.array, leftover.array, flows.array,
                        leaders.array, shares.array, ranges.array);
}

// Adds each problem's plan to the one of `count` dense plans that `targets` names.
Array<double> sum_plans(const Array<Flow>& flows, const Array<std::int32_t>& leaders,
                        const Array<double>& shares, const Array<std::int64_t>& ranges,
                        const Array<std::int64_t>& targets, size_t count, size_t rows,
                        size_t columns) {
  const auto all_flows = as_span(flows, "flows");
  const auto target_of = as_span(targets, "targets");
  const auto leaders_of = as_matrix(leaders, "leaders");
  const auto shares_of = as_matrix(shares, "shares");
  const auto range_of = as_matrix(ranges, "ranges");
  const size_t problems = target_of.size();
  require(leaders_of.rows == problems && shares_of.rows == problems && range_of.rows == problems &&
              range_of.columns == 2,
          "each problem needs its leaders, shares and range of flows");
  Array<double> plans({count, rows, columns});
  const Matrix<double> out{plans.mutable_data(), count, rows * columns};
  without_gil(1, [&](const Job& job) {
    std::fill_n(out.data, out.size(), 0);
    for (size_t k = 0; k < problems; ++k) {
      job.checkpoint();
      const size_t first = range_of(k, 0), last = range_of(k, 1), target = target_of[k];
      require(first <= last && last <= all_flows.size() && target < count, "an index is too large");
      add_to_plan(all_flows.subspan(first, last - first), leaders_of.row(k), shares_of.row(k),
                  {out.row(target).data(), rows, columns});
    }
  });
  return plans;
}

Array<Node> assign_columns(const HeldSource& cost, bool maximize, double limit) {
  NewVector<Node> column_of(cost.source.rows);
  without_gil(1,
              [&](const Job& job) { assign(cost.source, maximize, limit, column_of.view, job); });
  return column_of.array;
}

void bind_infeasible(py::module_& module) {
  static const py::handle type =
      py::exception<Infeasible>(module, "Infeasible", PyExc_ValueError).release();
  py::register_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const Infeasible& fault) {
      py::set_error(type, py::make_tuple(fault.rows_stranded, to_array(fault.stranded),
                                         to_array(fault.partners), to_array(fault.full),
                                         fault.minimums, fault.problem));
    }
  });
}

void bind(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(Flow, row, column, amount);
  bind_infeasible(module);
  py::class_<HeldSource>(module, "Source")
      .def_static("dense", dense)
      .def_static("sparse", sparse)
      .def_static("points", points)
      .def("matrix", matrix_of);
  py::class_<SharedSolver>(module, "Solver").def(py::init()).def("solve", solve);
  module.def("solve_many", solve_many);
  module.def("sum_plans", sum_plans);
  module.def("assign", assign_columns);
}

const Submodule registered("transport", bind);

}  // namespace
}  // namespace pvcore::bindings
