"""Rows and columns from the sheets of a workbook."""

import io
import itertools
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from pvcore.files.tables.cells import text_of
from pvcore.files.tables.layout import HEAD_ROWS, Row
from pvcore.files.tables.sources import DAMAGE, MAX_BYTES, check_size, open_zip

_BYTES_PER_CELL = 100  # a sheet is held as a full rectangle, empty cells included
_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*><[vi]')


class Sheet:
    separator = ""
    notes: tuple[str, ...] = ()

    def __init__(self, name: str, rows: list[list[Any]], lines_above: int = 0) -> None:
        self.name = name
        self.rows = rows
        self._lines_above = lines_above
        self.head: list[Row] = [list(map(text_of, row)) for row in rows[:HEAD_ROWS]]

    def body(self, start: int, width: int) -> tuple[list[pa.Array], np.ndarray]:
        """The columns from row `start` on, and the number of each row."""
        rows = self.rows[start:]
        columns = [_column([row[i] for row in rows]) for i in range(len(rows[0]))]
        return columns, np.arange(start, len(self.rows)) + 1 + self._lines_above

    def blocks(self, first_name: str) -> list["Sheet"]:
        """Tables that stand one below another, by the pattern of their headers' first name."""
        pattern = re.compile(first_name, re.IGNORECASE)
        starts = [
            i for i, row in enumerate(self.rows) if row and pattern.fullmatch(text_of(row[0]))
        ]
        bounds = itertools.pairwise([*starts, len(self.rows)])
        return [Sheet(self.name, self.rows[start:end], start) for start, end in bounds]


def sheets(name: str, data: bytes, only: str | None) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(b"PK"):
            _check_extent(name, data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = workbook.sheet_names
        if only is not None and only not in titles:
            raise ValueError(f"{name} has no sheet {only!r}; it has {', '.join(map(repr, titles))}")
        for title in titles if only is None else [only]:
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            label = f"{name}, sheet {title!r}" if len(titles) > 1 else name
            yield Sheet(label, rows)
    except (CalamineError, *DAMAGE) as damage:
        raise ValueError(f"{name} cannot be opened as a workbook: {damage}") from damage


def _check_extent(name: str, data: bytes) -> None:
    """Refuses a sheet with a stray cell so far out that its rectangle would fill the memory."""
    with open_zip(name, io.BytesIO(data)) as archive:
        for part in archive.namelist():
            if not part.startswith("xl/worksheets/"):
                continue
            with archive.open(part) as stream:
                corner, chunk = (b"A", b"1"), stream.read(4096)
                declared = _DECLARED_CORNER.search(chunk)
                if declared and _extent(*declared.groups()) <= MAX_BYTES:
                    continue
                while chunk:  # the declared corner may be that of cells which are only coloured
                    corner = _outermost([corner, *_FILLED_CELL.findall(chunk)])
                    check_size(name, size=_extent(*corner))
                    chunk = stream.read(1 << 22)


def _outermost(cells: list[tuple[bytes, bytes]]) -> tuple[bytes, bytes]:
    column, row = (max(set(texts), key=lambda x: (len(x), x)) for texts in zip(*cells, strict=True))
    return column, row


def _extent(letters: bytes, row: bytes) -> int:
    width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters)))
    return width * int(row) * _BYTES_PER_CELL


def _column(cells: list[Any]) -> pa.Array:
    if set(map(type, cells)) == {float}:
        return pa.array(cells, pa.float64())
    return pa.array(map(text_of, cells), pa.string(), size=len(cells))
