"""A user's table as one array of floats: NaN for a missing cell, and a code for each category."""

import datetime
import re
from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array

from pvcore._arrays import Floats

Table: TypeAlias = pd.DataFrame | np.ndarray
Levels = Mapping[int, Sequence[str]]
"""By the place of each column of categories: its levels, with "" for a missing cell."""

_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, pd.Period)
_MOST_NUMBERED_LEVELS = 20  # text with more distinct numbers than this is a column of numbers
_WRITTEN_NUMBER = re.compile(  # as "1,5", "1,250.00", "45 %", "$3" and "2.5 kW" are
    r"[-+]?(\d[\d. ]*,[\d,.]+\D*|\d+\.\d+\D+|[\d.]+ ?[%€$£]|[€$£] ?[\d.,]+)"
)


def as_table(X: Any) -> Table:
    """A DataFrame as it is, and anything else as a 2-D array. Masked cells become NaN."""
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float if X.dtype.kind in "biuf" else object), np.nan)
    if (type(X) is np.ndarray or isinstance(X, pd.DataFrame)) and X.ndim == 2 and X.size:
        return X
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.asarray(X, object)  # or NumPy would write its numbers and NaN as text
    return check_array(X, dtype=None, ensure_all_finite=False, input_name="X")


def labels_of(table: Table) -> list[str] | None:
    """The labels of a DataFrame's columns, as text."""
    if not isinstance(table, pd.DataFrame):
        return None
    labels = [str(label) for label in table.columns.tolist()]
    if len(set(labels)) < len(labels):
        twice = next(label for label in labels if labels.count(label) > 1)
        raise ValueError(f"X must have unique column names, but has more than one {twice!r}")
    return labels


def find_levels(table: Table) -> dict[int, list[str]]:
    """The columns that hold categories: those of that dtype, and text that is not all numbers."""
    levels = {}
    for place, (label, column) in _not_numeric(table).items():
        cells = _distinct_cells(label, column)[1]
        numbers = sum(_as_number(cell) is not None for cell in cells if cell)
        words = [cell for cell in cells if _as_number(cell) is None]
        if not isinstance(column.dtype, pd.CategoricalDtype):
            if any(cells) and not words:
                continue
            written = [word for word in words if _WRITTEN_NUMBER.fullmatch(word)]
            if len(written) > max(len(words) / 2, _MOST_NUMBERED_LEVELS):
                raise ValueError(
                    f"column {label!r} of X holds numbers as text, such as {written[0]!r}; "
                    'convert them, or use astype("category") if they are labels'
                )
            if numbers > max(len(words), _MOST_NUMBERED_LEVELS):
                raise ValueError(
                    f"column {label!r} of X holds numbers, but also {words[0]!r}; make such cells "
                    'NaN, or use astype("category") if the numbers are labels'
                )
        levels[place] = sorted(set(cells))
    return levels


def as_floats(table: Table, levels: Levels) -> Floats:
    """Float32 if the table is. A category is its place in `levels`, or -1 if it is not there."""
    others = _not_numeric(table)
    if not (others or levels):
        if isinstance(table, pd.DataFrame):
            single = all(dtype == np.float32 for dtype in table.dtypes)
            return table.to_numpy(np.float32 if single else np.float64, na_value=np.nan)
        return table if table.dtype == np.float32 else table.astype(np.float64, copy=False)
    values = np.empty(table.shape, order="F")
    for place, (label, column) in enumerate(pd.DataFrame(table).items()):
        if place in levels:
            codes, cells = _distinct_cells(label, column)
            values[:, place] = pd.Index(levels[place]).get_indexer(pd.Index(cells))[codes]
        elif place in others:
            codes, cells = _distinct_cells(label, column)
            numbers = [_as_number(cell) for cell in cells]
            if None in numbers:
                raise ValueError(
                    f"could not convert {cells[numbers.index(None)]!r} in column {label!r} of X "
                    "to a number; that column held no words in training"
                )
            values[:, place] = np.array(numbers)[codes]
        else:
            values[:, place] = column.to_numpy(np.float64, na_value=np.nan)
    return values


def refuse_infinity(values: Floats, labels: Sequence[str] | None) -> None:
    """Raise ValueError that names the first infinite cell."""
    if np.isinf(values).any():
        row, place = np.argwhere(np.isinf(values))[0].tolist()
        raise ValueError(
            f"Input X contains infinity in row {row} of column "
            f"{labels[place] if labels else place!r}; make it NaN if the value is not known"
        )


def _not_numeric(table: Table) -> dict[int, tuple[Hashable, pd.Series]]:
    """By place, the label and the cells of each column whose dtype is not a real number's."""
    dtypes = table.dtypes if isinstance(table, pd.DataFrame) else [table.dtype]
    if all(dtype.kind in "biuf" for dtype in dtypes):
        return {}
    return {
        place: (label, column)
        for place, (label, column) in enumerate(pd.DataFrame(table).items())
        if column.dtype.kind not in "biuf"
    }


def _distinct_cells(label: Hashable, column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the distinct cells, and those as text."""
    try:
        codes, cells = pd.factorize(column, use_na_sentinel=False)
    except TypeError:
        raise ValueError(f"column {label!r} of X must hold single numbers or words") from None
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in column {label!r} of X")
    cells = cells.tolist()
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    if not is_category and any(isinstance(cell, _TIMES) and cell is not pd.NaT for cell in cells):
        raise ValueError(
            f"column {label!r} of X holds dates or times; drop it, or give numbers in its place, "
            "such as the hour and the day of the year"
        )
    return codes, [_as_text(cell) for cell in cells]


def _as_text(cell: Any) -> str:
    """The same for True, 1 and 1.0, between which a gap in a column makes pandas change."""
    if isinstance(cell, str):
        return cell.strip()
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, Real | np.bool_):
        number: Any = cell
        return str(int(number)) if float(number).is_integer() else repr(float(number))
    return str(cell)


def _as_number(text: str) -> float | None:
    try:
        return float(text or "nan")
    except ValueError:
        return None
