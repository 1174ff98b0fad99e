#include <memory>
#include <mutex>
#include <string_view>

#include "bindings/common.hpp"
#include "transport/assignment.hpp"
#include "transport/batch.hpp"
#include "transport/solver.hpp"

namespace pvcore::bindings {
namespace {

using namespace transport;

// A small problem is solved in under a microsecond. These three spare it the arrays and lists that
// pybind11 makes and drops around an argument or a result, and the handing over of the GIL.
template <class T = double>
Array<T> borrowed(py::handle values) {
  if (Array<T>::check_(values)) return py::reinterpret_borrow<Array<T>>(values);
  return py::reinterpret_borrow<py::object>(values);
}

template <class T>
Array<T> new_array(size_t size) {
  static PyObject* const type = py::dtype::of<T>().release().ptr();
  const auto& numpy = py::detail::npy_api::get();
  const auto shape = static_cast<Py_intptr_t>(size);
  PyObject* const array = numpy.PyArray_NewFromDescr_(numpy.PyArray_Type_, Py_NewRef(type), 1,
                                                      &shape, nullptr, nullptr, 0, nullptr);
  if (!array) throw py::error_already_set();
  return py::reinterpret_steal<Array<T>>(array);
}

template <class Work>
auto run_on(Matrix<const double> cost, Work work) {
  static Cancellation never;
  return cost.rows + cost.columns <= 64 ? work(Job{1, never}) : without_gil(1, work);
}

template <class T>
Array<T> filled_from(const std::vector<T>& values) {
  auto array = new_array<T>(values.size());
  std::ranges::copy(values, array.mutable_data());
  return array;
}

py::tuple to_python(const Solution& solution) {
  const bool grouped = !solution.leaders.empty();
  return py::make_tuple(solution.cost, solution.gap, filled_from(solution.prices),
                        filled_from(solution.leftover), filled_from(solution.flows),
                        grouped ? py::object(filled_from(solution.leaders)) : py::none(),
                        grouped ? py::object(filled_from(solution.shares)) : py::none());
}

// Python threads that share a solver take turns.
struct SharedSolver {
  Solver solver;
  std::mutex mutex;
};

// Setting a solver up takes longer than a small problem does.
thread_local std::unique_ptr<Solver> spare_solver;

py::tuple solve(py::handle costs, py::handle supplies, py::handle demands, bool maximize, bool even,
                py::handle solver) {
  const auto cost = borrowed(costs), supply = borrowed(supplies), demand = borrowed(demands);
  auto* const shared = solver.is_none() ? nullptr : solver.cast<SharedSolver*>();
  const Problem problem{as_matrix(cost, "cost"), as_span(supply, "supply"),
                        as_span(demand, "demand"), maximize, even};
  if (shared) {
    std::unique_lock lock(shared->mutex, std::defer_lock);
    return to_python(*without_gil(1, [&](const Job& job) {
      lock.lock();
      return &shared->solver.solve(problem, job);
    }));
  }
  auto own = spare_solver ? std::move(spare_solver) : std::make_unique<Solver>();
  auto answer =
      to_python(*run_on(problem.cost, [&](const Job& job) { return &own->solve(problem, job); }));
  if (problem.cost.rows + problem.cost.columns <= 500) {
    own->forget();
    spare_solver = std::move(own);
  }
  return answer;
}

// Adds one problem's plan to a dense one. It has leaders and shares only if it is even.
void add_plan(py::handle dense, py::handle flows, py::handle leaders, py::handle shares) {
  require(Array<double>::check_(dense), "plan must be a contiguous array of floats");
  auto plan = borrowed(dense);
  const auto cells = as_matrix(plan, "plan");
  const auto add = [&, flow_array = borrowed<Flow>(flows)](auto leader_of, auto share_of) {
    const auto all_flows = as_span(flow_array, "flows");
    const Matrix<double> out{plan.mutable_data(), cells.rows, cells.columns};
    run_on(cells, [&](const Job&) { add_to_plan(all_flows, leader_of, share_of, out); });
  };
  if (leaders.is_none()) return add(std::span<const std::int32_t>(), std::span<const double>());
  add(as_span(borrowed<std::int32_t>(leaders), "leaders"), as_span(borrowed(shares), "shares"));
}

py::tuple solve_many(const Array<double>& costs, const Array<double>& supplies,
                     const Array<double>& demands, const Array<std::int64_t>& picks, bool maximize,
                     bool even, size_t threads) {
  const Batch batch{as_matrix(costs, "cost"),
                    as_matrix(supplies, "supplies"),
                    as_matrix(demands, "demands"),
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
  auto pieces = without_gil(threads, [&](const Job& job) { return solve_batch(batch, out, job); });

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

// Returns None for anything but a plain matrix of real numbers, which Python must read first.
py::object assign_pairs(py::handle costs, bool maximize) {
  if (Py_TYPE(costs.ptr()) != py::detail::npy_api::get().PyArray_Type_) return py::none();
  const auto given = py::reinterpret_borrow<py::array>(costs);
  const bool real = std::string_view("fiub").find(given.dtype().kind()) != std::string_view::npos;
  if (!real || given.ndim() != 2 || static_cast<size_t>(given.size()) > kMostCells) {
    return py::none();
  }
  const bool transposed =
      (given.flags() & (py::array::c_style | py::array::f_style)) == py::array::f_style;
  const auto cost = transposed ? borrowed(given.attr("T")) : borrowed(given);
  const auto matrix = as_matrix(cost, "cost");
  const size_t count = std::min(matrix.rows, matrix.columns);
  auto rows = new_array<std::int64_t>(count), columns = new_array<std::int64_t>(count);
  const std::span of_rows(rows.mutable_data(), count), of_columns(columns.mutable_data(), count);
  run_on(matrix,
         [&](const Job& job) { assign(matrix, transposed, maximize, of_rows, of_columns, job); });
  return py::make_tuple(std::move(rows), std::move(columns));
}

void bind_infeasible(py::module_& module) {
  static const py::handle type =
      py::exception<Infeasible>(module, "Infeasible", PyExc_ValueError).release();
  py::register_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const Infeasible& infeasible) {
      py::set_error(type, py::make_tuple(infeasible.rows_stranded, to_array(infeasible.stranded),
                                         to_array(infeasible.partners), infeasible.problem));
    }
  });
}

void bind(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(Flow, row, column, amount);
  bind_infeasible(module);
  py::class_<SharedSolver>(module, "Solver").def(py::init());
  module.def("solve", solve);
  module.def("add_plan", add_plan);
  module.def("solve_many", solve_many);
  module.def("sum_plans", sum_plans);
  module.def("assign", assign_pairs);
}

const Submodule registered("transport", bind);

}  // namespace
}  // namespace pvcore::bindings
