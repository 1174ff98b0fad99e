"""Reads observed plans, dense or as a long table, into lists of flows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pvcore._arrays import Floats, Integers
from pvcore.transport import headings
from pvcore.transport.labels import Labels, is_frame, labels_of, names, positions
from pvcore.transport.learning.log import DecisionLog, bordered
from pvcore.transport.learning.routes import column_of, in_order, is_long, places, route_name
from pvcore.transport.values import match

_TOLERANCE = 1e-7  # of a decision's total: what a numerical solver leaves in empty cells
_ROUNDING = 0.005  # of a row's or column's amount: what a rounded log leaves over
_MOST_CELLS = 2**24


class Plans(NamedTuple):
    """Flows by decision. The row or column past the last stands for what was left over."""

    decisions: Integers
    rows: Integers
    columns: Integers
    amounts: Floats
    shape: tuple[int, int, int]
    labels: Labels
    decision_labels: Any = None

    def totals(self, axis: int) -> Any:
        """Decisions × rows (axis 0) or × columns (axis 1), with what was left over."""
        count, size = self.shape[0], self.shape[1 + axis] + 1
        cells = self.decisions * size + (self.rows, self.columns)[axis]
        return np.bincount(cells, self.amounts, count * size).reshape(count, size)[:, :-1]

    def describe(self, flow: int) -> str:
        decision = names(self.decision_labels, [self.decisions[flow]])[0]
        row, column = self.rows[flow], self.columns[flow]
        real = row < self.shape[1] and column < self.shape[2]
        where = route_name(self.labels, row, column) if real else "what is left over"
        return f"decision {decision!r} has {self.amounts[flow]:g} on {where}"


def read_plans(plans: Any, supply: Any, demand: Any, labels: Labels) -> Plans:
    """`labels`, if there are any, fix the rows and columns and their order."""
    if is_long(plans):
        read, supply, demand = _read_long(plans, supply, demand, labels)
    else:
        read = _read_dense(plans, labels)
    if read.shape[1] * read.shape[2] > _MOST_CELLS:
        raise ValueError(f"the plans have {read.shape[1:]} routes, past the limit of 2^24")
    sizes = np.bincount(read.decisions, np.abs(read.amounts))[read.decisions]
    bad = ~np.isfinite(read.amounts) | (read.amounts < -_TOLERANCE * sizes)
    if bad.any():
        raise ValueError(f"{read.describe(int(bad.argmax()))}; amounts must be 0 or more")
    read = _keep(read, read.amounts > _TOLERANCE * sizes)
    for axis, given in enumerate((supply, demand)):
        if given is not None:
            read = _with_leftovers(read, axis, given)
    return read


def routes_to_self(plans: Plans) -> NDArray[np.bool_]:
    """Where the same named places send and take, and none ever serves itself: those non-routes."""
    found = np.zeros(plans.shape[1:], bool)
    rows, columns = plans.labels
    named = plans.labels and all(isinstance(name, str) and not name.isdigit() for name in rows)
    if named and set(rows) == set(columns) and rows.is_unique and columns.is_unique:
        found[np.arange(len(rows)), columns.get_indexer(rows)] = True
        found &= ~bordered(found)[plans.rows, plans.columns].any()
    return found


def log_of(plans: Plans, forbidden: NDArray[np.bool_], criteria: Floats) -> DecisionLog:
    """Decisions that shipped nothing teach nothing, and are left out."""
    count = plans.shape[0]
    closed = bordered(forbidden)[plans.rows, plans.columns]
    if closed.any():
        raise ValueError(f"{plans.describe(int(closed.argmax()))}, which is forbidden")
    plans = _merged(_telling(plans))
    totals = np.bincount(plans.decisions, plans.amounts, count).astype(np.float64)
    ships = totals > 0
    routes = np.empty((len(plans.rows), 2), np.int32)
    routes[:, 0], routes[:, 1] = plans.rows, plans.columns
    return DecisionLog(
        routes,
        plans.amounts / totals[plans.decisions],
        np.searchsorted(plans.decisions, np.append(np.flatnonzero(ships), count)),
        totals[ships],
        np.where(forbidden, 0, criteria if len(criteria) == 1 else criteria[ships]),
    )


def _telling(plans: Plans) -> Plans:
    """What was left over tells something only if the decision shipped, and left over one side."""
    count, rows, columns = plans.shape
    unmet, unused = plans.rows == rows, plans.columns == columns
    real = ~(unmet | unused)
    if real.all():
        return plans
    ships, leaves_supply, leaves_demand = (
        np.bincount(plans.decisions, kind, count) > 0 for kind in (real, unused, unmet)
    )
    return _keep(plans, real | (ships & ~(leaves_supply & leaves_demand))[plans.decisions])


def _merged(plans: Plans) -> Plans:
    """In order, with one flow for each route of a decision."""
    count, rows, columns = plans.shape
    cells = (plans.decisions * (rows + 1) + plans.rows) * (columns + 1) + plans.columns
    if (cells[1:] > cells[:-1]).all():
        return plans
    cells, place = np.unique(cells, return_inverse=True)
    decisions, tails, heads = np.unravel_index(cells, (count, rows + 1, columns + 1))
    amounts = np.bincount(place, plans.amounts).astype(np.float64)
    return Plans(decisions, tails, heads, amounts, *plans[4:])


def _keep(plans: Plans, kept: NDArray[np.bool_]) -> Plans:
    if kept.all():
        return plans
    decisions, rows, columns = (places[kept] for places in plans[:3])
    return Plans(decisions, rows, columns, plans.amounts[kept], *plans[4:])


def _read_dense(plans: Any, labels: Labels) -> Plans:
    if is_frame(plans):
        plans = [plans]
    if isinstance(plans, list | tuple) and any(map(is_frame, plans)):
        labels = labels or next(filter(None, map(labels_of, plans)))
        plans = [in_order(plan, labels, f"plan {k}") for k, plan in enumerate(plans)]
    try:
        dense = np.array(plans, float, copy=None, ndmin=2)
    except (TypeError, ValueError):
        dense = np.zeros(())
    if dense.ndim not in (2, 3) or not dense.size:
        raise ValueError(
            "plans must be numbers, decisions × rows × columns, "
            "or a table with the columns decision, from, to and amount"
        )
    dense = dense if dense.ndim == 3 else dense[np.newaxis]
    cells = np.flatnonzero(dense != 0)
    decisions, rows, columns = np.unravel_index(cells, dense.shape)
    return Plans(decisions, rows, columns, dense.take(cells), dense.shape, labels)


def _read_long(table: Any, supply: Any, demand: Any, labels: Labels) -> tuple[Plans, Any, Any]:
    """The plans, and the supply and demand as given or else as listed. A blank end is left over."""
    import pandas as pd

    from pvcore.transport.learning.order import decisions_of

    amount = column_of(table, headings.AMOUNT)
    if amount is None:
        raise ValueError(f"plans needs a column 'amount'; it has {list(table.columns)}")
    if not len(table):
        raise ValueError("plans needs at least one row")
    decisions, decision_labels, *_ = decisions_of(table)

    ends, axes, amounts = [], [], []
    sides = (headings.FROM, headings.SUPPLY, supply), (headings.TO, headings.DEMAND, demand)
    for axis, (end_names, amount_names, given) in zip(labels, sides, strict=True):
        end = table[column_of(table, end_names)]
        named = (end.notna() & (end != "")).to_numpy()
        if axis is None:
            axis = pd.Index(list(dict.fromkeys([*end[named].unique(), *_labels_in(given)])))
        at = np.full(len(table), len(axis))
        at[named] = places(end[named], axis, "plans")
        column = column_of(table, amount_names)
        if given is None and column is not None:
            given = np.full((len(decision_labels), len(axis)), np.nan)
            np.fmax.at(given, (decisions[named], at[named]), table[column].to_numpy(float)[named])
        ends.append(at)
        axes.append(axis)
        amounts.append(given)
    shape = len(decision_labels), len(axes[0]), len(axes[1])
    shipped = table[amount].to_numpy(float)
    plans = Plans(decisions, ends[0], ends[1], shipped, shape, Labels(*axes), decision_labels)
    return plans, amounts[0], amounts[1]


def _labels_in(amounts: Any) -> Any:
    return amounts.keys() if isinstance(amounts, Mapping) or hasattr(amounts, "iloc") else ()


def _with_leftovers(plans: Plans, axis: int, given: Any) -> Plans:
    """Adds a flow for each amount that was there and was not shipped. NaN says nothing of it."""
    name, labels = ("supply", "demand")[axis], plans.labels[axis]
    if is_frame(given) and plans.decision_labels is not None:
        given = given.iloc[positions(given.index, plans.decision_labels, name, "plans")]
    shipped, amounts = plans.totals(axis), np.asarray(match(given, labels, name)[0], float)
    if amounts.shape not in (shipped.shape, shipped.shape[1:]) or np.isinf(amounts).any():
        raise ValueError(
            f"{name} must be finite amounts, of shape {shipped.shape} or one row of it"
        )
    left = amounts - shipped
    if (left < -4 * _ROUNDING * shipped).any():
        decision, node = np.argwhere(left < -4 * _ROUNDING * shipped)[0]
        raise ValueError(
            f"decision {names(plans.decision_labels, [decision])[0]!r} ships "
            f"{shipped[decision, node]:g} at {names(labels, [node])[0]!r}, over its {name}"
        )
    decisions, nodes = np.nonzero(left > _ROUNDING * shipped)
    beyond = np.full(len(nodes), plans.shape[2 - axis])
    rows, columns = (beyond, nodes) if axis else (nodes, beyond)
    return plans._replace(
        decisions=np.append(plans.decisions, decisions),
        rows=np.append(plans.rows, rows),
        columns=np.append(plans.columns, columns),
        amounts=np.append(plans.amounts, left[decisions, nodes]),
    )
