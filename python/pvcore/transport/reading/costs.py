"""Cost tables as people lay them out: a matrix, or a row for each route."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pvcore.files import Table, is_total
from pvcore.transport.headings import COST, DEMAND, FROM, SUPPLY, TO
from pvcore.transport.reading.columns import find_column, gist, name_key, numbered, worded_column

_REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks")
_UNNAMED = "column 1"


@dataclass(frozen=True)
class CostTable:
    """A route without a cost is infinitely dear. An amount that the table does not give is None."""

    cost: pd.DataFrame
    supply: pd.Series | None = None
    demand: pd.Series | None = None


@dataclass(frozen=True)
class Headings:
    """The columns that the user has named. The others are found by their usual names."""

    origin: str | None = None
    destination: str | None = None
    cost: str | None = None
    supply: str | None = None
    demand: str | None = None


def read_costs(table: Table, headings: Headings | None = None) -> CostTable:
    """Reads either layout. It is a row for each route if it has columns for both ends."""
    headings = headings or Headings()
    origin = find_column(table, FROM, headings.origin)
    destination = find_column(table, TO, headings.destination)
    if origin and destination:
        return _from_routes(table, origin, destination, headings)
    if headings.origin or headings.destination or headings.cost:
        raise ValueError(f"{table.source}: name both ends of a route, with --from and --to")
    return _from_matrix(table, headings)


def _numbers(table: Table, name: str) -> np.ndarray:
    """An empty cost forbids its route, so a formula that failed must not pass for one."""
    values = table.numbers(name)
    if np.isnan(values).any():
        for row, text in enumerate(table.text(name)):
            if text.startswith("#") and text.upper() not in ("#N/A", "#NV"):
                raise ValueError(f"{table.where(row, name)} holds the spreadsheet error {text}")
    return values


def _from_routes(table: Table, origin: str, destination: str, headings: Headings) -> CostTable:
    supply = find_column(table, SUPPLY, headings.supply)
    demand = find_column(table, DEMAND, headings.demand)
    cost = find_column(table, COST, headings.cost)
    if cost is None:
        rest = [name for name in table.names if name not in (origin, destination, supply, demand)]
        raise ValueError(f"{table.source}: which of {rest} is the cost? Name it with --cost")
    rows, row_names = numbered(table.text(origin))
    columns, column_names = numbered(table.text(destination))
    shape = len(row_names), len(column_names)
    if shape[0] * shape[1] > 2**31:
        raise ValueError(f"{table.source} spans {shape[0]} × {shape[1]} routes; the limit is 2^31")
    routes = np.where((rows < 0) | (columns < 0), -1, rows * shape[1] + columns)
    matrix = _one_each(table, cost, routes, shape[0] * shape[1]).reshape(shape)
    matrix[np.isnan(matrix)] = np.inf

    def amounts(name: str | None, places: np.ndarray, names: pd.Index) -> pd.Series | None:
        return (
            None if name is None else pd.Series(_one_each(table, name, places, len(names)), names)
        )

    return CostTable(
        pd.DataFrame(matrix, row_names, column_names, copy=False),
        amounts(supply, rows, row_names),
        amounts(demand, columns, column_names),
    )


def _one_each(table: Table, name: str, places: np.ndarray, count: int) -> np.ndarray:
    """A column's value for each place. It may be repeated, or left empty after the first time."""
    values = _numbers(table, name)
    given = np.flatnonzero(~np.isnan(values))
    if (nameless := given[places[given] < 0]).size:
        raise ValueError(f"{table.where(nameless[0], name)} has a value, but the row lacks a name")
    found = np.full(count, np.nan)
    found[places[given[::-1]]] = values[given[::-1]]
    if (differing := given[found[places[given]] != values[given]]).size:
        row = differing[0]
        raise ValueError(
            f"{table.where(row, name)} is {values[row]:g}, "
            f"but an earlier line gave {found[places[row]]:g} for the same name"
        )
    return found


