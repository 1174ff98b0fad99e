"""Turns what the caller passed into the arrays that the core takes."""

from typing import Any, Literal, NamedTuple

import numpy as np

from pvcore._arrays import Floats
from pvcore.transport.labels import Labels, names
from pvcore.transport.limits import read_limit
from pvcore.transport.sources import Source, by_place, read_source, routes_at
from pvcore.transport.values import match, numbers

Ties = Literal["any", "even"]

_LARGEST_EXACT = 2**53


class Problem(NamedTuple):
    """Float64 arrays in the order of the labels. A batch has further axes in front."""

    cost: Source
    supply: Floats
    demand: Floats
    labels: Labels
    integers: bool  # Whether the amounts came as integers and the limits are whole, as the plan is.
    capacity: Floats | None = None  # For each place of the cost, or one for all; as is the next.
    minimum: Floats | None = None

    def route_at(self, place: Any) -> str:
        row, column = routes_at(self.cost, [place])
        return (
            f"row {names(self.labels.rows, row)[0]!r}, "
            f"column {names(self.labels.columns, column)[0]!r}"
        )


def read_problem(
    cost: Any,
    supply: Any,
    demand: Any,
    capacity: Any = None,
    minimum: Any = None,
    *,
    batch: bool = False,
) -> Problem:
    """Check the shapes. The core checks the values, and `mistakes` words what it finds."""
    cost, (rows, columns) = read_source(cost, batch=batch)
    supply, rows = match(supply, rows, "supply")
    demand, columns = match(demand, columns, "demand")
    supply, integer_supply = _read_amounts(supply, cost.shape[-2], "supply", "row", batch)
    demand, integer_demand = _read_amounts(demand, cost.shape[-1], "demand", "column", batch)
    capacity, labels = read_limit(capacity, "capacity", cost, Labels(rows, columns), batch)
    minimum, labels = read_limit(minimum, "minimum", cost, labels, batch)
    integers = (
        integer_supply
        and integer_demand
        and all(limit is None or (limit == np.floor(limit)).all() for limit in (capacity, minimum))
    )
    problem = Problem(cost, supply, demand, labels, integers, capacity, minimum)
    if minimum is not None and minimum.shape[-1] == by_place(cost).shape[-1] > 1:
        barred = np.nonzero((minimum > 0) & np.isinf(by_place(cost)))[-1]
        if len(barred):
            raise ValueError(
                f"minimum is not 0 at {problem.route_at(barred[0])}, where cost forbids the route"
            )
    return problem


def is_even(ties: Ties) -> bool:
    if ties not in ("any", "even"):
        raise ValueError(f"ties must be 'any' or 'even', not {ties!r}")
    return ties == "even"


def _read_amounts(given: Any, count: int, name: str, side: str, batch: bool) -> tuple[Floats, bool]:
    if given is None:
        return np.ones(count), True
    amounts = numbers(given, name)
    if (amounts.shape[-1:] if batch else amounts.shape) != (count,):
        raise ValueError(
            f"{name} must hold one amount for each of cost's {count} {side}s, "
            f"but has shape {amounts.shape}"
        )
    integers = amounts.dtype.kind != "f"
    if integers and amounts.size and amounts.max() > _LARGEST_EXACT:
        raise ValueError(f"{name} holds an integer past the limit of 2^53; pass floats instead")
    return np.asarray(amounts, np.float64), integers
