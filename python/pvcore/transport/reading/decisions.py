"""Logs of past allocations, and tables of routes, as the cost learner takes them."""

import os
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pvcore.files import AmbiguousDatesError, Kind, Table, read_table
from pvcore.transport import headings
from pvcore.transport.labels import listed
from pvcore.transport.learning.order import decisions_of
from pvcore.transport.reading.columns import (
    Notes,
    distinct,
    find_column,
    numbered,
    numbers_of,
    spelt_as,
    tell,
    tell_unused,
)
from pvcore.transport.reading.units import amounts_in, common_unit, unit_column

_MONTH = re.compile(r"\d\d?\.(19|20)\d\d")  # 02.2024 is no fraction


def read_decisions(
    path: str | os.PathLike[str],
    *,
    decision: str | None = None,
    origin: str | None = None,
    destination: str | None = None,
    amount: str | None = None,
    criteria: Sequence[str] = (),
    decimal: str | None = None,
    day_first: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    notes: Notes = None,
) -> pd.DataFrame:
    """Read a log of past allocations for `CostLearner.fit`, as `pvcore learn-costs` does.

    Parameters
    ----------
    path
        A CSV file, workbook or Parquet file with a line for each flow, in any order.
    decision, origin, destination, amount
        The columns, if they have unusual names.
    criteria
        Further columns of numbers to keep, such as each route's distance.
    decimal, day_first, sheet, encoding
        As for `pvcore.files.read_tables`.
    notes
        Is given a sentence on columns that are not used, and on decisions whose order in time is
        not known. By default each is a warning.

    Returns
    -------
    pandas.DataFrame
        The columns decision, from, to and amount, oldest first, with supply and demand if the log
        has them. All three are in the smallest unit that their headings state: `attrs["unit"]`.
    """
    table = read_table(path, decimal=decimal, sheet=sheet, encoding=encoding)
    ends = _end_columns(table, origin, destination)
    columns = {"amount": _required(table, headings.AMOUNT, amount, "--amount")}
    for side, words in (("supply", headings.SUPPLY), ("demand", headings.DEMAND)):
        if (column := find_column(table, words)) and column != columns["amount"]:
            columns[side] = column
    stated = {name: amounts_in(table, column) for name, column in columns.items()}
    unit = common_unit(stated.values())
    log = pd.DataFrame({end: _names(table, column) for end, column in ends.items()})
    log = log.assign(**{name: each.converted(unit) for name, each in stated.items()})
    _refuse_gaps(table, columns["amount"], log["amount"].isna())
    kept = _criteria(table, criteria)

    times = {word: find_column(table, [word]) for word in headings.TIMES}
    times["decision"] = find_column(table, headings.DECISION, decision)
    keys = {word: x for word, x in times.items() if x and x not in kept}
    labels, used = _decisions(table, log, keys, day_first, notes)
    log = pd.concat([labels, log, kept], axis=1)
    tell_unused(table, [*ends.values(), *columns.values(), *kept, *used, unit_column(table)], notes)
    log = log.sort_values("decision", kind="stable", ignore_index=True)
    log.attrs["unit"] = unit and unit.symbol
    return log


def read_routes(
    path: str | os.PathLike[str],
    criteria: Sequence[str] | None = None,
    *,
    log: pd.DataFrame | None = None,
    origin: str | None = None,
    destination: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    notes: Notes = None,
) -> pd.DataFrame:
    """Read a table with a line for each route, as the `criteria` of `CostLearner.fit`.

    Parameters
    ----------
    path
        A CSV file, workbook or Parquet file.
    criteria
        The columns to keep. By default every column of numbers but supply and demand.
    log
        From `read_decisions`. Names that differ from its own in case or spacing are spelt as there.
    origin, destination
        The columns of a route's ends, if the table has them under these names.
    decimal, sheet, encoding
        As for `pvcore.files.read_tables`.
    notes
        Is given a sentence that names the columns that are not used. By default it is a warning.

    Returns
    -------
    pandas.DataFrame
        The columns from and to, and the criteria in the table's own units.
    """
    table = read_table(path, decimal=decimal, sheet=sheet, encoding=encoding)
    ends = _end_columns(table, *(name and table.find(name) for name in (origin, destination)))
    routes = pd.DataFrame()
    for end, column in ends.items():
        codes, names = numbered(table, column)
        _refuse_gaps(table, column, codes < 0)
        routes[end] = spelt_as(names, [] if log is None else log[end].dropna().unique())[codes]
    if criteria is None:
        amounts = [find_column(table, words) for words in (headings.SUPPLY, headings.DEMAND)]
        others = [name for name in table.names if name not in [*ends.values(), *amounts]]
        criteria = list(filter(table.is_numeric, others))
    kept = _criteria(table, criteria)
    tell_unused(table, [*ends.values(), *kept], notes)
    return pd.concat([routes, kept], axis=1)