def _from_matrix(table: Table, headings: Headings) -> CostTable:
    table = _with_header(table)
    corner = _label_column(table)
    labels = table.text(corner) if corner else [str(row + 1) for row in range(len(table))]
    supply = find_column(table, SUPPLY, headings.supply)
    demand = find_column(table, DEMAND, headings.demand)
    turned = demand is not None and supply is None  # The rows are the consumers.
    side = demand if turned else supply
    names = [name for name in table.names if name not in (corner, side) and _has_costs(table, name)]
    _require_distinct(table, labels, names)

    in_foot = np.array([gist(label) in (SUPPLY if turned else DEMAND) for label in labels])
    if in_foot.sum() > 1:
        raise ValueError(f"{table.source} has more than one row of amounts; keep one")
    in_body = ~in_foot & ~np.array([is_total(label) for label in labels])
    rows = pd.Index(labels)[in_body]
    columns = pd.Index(names if table.has_header else [str(k + 1) for k in range(len(names))])
    cells = np.array([_numbers(table, name) for name in names]).reshape(-1, len(table)).T
    cost = pd.DataFrame(np.where(np.isnan(cells), np.inf, cells)[in_body], rows, columns)
    beside = pd.Series(table.take(in_body).numbers(side), rows) if side else None
    below = pd.Series(cells[in_foot][0], columns) if in_foot.any() else None
    return CostTable(cost.T, below, beside) if turned else CostTable(cost, beside, below)


def _with_header(table: Table) -> Table:
    """Numbers for names pass for costs, and a row of words for the header."""
    above = table.preamble[-1] if table.preamble else []
    if len(set(filter(None, above))) >= max(len(table.names) - 1, 3):
        raise ValueError(
            f"{table.source}, line {table.lines[0] - 1} may be a second header or a row of costs; "
            "keep one header, and leave the cell of a forbidden route empty"
        )
    if table.has_header or table.text(table.names[0])[0]:
        return table
    names = [table.text(name)[0] for name in table.names[1:]]
    if names not in ([str(start + k) for k in range(len(names))] for start in (0, 1)):
        raise ValueError(
            f"{table.source}, line {table.lines[0]} may hold names or costs; "
            "if names, write 'from' in its first cell, and if costs, inf"
        )
    columns = dict(zip([_UNNAMED, *names], table.columns.values(), strict=True))
    return replace(table, columns=columns, has_header=True).take(np.arange(1, len(table)))


def _label_column(table: Table) -> str | None:
    """The column of the rows' names. A bare grid of numbers has none."""
    first = table.names[0]
    if table.has_header and (gist(first) in (*FROM, "id", "name") or re.search(r"[/\\]", first)):
        return first
    if any(gist(label) in DEMAND + SUPPLY for label in table.text(first)):
        return first
    worded = worded_column(table)
    if not table.has_header or (worded and gist(worded) not in _REMARKS):
        return worded
    if first == _UNNAMED:
        return first
    raise ValueError(
        f"{table.source}: the first column, {first!r}, holds numbers, which may be names or costs; "
        "start with a column of names, headed 'from', or name a route's ends with --from and --to"
    )


def _has_costs(table: Table, name: str) -> bool:
    """As opposed to row numbers, remarks or sums."""
    numbering = table.has_header and name == _UNNAMED
    return not (numbering or gist(name) in _REMARKS or is_total(name))


def _require_distinct(table: Table, labels: list[str], names: list[str]) -> None:
    seen = set()
    for row, label in enumerate(map(name_key, labels)):
        if not label or label in seen:
            fault = f"repeats the name {labels[row]!r}" if label else "has no name"
            raise ValueError(
                f"{table.source}, line {table.lines[row]} {fault}; "
                "if each line is one route, name its ends with --from and --to"
            )
        seen.add(label)
    for name in names:
        if name.endswith(" #2") and name[:-3] in table.columns:
            raise ValueError(f"{table.source} has more than one column {name[:-3]!r}")
