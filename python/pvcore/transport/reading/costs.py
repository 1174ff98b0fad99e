"""Cost tables as people lay them out: a matrix, or a line for each route."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pvcore._progress import Progress
from pvcore.files import Table, read_table
from pvcore.transport.headings import FROM, TO
from pvcore.transport.labels import positions
from pvcore.transport.problem import Ties
from pvcore.transport.reading.amounts import Side, amounts_for
from pvcore.transport.reading.columns import Notes, find_column, tell
from pvcore.transport.reading.layouts import Contents, Headings, holds_gains
from pvcore.transport.reading.matrices import from_matrix
from pvcore.transport.reading.routes import from_routes
from pvcore.transport.reading.units import Stated, common_unit, price_factor
from pvcore.transport.solution import Solution
from pvcore.transport.solver import solve


@dataclass(frozen=True, eq=False)
class CostTable:
    """A transport problem as `read_costs` found it, with all its amounts in one unit.

    Attributes
    ----------
    cost
        Of one unit on each route. A matrix gives a DataFrame, with `inf` for no route. A line for
        each route gives a `scipy.sparse.csr_array`, with no entry for no route.
    rows, columns
        The names of those who supply, and of those who demand.
    supply, demand
        Series in the order of `rows` and of `columns`; None if they were not given.
    capacity, minimum
        The most and the least on each route, with the entries of `cost`; None if not given.
    maximize
        Whether the costs are gains.
    unit
        Of the amounts, such as "kWh"; None if no heading states one.
    """

    cost: Any
    rows: pd.Index
    columns: pd.Index
    supply: pd.Series | None
    demand: pd.Series | None
    capacity: Any
    minimum: Any
    maximize: bool
    unit: str | None

    @property
    def arguments(self) -> dict[str, Any]:
        """The problem as keywords for `solve` or `cross_check`."""
        for side, line in (("supply", "column"), ("demand", "row")):
            if getattr(self, side) is None:
                raise ValueError(
                    f"the table gives no {side}; add a {line} named {side}, or pass --{side} "
                    f"({side}= in Python), where 1 gives everyone one unit"
                )
        names = "cost", "supply", "demand", "capacity", "minimum", "maximize"
        return {name: getattr(self, name) for name in names}

    def solve(self, *, ties: Ties = "any", progress: Progress = None) -> Solution:
        """Ship the supply to the demand at least cost, or for the most gain.

        Parameters
        ----------
        ties, progress
            As for `transport.solve`.

        Returns
        -------
        Solution
            Labelled by the table's names, with its amounts in `unit`.
        """
        return solve(**self.arguments, ties=ties, progress=progress)


def read_costs(
    path: str | os.PathLike[str],
    supply: Any = None,
    demand: Any = None,
    *,
    origin: str | None = None,
    destination: str | None = None,
    cost: str | None = None,
    capacity: str | None = None,
    minimum: str | None = None,
    maximize: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    notes: Notes = None,
) -> CostTable:
    """Read a transport problem from a table, as `pvcore allocate` does.

    Parameters
    ----------
    path
        A CSV file, workbook or Parquet file: a matrix with a supply column and a demand row, or a
        line for each route with the columns from, to and cost.
    supply, demand
        In place of the table's own: the name of a column, a file of names and amounts, a dict or
        Series, a list in the table's order, or one number for all.
    origin, destination, cost, capacity, minimum
        The columns of a table of routes, if they have unusual names.
    maximize
        Whether the costs are gains. By default they are if headed as a profit or the like.
    decimal, sheet, encoding
        As for `pvcore.files.read_tables`.
    notes
        Is given a sentence on each conversion of units, and on columns that are not used. By
        default each is a warning.

    Returns
    -------
    CostTable
        With amounts in the smallest of the units that the headings state, and costs for that unit.
    """
    spelling: dict[str, Any] = {"decimal": decimal, "encoding": encoding}
    table = read_table(path, sheet=sheet, **spelling)
    apart: dict[Side, Any] = {"supply": supply, "demand": demand}
    columns = {
        x: apart.pop(x) for x in list(apart) if isinstance(apart[x], str) and table.find(apart[x])
    }
    named = Headings(origin, destination, cost, capacity=capacity, minimum=minimum, **columns)
    found = contents_of(table, named, maximize, apart.get("supply") is None, notes)
    if maximize is None:
        maximize = holds_gains(found.titles, table.source)

    amounts = {"supply": found.supply, "demand": found.demand}
    amounts |= {"capacity": found.capacity, "minimum": found.minimum}
    sides: dict[Side, pd.Index] = {"supply": found.rows, "demand": found.columns}
    for side, names in sides.items():
        if apart.get(side) is not None:
            amounts[side] = amounts_for(apart[side], side, names, notes, **spelling)
        if stated := amounts[side]:
            amounts[side] = _complete(stated, side, names)

    unit = common_unit(filter(None, amounts.values()))
    converted = {name: x and x.converted(unit) for name, x in amounts.items()}
    factor = price_factor(found.cost, unit)
    changed = [x for key, x in amounts.items() if x and converted[key] is not x.values]
    for stated in changed + [found.cost] * (factor != 1):
        assert stated.unit and unit
        to = f"a price per {unit.symbol}" if stated is found.cost else unit.symbol
        tell(notes, f"Converted {stated.name} from {stated.unit.symbol} to {to}.")
    costs = found.cost.values if factor == 1 else found.cost.values * factor
    symbol = unit.symbol if unit else None
    return CostTable(costs, found.rows, found.columns, **converted, maximize=maximize, unit=symbol)


def contents_of(
    table: Table, named: Headings, maximize: bool | None, needs_supply: bool, notes: Notes
) -> Contents:
    """Reads either layout. It is a line for each route if it has columns for both ends."""
    origin = find_column(table, FROM, named.origin)
    destination = find_column(table, TO, named.destination)
    if origin and destination:
        named = named._replace(origin=origin, destination=destination)
        return from_routes(table, named, maximize, needs_supply, notes)
    if any(named._replace(supply=None, demand=None)):
        raise ValueError(
            f"{table.source}: name both ends of a route, with --from and --to. "
            "--cost, --capacity and --minimum name columns of a table with a line for each route"
        )
    return from_matrix(table, named, notes)


def dense(values: Any, rows: pd.Index, columns: pd.Index) -> pd.DataFrame:
    """A table's costs or capacities as a matrix, with `inf` where it lists none."""
    if isinstance(values, pd.DataFrame):
        return values
    matrix, listed = np.full(values.shape, np.inf), values.tocoo()
    matrix[listed.coords] = listed.data
    return pd.DataFrame(matrix, rows, columns, copy=False)


def _complete(stated: Stated, side: Side, names: pd.Index) -> Stated:
    """With an amount for each name, in their order."""
    amounts = stated.values.iloc[positions(stated.values.index, names, side)]
    if amounts.hasnans:
        raise ValueError(f"the {side} of {amounts.isna().idxmax()!r} is empty; write 0 for none")
    return stated._replace(values=amounts)
