"""A cost table laid out as a matrix, with amounts beside it and below it."""

import re
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd

from pvcore._units import ELECTRIC, Quantity, Unit
from pvcore.files import Table, is_total
from pvcore.transport.headings import DEMAND, FROM, SUPPLY
from pvcore.transport.reading.columns import (
    REMARKS,
    UNNAMED,
    Notes,
    find_column,
    gist,
    name_key,
    numbers_of,
    tell_unused,
    worded_column,
)
from pvcore.transport.reading.layouts import Contents, Headings
from pvcore.transport.reading.units import Stated, by_label, heading_unit, unit_of


def from_matrix(table: Table, headings: Headings, notes: Notes) -> Contents:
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
    cells, foot_cells = np.empty((len(names), len(rows))), np.empty((len(names), in_foot.sum()))
    for k, name in enumerate(names):
        values = numbers_of(table, name)
        cells[k], foot_cells[k] = np.fmin(values[in_body], np.inf), values[in_foot]  # NaN to inf
    cost = pd.DataFrame(cells.T, rows, columns, copy=False)
    beside = below = None
    if side:
        amounts = pd.Series(table.take(in_body).numbers(side), rows)
        beside = _stated(amounts, unit_of(table, side), side)
    if in_foot.any():
        foot = labels[in_foot.argmax()]
        below = _stated(pd.Series(foot_cells[:, 0], columns), heading_unit(foot), foot)
    tell_unused(table, [corner, side, *names], notes)

    # What the cells hold is said in the corner or in a title, and their unit also in a heading.
    titles = [corner or "", *(cell for line in table.preamble for cell in line if cell)]
    units = [*map(heading_unit, titles), *(unit_of(table, name) for name in names)]
    prices = list(dict.fromkeys(x for x in units if x and x.quantity is Quantity.PRICE))
    if len({price.size for price in prices}) > 1:
        raise ValueError(f"{table.source} has costs in {prices[0].symbol} and {prices[-1].symbol}")
    if turned:
        cost, beside, below = cost.T, below, beside
    stated = Stated(cost, prices[0] if prices else None, "the cost")
    return Contents(stated, titles, cost.index, cost.columns, beside, below)


def _stated(amounts: pd.Series, unit: Unit | None, heading: str) -> Stated:
    """Without a unit of their own, amounts have those of their names, as in "Mill (kWh)"."""
    units = list(takewhile(_is_electric, map(heading_unit, amounts.index)))
    if unit is None and len(units) == len(amounts):
        return by_label(amounts, units, repr(heading))
    return Stated(amounts, unit, repr(heading))


def _is_electric(unit: Unit | None) -> bool:
    return unit is not None and unit.quantity in ELECTRIC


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
    columns = dict(zip([UNNAMED, *names], table.columns.values(), strict=True))
    return replace(table, columns=columns, has_header=True).take(np.arange(1, len(table)))


def _label_column(table: Table) -> str | None:
    """The column of the rows' names. A bare grid of numbers has none."""
    first = table.names[0]
    if table.has_header and (gist(first) in (*FROM, "id", "name") or re.search(r"[/\\]", first)):
        return first
    if any(gist(label) in DEMAND + SUPPLY for label in table.text(first)):
        return first
    worded = worded_column(table)
    if not table.has_header or (worded and gist(worded) not in REMARKS):
        return worded
    if first == UNNAMED:
        return first
    raise ValueError(
        f"{table.source}: the first column, {first!r}, holds numbers, which may be names or costs; "
        "start with a column of names, headed 'from', or name a route's ends with --from and --to"
    )


def _has_costs(table: Table, name: str) -> bool:
    """As opposed to row numbers, remarks or sums."""
    numbering = table.has_header and name == UNNAMED
    return not (numbering or gist(name) in REMARKS or is_total(name))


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
