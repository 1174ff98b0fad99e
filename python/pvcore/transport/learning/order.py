"""Tells a long table's decisions apart, and puts them in order of time."""

import contextlib
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pvcore._arrays import Integers
from pvcore.files import AmbiguousDatesError, Kind, Table
from pvcore.transport import headings
from pvcore.transport.learning.routes import column_of

_BY_LENGTH = (
    *("year", "month", "week", "date", "day", "datetime", "timestamp"),
    *("hour", "time", "period", "round", "step", "decision"),
)
_DATED = ("datetime", "datetime64", "date", "period")  # as pandas infers them
_PATTERNS = ("%b %Y", "%B %Y", "%b-%y", "%b-%Y", "%I:%M %p", "%I:%M:%S %p", "%I %p")
_YEARS = range(1900, 2200)


class Decisions(NamedTuple):
    numbers: Integers  # of each line's decision, from the oldest
    labels: pd.Index
    words: list[str]  # the headings that tell the decisions apart or order them
    in_time_order: bool  # or else in the table's


class _Ranks(NamedTuple):
    values: Integers  # of each line; -1 where its cell is empty
    dated: bool


def decisions_of(table: pd.DataFrame, day_first: bool | None = None) -> Decisions:
    found = {word: column_of(table, (word,)) for word in headings.TIMES}
    found["decision"] = column_of(table, headings.DECISION)
    found |= {"from": column_of(table, headings.FROM), "to": column_of(table, headings.TO)}
    lines = pd.DataFrame({x: table[name].array for x, name in found.items() if name is not None})
    keys = ["decision"] if "decision" in lines else _telling_apart(lines)
    if not keys:
        return Decisions(np.zeros(len(lines), np.int64), pd.Index([0]), [], True)
    if lines[keys].isna().any(axis=None):
        raise ValueError(f"plans needs a {keys[0]} in every row")
    numbers = lines.groupby(keys, sort=False, observed=True).ngroup().to_numpy()
    firsts = np.unique(numbers, return_index=True)[1]
    if len(firsts) == 1:
        return Decisions(numbers, lines.iloc[:1].set_index(keys).index, keys, True)

    dates, counts = dict[str, Integers](), dict[str, Integers]()
    for word in lines.columns.drop(["from", "to"]):
        if ranks := _ranks(lines[word], day_first):
            low, high = pd.Series(ranks.values).groupby(numbers).agg(["min", "max"]).to_numpy().T
            # A number that varies within a decision, as a travel time does, is no part of its date.
            if low.min() >= 0 and (ranks.dated or (low == high).all()):
                (dates if ranks.dated else counts)[word] = low
    # A month or an hour comes round again, so it orders only what the keys leave open.
    leading = {"year", *keys, *["month"] * ("day" in keys)}
    words = sorted((x for x in _BY_LENGTH if x in counts), key=lambda word: word not in leading)
    order = np.lexsort([firsts, *(counts[word] for word in words[::-1]), *dates.values()])
    known = not pd.DataFrame(dates | counts).duplicated().any() and bool(dates or counts)
    labels = lines.iloc[firsts[order]].set_index(keys).index
    return Decisions(np.argsort(order)[numbers], labels, [*keys, *dates, *words], known)


def _telling_apart(lines: pd.DataFrame) -> list[str]:
    """The likeliest column of times, and each further one that keeps routes from repeating."""
    times = [word for word in headings.TIMES if word in lines]
    keys = times[:1]
    repeats = lines.duplicated(["from", "to", *keys]).sum() if times[1:] else 0
    for word in times[1:]:
        if repeats and (fewer := lines.duplicated(["from", "to", *keys, word]).sum()) < repeats:
            keys, repeats = [*keys, word], fewer
    return keys


def _ranks(column: pd.Series, day_first: bool | None) -> _Ranks | None:
    """None if the column's values have no order."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        return _Ranks(column.cat.codes.to_numpy(np.int64), False)
    codes, found = pd.factorize(column)
    values: Any = pd.Index(list(found))
    dated = values.inferred_type in _DATED
    if values.inferred_type == "string":
        texts = Table("plans", {"date": pa.array(list(values))}, np.arange(len(values)) + 1)
        dated = texts.kind("date") is Kind.DATE
        values = _dates(texts, day_first) if dated else _counted(list(values))
    elif not (dated or values.dtype.kind in "iufm" or values.inferred_type == "time"):
        return None
    if values is None:
        return None
    return _Ranks(np.append(pd.factorize(values, sort=True)[0], -1)[codes], dated)


def _dates(texts: Table, day_first: bool | None) -> pd.DatetimeIndex:
    """Whether the day or the month comes first matters only if it changes the order."""
    texts.day_first = day_first
    try:
        return texts.times("date")
    except AmbiguousDatesError:
        readings = _dates(texts, True), _dates(texts, False)
        if (readings[0].argsort() != readings[1].argsort()).any():
            raise
        return readings[0]


def _counted(texts: list[str]) -> np.ndarray | None:
    """Months, times of day, or labels that differ only in their numbers: "week 9", "Q4 2023"."""
    for pattern in _PATTERNS:
        with contextlib.suppress(ValueError):
            return pd.to_datetime(texts, format=pattern).to_numpy()
    if len({re.sub(r"\d+", "0", text).casefold() for text in texts}) > 1:
        return None
    parts = np.array([list(map(float, re.findall(r"\d+", text))) for text in texts])
    if not parts.size:
        return None
    is_year = np.isin(parts, _YEARS).all(axis=0)
    years_first = parts[:, np.argsort(~is_year, kind="stable")]
    return np.unique(years_first, axis=0, return_inverse=True)[1].ravel()