def _decisions(
    table: Table, log: pd.DataFrame, keys: dict[str, str], day_first: bool | None, notes: Notes
) -> tuple[pd.Series, list[str]]:
    """Each line's decision, as a category in order of time; and the columns that showed it."""
    lines = log[["from", "to"]].assign(**{x: _keys(table, column) for x, column in keys.items()})
    first = next((x for x in ("decision", *headings.TIMES) if x in keys), None)
    # Dates under another heading serve where nothing else parts the decisions, or orders them.
    dates = [x for x in table.names if table.kind(x) is Kind.DATE and x not in keys.values()]
    dated = keys | {"date": dates[0]} if len(dates) == 1 and "date" not in keys else None
    if first:
        _refuse_gaps(table, keys[first], lines[first].isna())
    elif lines.duplicated().any():
        if dated:
            return _decisions(table, log, dated, day_first, notes)
        raise ValueError(
            f"{table.source} lists a route twice; name the column that tells one decision "
            "from another with --decision"
        )
    try:
        found = decisions_of(lines, day_first)
    except AmbiguousDatesError as doubt:
        raise AmbiguousDatesError(str(doubt).replace("plans", table.source, 1)) from None
    if dated and not found.in_time_order:
        return _decisions(table, log, dated, day_first, notes)
    labels = found.labels
    if isinstance(labels, pd.MultiIndex):
        labels = pd.Index([" ".join(map(str, parts)) for parts in labels])
    if not found.in_time_order:
        text = (
            f"{table.source} does not date its decisions, so {labels[-1]!r} counts as the latest."
        )
        tell(notes, text)
    categories = pd.Categorical.from_codes(found.numbers, labels, ordered=True)
    return pd.Series(categories, name="decision"), [keys[word] for word in found.words]


def _keys(table: Table, column: str) -> pd.Series:
    """Numbers if all of the column's cells are, and otherwise names."""
    if table.is_numeric(column):
        codes, texts = distinct(table, column)
        numbers = pd.to_numeric(pd.Series(texts), errors="coerce")
        if not numbers.hasnans and not all(map(_MONTH.fullmatch, texts)):
            return pd.Series(numbers.to_numpy()[codes])
    return _names(table, column)


def _criteria(table: Table, criteria: Sequence[str]) -> pd.DataFrame:
    names = [criteria] if isinstance(criteria, str) else criteria
    columns = {name: numbers_of(table, name) for name in map(table.require, names)}
    for name, values in columns.items():
        _refuse_gaps(table, name, np.isnan(values))
    return pd.DataFrame(columns, pd.RangeIndex(len(table)))


def _end_columns(table: Table, origin: str | None, destination: str | None) -> dict[str, str]:
    return {
        "from": _required(table, headings.FROM, origin, "--from"),
        "to": _required(table, headings.TO, destination, "--to"),
    }


def _required(table: Table, words: Sequence[str], named: str | None, option: str) -> str:
    column = find_column(table, words, named)
    if column is None:
        raise ValueError(
            f"{table.source} has no column {words[0]!r}; "
            f"name one of {listed(table.names)} with {option}"
        )
    return column


def _names(table: Table, column: str) -> pd.Series:
    codes, names = numbered(table, column)
    return pd.Series(np.array([*names, None], object)[codes], dtype=object)


def _refuse_gaps(table: Table, column: str, empty: pd.Series | np.ndarray) -> None:
    if empty.any():
        raise ValueError(f"{table.where(int(empty.argmax()), column)} is empty")
