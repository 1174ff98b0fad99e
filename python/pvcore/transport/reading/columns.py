"""Finds a table's columns by what they are headed, and its names however they are spelt."""

import functools
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pvcore._units import split_unit
from pvcore.files import Kind, Table, plain
from pvcore.transport.labels import listed

Notes = Callable[[str], None] | None

REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks")
UNNAMED = "column 1"


def find_column(table: Table, words: Sequence[str], named: str | None = None) -> str | None:
    """The column that the user named, or else the one headed by the first of these words."""
    if named:
        return table.require(named)
    by_gist = {gist(name): name for name in reversed(table.names)}
    return next((by_gist[word] for word in words if word in by_gist), None)


def worded_column(table: Table) -> str | None:
    return next((name for name in table.names if table.kind(name) is Kind.WORD), None)


@functools.lru_cache(maxsize=2**16)
def gist(heading: str) -> str:
    """A heading in lower case, without its unit and the word total."""
    words = re.sub(r"[(\[].*|\btotal\b", "", plain(split_unit(heading)[0]).replace("_", " "))
    return " ".join(words.strip(" :.").split()).removesuffix(" in")  # as of "Supply in MWh"


def distinct(table: Table, column: str) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the column's different texts, and those texts."""
    codes = table.cells(column).dictionary_encode().indices.to_numpy()
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    return codes, table.take(firsts).text(column)


def numbered(table: Table, column: str) -> tuple[np.ndarray, pd.Index]:
    """Each row's number among the names, or -1 if it has none; and the names, as first spelt."""
    codes, spellings = distinct(table, column)
    kinds, _ = pd.factorize(np.array([name_key(name) or None for name in spellings], object))
    _, firsts = np.unique(kinds[kinds >= 0], return_index=True)
    return kinds[codes], pd.Index(np.array(spellings, object)[kinds >= 0][firsts])


def name_key(name: object) -> str:
    """The same for "Évora Ltd." and "ÉVORA  LTD", also where a Mac wrote É in two parts."""
    return " ".join(unicodedata.normalize("NFKD", str(name)).casefold().split()).removesuffix(".")


def spelt_as(labels: Iterable[Any], names: Iterable[Any]) -> pd.Index:
    """The labels as they stand among `names`, where they differ only in case or spacing."""
    spellings = {name_key(name): name for name in names}
    return pd.Index([spellings.get(name_key(label), label) for label in labels])


def numbers_of(table: Table, column: str) -> np.ndarray:
    """An empty cost or limit has a meaning, so a formula that failed must not pass for one."""
    values = table.numbers(column)
    if (empty := np.isnan(values)).any():
        codes, texts = distinct(table.take(empty), column)
        for code, text in enumerate(texts):
            if text.startswith("#") and text.upper() not in ("#N/A", "#NV"):
                row = np.flatnonzero(empty)[codes == code][0]
                raise ValueError(f"{table.where(row, column)} holds the spreadsheet error {text}")
    return values


def tell(notes: Notes, text: str) -> None:
    if notes is None:
        warnings.warn(text, stacklevel=4)
    else:
        notes(text)


def tell_unused(table: Table, used: Iterable[str | None], notes: Notes, hint: str = "") -> None:
    """Names the other columns, but for remarks and empty ones. The hint is for numbers."""
    known = {*used, UNNAMED}
    unused = [
        name
        for name in table.names
        if name not in known and gist(name) not in REMARKS and table.kind(name) is not Kind.EMPTY
    ]
    if unused:
        hint *= any(map(table.is_numeric, unused))
        tell(notes, f"Not used in {table.source}: {listed(unused)}.{hint}")
