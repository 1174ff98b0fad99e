"""Supplies and demands given apart from the costs."""

import os
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from pvcore._units import parse_unit, split_unit
from pvcore.files import Table, read_table
from pvcore.transport.headings import AMOUNT, DEMAND, SUPPLY
from pvcore.transport.reading.columns import (
    Notes,
    find_column,
    numbers_of,
    spelt_as,
    tell_unused,
    worded_column,
)
from pvcore.transport.reading.units import (
    Stated,
    amounts_in,
    by_label,
    heading_unit,
    unit_column,
)

Side = Literal["supply", "demand"]


def read_amounts(
    path: str | os.PathLike[str],
    side: Side = "supply",
    *,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    notes: Notes = None,
) -> pd.Series:
    """Read a table of names and amounts, laid out as two columns or as two rows.

    Parameters
    ----------
    path
        A CSV file, workbook or Parquet file.
    side
        "supply" or "demand": which column to take, if there are several.
    decimal, sheet, encoding
        As for `pvcore.files.read_tables`.
    notes
        Is given a sentence that names the columns that are not used. By default it is a warning.

    Returns
    -------
    pandas.Series
        The amounts by name. `attrs["unit"]` is the unit that the table states, or None. Where its
        lines differ in unit, all are given in the smallest.
    """
    if side not in ("supply", "demand"):
        raise ValueError(f"side must be 'supply' or 'demand', not {side!r}")
    table = read_table(path, decimal=decimal, sheet=sheet, encoding=encoding)
    amounts, unit, _ = amounts_of(table, side, notes)
    amounts.attrs["unit"] = unit and unit.symbol
    return amounts


def amounts_of(table: Table, side: Side, notes: Notes) -> Stated:
    """A Series by name."""
    name = f"the {side} in {table.source}"
    if len(table) == 1 and table.has_header and all(map(table.is_numeric, table.names)):
        return _from_row(table, name)
    label = worded_column(table) or table.names[0]
    others = list(filter(table.is_numeric, table.names[table.names.index(label) + 1 :]))
    column = find_column(table, (SUPPLY if side == "supply" else DEMAND) + AMOUNT)
    if column is None or not table.is_numeric(column):
        column = others[0] if len(others) == 1 else None
    if len(table.names) < 2 or column is None:
        raise ValueError(f"{table.source} must have a column of names, and one headed {side!r}")
    values, unit, _ = amounts_in(table, column)
    tell_unused(table, [label, column, unit_column(table)], notes)
    return Stated(pd.Series(values, table.text(label)), unit, name)


def amounts_for(given: Any, side: Side, names: pd.Index, notes: Notes, **spelling: Any) -> Stated:
    """From a file, a dict or Series, a list in the order of `names`, or one number for all."""
    if isinstance(given, str | os.PathLike):
        if not os.path.isfile(os.path.expanduser(given)):  # noqa: PTH111, PTH113 (any text is safe)
            raise ValueError(
                f"the {side} {str(given)!r} is no file, no column of the cost table, "
                "and no list of amounts"
            )
        stated = amounts_of(read_table(given, **spelling), side, notes)
    elif isinstance(given, Mapping | pd.Series):
        symbol = getattr(given, "attrs", {}).get("unit")
        unit = heading_unit("", symbol) if symbol else None
        stated = Stated(pd.Series(given, dtype=float), unit, f"the {side}")
    else:
        values = np.asarray(given, float).ravel()
        if len(values) not in (1, len(names)):
            raise ValueError(f"the {side} lists {len(values)} amounts for {len(names)} names")
        return Stated(pd.Series(np.resize(values, len(names)), names), None, f"the {side}")
    return stated._replace(values=stated.values.set_axis(spelt_as(stated.values.index, names)))


def _from_row(table: Table, name: str) -> Stated:
    """A column for each name, whose heading may end in a unit: "North (MWh)"."""
    labels, units = zip(*map(split_unit, table.names), strict=True)
    below = [parse_unit(table.units.get(column, "")) for column in table.names]
    amounts = pd.Series([numbers_of(table, column)[0] for column in table.names], labels)
    return by_label(amounts, [x or own for x, own in zip(below, units, strict=True)], name)
