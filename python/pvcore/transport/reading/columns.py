"""Finds a table's columns by what they are headed, and its names however they are spelt."""

import functools
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from pvcore._units import Unit, parse_unit, split_unit
from pvcore.files import Kind, Table, plain
from pvcore.transport.labels import listed

Notes = Callable[[str], None] | None

REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks")
UNNAMED = "column 1"


def find_column(table: Table, words: Sequence[str], named: str | None = None) -> str | None:
    """The column that the user named, or else the one headed by the first of these words."""
    if named:
        return table.require(named)
    bygist = {gist(name): name for name in reversed(table.names)}
    return next((bygist[word] for word in words if word in bygist), None)


def worded_column(table: Table) -> str | None:
    return next((name for name in table.names if table.kind(name) is Kind.WORD), None)


def numbered(labels: Sequence[str]) -> tuple[np.ndarray, pd.Index]:
    """Each label's number, or -1 if it is empty, and the names. Case and spacing do not count."""
    codes, spellings = pd.factorize(np.array(labels, object))
    kinds, _ = pd.factorize(np.array([name_key(name) or None for name in spellings], object))
    _, firsts = np.unique(kinds[kinds >= 0], return_index=True)
    return kinds[codes], pd.Index(spellings[kinds >= 0][firsts])


def name_key(name: str) -> str:
    """The same however a name is capitalised, spaced or composed: a Mac writes é in two parts."""
    return " ".join(unicodedata.normalize("NFKD", name).casefold().split())


@functools.lru_cache(maxsize=2**16)
def gist(heading: str) -> str:
    """A heading without its unit and the word total."""
    words = re.sub(r"[(\[].*|\btotal\b|\b[kmg]wh?$", "", plain(heading).replace("_", " "))
    return " ".join(words.strip(" :").split())


def unit_of(table: Table, column: str) -> Unit | None:
    """From the row of units, or else from the heading."""
    return parse_unit(table.units.get(column, "")) or split_unit(column)[1]


def tell(notes: Notes, text: str) -> None:
    if notes is None:
        warnings.warn(text, stacklevel=4)
    else:
        notes(text)


def tell_unused(table: Table, used: Iterable[str | None], notes: Notes) -> None:
    """Names the other columns, but for remarks, row numbers and empty ones."""
    known = {*used, UNNAMED}
    unused = [
        name
        for name in table.names
        if name not in known and gist(name) not in REMARKS and table.kind(name) is not Kind.EMPTY
    ]
    if unused:
        tell(notes, f"Not used in {table.source}: {listed(unused)}.")
