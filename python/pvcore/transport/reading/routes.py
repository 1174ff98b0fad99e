"""A cost table with a line for each route. Memory grows with the lines, however many the places."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pvcore._words import number
from pvcore.files import Table
from pvcore.transport.headings import COST, DEMAND, LOWER_LIMIT, OF_LIMITS, SUPPLY, UPPER_LIMIT
from pvcore.transport.reading.columns import (
    Notes,
    find_column,
    gist,
    numbered,
    numbers_of,
    tell_unused,
)
from pvcore.transport.reading.layouts import Contents, Headings, is_gain
from pvcore.transport.reading.units import Stated, amounts_in, unit_column, unit_of

_HINT = " A column that limits the routes is named with --capacity or --minimum."
_LENGTHS = ("km", "mi", "miles", "distance")


def from_routes(
    table: Table, named: Headings, maximize: bool | None, needs_supply: bool, notes: Notes
) -> Contents:
    """`named` has both ends. Without `needs_supply`, the supply is given apart from the table."""
    assert named.origin and named.destination
    rows, row_names = numbered(table, named.origin)
    columns, column_names = numbered(table, named.destination)
    found = _headings(table, named, maximize, rows if needs_supply else None)
    assert found.cost

    costs = numbers_of(table, found.cost)
    is_route = (rows >= 0) & (columns >= 0)
    cells, places = np.unique((rows * len(column_names) + columns)[is_route], return_inverse=True)
    routes = np.full(len(table), -1)
    routes[is_route] = places
    cost = _one_each(table, found.cost, costs, routes, len(cells))
    is_open = ~np.isnan(cost) & (cost != np.inf)
    ends, shape = divmod(cells[is_open], len(column_names)), (len(row_names), len(column_names))

    def amounts(column: str | None, places: np.ndarray, names: pd.Index) -> Stated | None:
        if column is None:
            return None
        stated = amounts_in(table, column)
        values = _one_each(table, column, stated.values, places, len(names))
        return stated._replace(values=pd.Series(values, names))

    def limits(column: str | None, none: float) -> Stated | None:
        if column is None:
            return None
        stated = amounts_in(table, column)
        _check_limits(table, column, stated.values, routes, is_open if none == 0 else None)
        values = _one_each(table, column, stated.values, routes, len(cells))[is_open]
        values[np.isnan(values)] = none
        return stated._replace(values=csr_array((values, ends), shape))

    contents = Contents(
        Stated(
            csr_array((cost[is_open], ends), shape), unit_of(table, found.cost), repr(found.cost)
        ),
        [found.cost],
        row_names,
        column_names,
        amounts(found.supply, rows, row_names),
        amounts(found.demand, columns, column_names),
        limits(found.capacity, np.inf),
        limits(found.minimum, 0),
    )
    tell_unused(table, [*found, unit_column(table)], notes, _HINT)
    return contents


def _headings(
    table: Table, named: Headings, maximize: bool | None, rows: np.ndarray | None
) -> Headings:
    """Every column that is used. `rows` numbers each line's origin, if a supply is looked for."""
    given = {key: table.require(name) for key, name in named._asdict().items() if name}
    free = [name for name in table.names if name not in given.values()]

    def take(key: str, *candidates: str | None) -> None:
        column = next((name for name in candidates if name in free), None)
        if column and key not in given:
            given[key] = column
            free.remove(column)

    gain, cost = next(filter(is_gain, free), None), find_column(table, COST)
    take("cost", *((gain, cost) if maximize else (cost, gain)))
    take("demand", find_column(table, DEMAND))
    take("supply", find_column(table, [word for word in SUPPLY if word != "capacity"]))
    # "Capacity" is a plant's if no other supply is in sight and each plant has one.
    capacity = find_column(table, ["capacity"])
    if rows is not None and capacity in free:
        values = pd.Series(table.numbers(capacity))
        take("supply", capacity if (values.groupby(rows).nunique() <= 1).all() else None)
    take("capacity", *_limit_columns(free, UPPER_LIMIT))
    # Beside a length, "min" is minutes, unless there is a "max" too.
    if "capacity" not in given and find_column(table, _LENGTHS):
        free = [name for name in free if gist(name) != "min"]
    take("minimum", *_limit_columns(free, LOWER_LIMIT))
    if "cost" not in given:
        raise ValueError(f"{table.source}: which of {free} is the cost? Name it with --cost")
    return Headings(**given)


def _limit_columns(names: list[str], words: Sequence[str]) -> list[str]:
    """Those headed as "max", "Line limit" or "min. flow" are. A bare "capacity" comes last."""
    own = {name: set(gist(name).replace(".", " ").split()) for name in names}
    found = [x for x in names if own[x] & {*words} and own[x] <= {*words, *OF_LIMITS}]
    return sorted(found, key=lambda name: gist(name) == "capacity")


def _check_limits(
    table: Table, column: str, values: np.ndarray, routes: np.ndarray, is_open: np.ndarray | None
) -> None:
    """`is_open` says which routes have a cost, if the limit is one that needs an open route."""
    if (values < 0).any():
        raise ValueError(f"{table.where(np.argmax(values < 0), column)} must not be negative")
    lines = np.flatnonzero(~np.isnan(values) & (routes >= 0))
    if (again := pd.Index(routes[lines]).duplicated()).any():
        raise ValueError(
            f"{table.where(lines[again][0], column)} limits a route for the second time; "
            "if there are two lines between these places, add them up"
        )
    if is_open is not None and (closed := ~is_open[routes[lines]] & (values[lines] > 0)).any():
        raise ValueError(f"{table.where(lines[closed][0], column)} is on a route without a cost")


def _one_each(
    table: Table, column: str, values: np.ndarray, places: np.ndarray, count: int
) -> np.ndarray:
    """A column's value for each place. It may be repeated, or left empty after the first time."""
    given = np.flatnonzero(~np.isnan(values))
    if (nameless := given[places[given] < 0]).size:
        where = table.where(nameless[0], column)
        raise ValueError(f"{where} has a value, but the row lacks a name")
    found = np.full(count, np.nan)
    found[places[given[::-1]]] = values[given[::-1]]
    if (differing := given[found[places[given]] != values[given]]).size:
        row = differing[0]
        raise ValueError(
            f"{table.where(row, column)} is {number(values[row], 12)}, "
            f"but an earlier line gave {number(found[places[row]], 12)} for the same place or route"
        )
    return found
