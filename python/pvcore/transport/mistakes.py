"""Words the core's refusals in the caller's own labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pvcore._arrays import Floats
from pvcore._core import transport as core
from pvcore._words import number
from pvcore.transport.labels import listed, names
from pvcore.transport.problem import Problem
from pvcore.transport.sources import by_place


class InfeasibleError(ValueError):
    """Forbidden routes, capacities or minimums keep the smaller total from being shipped.

    Attributes
    ----------
    rows, columns : list
        One of them holds the labels, or positions, of those that cannot all be served.
    routes : list of (row, column)
        The bottleneck: the routes to or from those that are full, and whose other end has more to
        give or take.
    """

    def __init__(
        self,
        message: str,
        rows: Sequence[Any] = (),
        columns: Sequence[Any] = (),
        routes: Sequence[tuple[Any, Any]] = (),
    ) -> None:
        super().__init__(message)
        self.rows = list(rows)
        self.columns = list(columns)
        self.routes = list(routes)


def explained(refusal: ValueError, problem: Problem, maximize: bool) -> ValueError:
    """The error to raise in place of the core's, naming the cell, rows or columns at fault."""
    if isinstance(refusal, core.Infeasible):
        return infeasible(problem, refusal)
    rows, columns = problem.labels
    for amounts, name, side, labels in (
        (problem.supply, "supply", "row", rows),
        (problem.demand, "demand", "column", columns),
    ):
        if place := _first(~((amounts >= 0) & (amounts < np.inf))):
            return ValueError(
                f"{name} is {amounts[place]:g} at {_named(side, labels, place[-1:])}"
                f"{in_problem(place[:-1])}; an amount must be finite and not negative"
            )
    cost = by_place(problem.cost)
    most = np.array([np.inf]) if problem.capacity is None else problem.capacity
    least = np.zeros(1) if problem.minimum is None else problem.minimum
    bad_cost = np.isnan(cost) if maximize else ~(cost > -np.inf)
    for name, values, faulty, advice in (
        ("cost", cost, bad_cost, "give a number, or inf to forbid the route"),
        ("capacity", most, ~(most >= 0), "give 0 or more, or inf for no limit"),
        ("minimum", least, ~((least >= 0) & (least < np.inf)), "give a finite amount of 0 or more"),
        ("minimum", least, least > most, "that is more than the capacity"),
    ):
        if place := _first(faulty):
            for_all = name != "cost" and faulty.shape[-1] == 1
            route = "" if for_all else f" at {problem.route_at(place[-1])}"
            value = np.broadcast_to(values, faulty.shape)[place]
            return ValueError(f"{name} is {value:g}{route}{in_problem(place[:-1])}; {advice}")
    return refusal


def infeasible(problem: Problem, refusal: core.Infeasible, where: str = "") -> InfeasibleError:
    of_rows, stranded, partners, full, minimums, _ = refusal.args
    rows, columns = problem.labels
    sides = [("row", rows, "supply", problem.supply), ("column", columns, "demand", problem.demand)]

    def with_total(side: tuple[str, Any, str, Floats], places: Any) -> str:
        kind, labels, name, amounts = side
        return f"{_named(kind, labels, places)} ({name} {_amount(amounts[places].sum())})"

    ours, theirs = sides if of_rows else sides[::-1]
    full = np.sort(full, order=["row", "column"])
    routes = list(zip(names(rows, full["row"]), names(columns, full["column"]), strict=True))
    them = "it" if len(stranded) == 1 else "them"
    others = f"only to {with_total(theirs, partners)}" if len(partners) else "to nothing"
    cause = f"the {'other' if routes else 'allowed'} routes link {them} {others}"
    if routes:
        subject = "the route {} is" if len(routes) == 1 else "together the routes {} are"
        bottleneck = f"{subject.format(listed(routes))} full at {_amount(full['amount'].sum())}"
        cause = f"{bottleneck}, and {cause}" if len(partners) else bottleneck
    if minimums:
        cause = f"the minimums on its routes add up to {_amount(minimums)}"
    elif problem.minimum is not None:
        cause += ", once the minimums are shipped"
    message = f"{with_total(ours, stranded)} cannot be served{where}: {cause}"
    return InfeasibleError(message, routes=routes, **{f"{ours[0]}s": names(ours[1], stranded)})


def in_problem(place: Sequence[Any]) -> str:
    return f" in problem {', '.join(str(part) for part in place)}" if len(place) else ""


def _amount(value: float) -> str:
    return number(value, digits=12)


def _first(faulty: Any) -> tuple[Any, ...]:
    return np.unravel_index(faulty.argmax(), faulty.shape) if faulty.any() else ()


def _named(side: str, labels: Any, places: Any) -> str:
    return f"{side}{'s' * (len(places) > 1)} {listed(names(labels, places))}"
