"""Logs of past allocations, and tables of routes, as the cost learner takes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pvcore.files import Kind, Table
from pvcore.transport import headings
from pvcore.transport.reading.columns import find_column, name_key, numbered


@dataclass(frozen=True)
class LogHeadings:
    """The columns that the user has named. The others are found by their usual names."""

    decision: str | None
    origin: str | None
    destination: str | None
    amount: str | None


def read_log(table: Table, named: LogHeadings, *, in_time_order: bool) -> pd.DataFrame:
    """The columns decision, from, to and amount, and supply and demand if the log has them."""
    ends = _end_columns(table, named.origin, named.destination)
    amount = _required(table, headings.AMOUNT, named.amount, "--amount")
    log = pd.DataFrame({end: _names(table, column) for end, column in ends.items()})
    log["amount"] = table.numbers(amount)
    _refuse_gaps(table, amount, log["amount"].isna())
    for side, words in (("supply", headings.SUPPLY), ("demand", headings.DEMAND)):
        if column := find_column(table, words):
            log[side] = table.numbers(column)

    decision = find_column(table, headings.DECISION, named.decision)
    if decision is None:
        if log.duplicated(["from", "to"]).any():
            raise ValueError(
                f"{table.source} lists a route twice; name the column that tells one decision "
                "from another with --decision"
            )
        return log
    if table.is_numeric(decision):
        log["decision"] = table.numbers(decision)
    elif in_time_order and table.kind(decision) is Kind.DATE:
        log["decision"] = table.times(decision)
    else:
        log["decision"] = _names(table, decision)
    _refuse_gaps(table, decision, log["decision"].isna())
    return log


def read_routes(
    table: Table, named: LogHeadings, log: pd.DataFrame, criteria: Sequence[str] | None
) -> pd.DataFrame:
    """The columns from and to, spelt as in the log, and the criteria: by default every number."""
    ends = _end_columns(
        table, *(name and table.find(name) for name in (named.origin, named.destination))
    )
    routes = pd.DataFrame()
    for end, column in ends.items():
        spelling = {name_key(name): name for name in log[end].dropna().unique()}
        names = _names(table, column)
        _refuse_gaps(table, column, names.isna())
        routes[end] = [spelling.get(name_key(name), name) for name in names]
    if criteria is None:
        amounts = [find_column(table, words) for words in (headings.SUPPLY, headings.DEMAND)]
        others = [name for name in table.names if name not in [*ends.values(), *amounts]]
        criteria = list(filter(table.is_numeric, others))
    for name in map(table.require, criteria):
        routes[name] = table.numbers(name)
        _refuse_gaps(table, name, routes[name].isna())
    return routes


def _end_columns(table: Table, origin: str | None, destination: str | None) -> dict[str, str]:
    return {
        "from": _required(table, headings.FROM, origin, "--from"),
        "to": _required(table, headings.TO, destination, "--to"),
    }


def _required(table: Table, words: Sequence[str], named: str | None, option: str) -> str:
    column = find_column(table, words, named)
    if column is None:
        listed = ", ".join(map(repr, table.names[:30]))
        raise ValueError(
            f"{table.source} has no column {words[0]!r}; name one of {listed} with {option}"
        )
    return column


def _names(table: Table, column: str) -> pd.Series:
    codes, names = numbered(table.text(column))
    return pd.Series(np.array([*names, None], object)[codes], dtype=object)


def _refuse_gaps(table: Table, column: str, empty: pd.Series) -> None:
    if empty.any():
        raise ValueError(f"{table.where(int(empty.argmax()), column)} is empty")
