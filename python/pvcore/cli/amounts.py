"""Supplies and demands given beside a cost table: in a file, or on the command line."""

import os

import pandas as pd

from pvcore import files
from pvcore.transport.headings import AMOUNT, DEMAND, SUPPLY
from pvcore.transport.reading.columns import find_column, name_key, worded_column


def read_amounts(
    given: str, what: str, names: pd.Index, decimal: str | None = None, encoding: str | None = None
) -> pd.Series:
    """`given` is a file of names and amounts, "a=3,b=2", "3,2" in order, or one number for all.

    `what` is "supply" or "demand". A name is spelt as among `names`, if it is there.
    """
    if is_file(given):
        amounts = _from_table(files.read_table(given, decimal=decimal, encoding=encoding), what)
    else:
        amounts = _from_text(given, what, names)
    spellings = {name_key(name): name for name in names}
    return amounts.rename(lambda name: spellings.get(name_key(name), name))


def is_file(given: str) -> bool:
    return os.path.isfile(given)  # noqa: PTH113 (Path.is_file raises on a long list of amounts)


def _from_table(table: files.Table, what: str) -> pd.Series:
    if len(table) == 1 and table.has_header and all(map(table.is_numeric, table.names)):
        return pd.Series({name: table.numbers(name)[0] for name in table.names})
    label = worded_column(table) or table.names[0]
    others = [
        name for name in table.names[table.names.index(label) + 1 :] if table.is_numeric(name)
    ]
    column = find_column(table, (SUPPLY if what == "supply" else DEMAND) + AMOUNT)
    if len(table.names) < 2 or (column is None and len(others) != 1):
        raise ValueError(f"{table.source} must have a column of names, and one headed {what!r}")
    return pd.Series(table.numbers(column or others[0]), table.text(label))


def _from_text(given: str, what: str, names: pd.Index) -> pd.Series:
    parts = [part.rpartition("=") for part in given.split(",")]
    try:
        values = [float(value) for _, _, value in parts]
    except ValueError:
        raise ValueError(
            f"--{what} {given!r} is no file, no column of the cost table, "
            "and no list such as 3,2 or north=3,south=2"
        ) from None
    if any(name for name, _, _ in parts):
        return pd.Series(values, [name.strip() for name, _, _ in parts])
    if len(values) not in (1, len(names)):
        raise ValueError(f"--{what} lists {len(values)} amounts for {len(names)} names")
    return pd.Series(values * (len(names) // len(values)), names)
