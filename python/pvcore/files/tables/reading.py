"""The one way in for every table: CSV, a workbook or Parquet, packed or not."""

import codecs
import csv
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pvcore.files.tables.delimited import DelimitedText
from pvcore.files.tables.layout import Layout, Row, find_layout
from pvcore.files.tables.sources import arrow_copy, check_size, contents
from pvcore.files.tables.strings import as_strings
from pvcore.files.tables.table import Table, as_text
from pvcore.files.tables.workbooks import Sheet, sheets

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FOOTER_ROWS = 40


def read_table(path: str | os.PathLike[str], **options: Any) -> Table:
    """The one table in a file. The options are those of `read_tables`."""
    first, *others = read_tables(path, **options)
    if others:
        listed = "; ".join(table.source for table in [first, *others])
        raise ValueError(f"{path} holds several tables ({listed}); unpack one, or give --sheet")
    return first


def read_tables(
    path: str | os.PathLike[str],
    *,
    decimal: str | None = None,
    day_first: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    keep_totals: bool = False,
) -> list[Table]:
    """The tables in a file, without the titles above them, empty rows, and totals below them.

    `decimal` ("." or ",") and `day_first` settle what the file leaves open. `sheet` picks one of a
    workbook's tables. `encoding` is that of text which is not Unicode, by default Windows-1252.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    try:
        code_page = codecs.lookup(encoding or "cp1252").name
    except LookupError:
        raise ValueError(f"the encoding must be one like cp1250 or gbk, not {encoding!r}") from None
    try:
        tables = [
            table
            for name, data in contents(Path(path).expanduser())
            for table in _tables(name, data, sheet, code_page, keep_totals)
            if len(table)
        ]
    except (pa.ArrowException, csv.Error) as damage:
        raise ValueError(f"{path} cannot be read as a table: {damage}") from damage
    if not tables:
        raise ValueError(f"{path} has no rows of data")
    for table in tables:
        table.decimal, table.day_first = decimal, day_first
    return tables


def _tables(
    name: str, data: bytes, sheet: str | None, code_page: str, keep_totals: bool
) -> Iterator[Table]:
    if data.startswith(b"PAR1"):
        try:
            yield _from_parquet(name, data)
        except OSError as damage:
            raise ValueError(f"{name} is a damaged Parquet file: {damage}") from damage
        return
    is_book = data.startswith(_WORKBOOK_STARTS)
    for grid in sheets(name, data, sheet) if is_book else [DelimitedText(name, data, code_page)]:
        if any(map(any, grid.head)):
            layout = find_layout(grid.head)
            if any(map(any, grid.head[layout.start :])):
                yield _from_grid(grid, layout, keep_totals)


def _from_parquet(name: str, data: bytes) -> Table:
    from pyarrow import parquet

    file = parquet.ParquetFile(pa.BufferReader(arrow_copy(data)))
    about = file.metadata
    unpacked = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
    check_size(
        name, size=max(unpacked, 8 * about.num_rows * about.num_columns), rows=about.num_rows
    )
    table = file.read()
    columns = {}
    for title, column in zip(_unique(table.column_names), table.columns, strict=True):
        cells = column.combine_chunks()
        if pa.types.is_dictionary(cells.type) or pa.types.is_large_string(cells.type):
            cells = cells.cast(pa.string())
        if not (pa.types.is_nested(cells.type) or pa.types.is_binary(cells.type)):
            columns[title] = cells
    return Table(name, columns, np.arange(len(table)) + 1)


def _from_grid(grid: DelimitedText | Sheet, layout: Layout, keep_totals: bool) -> Table:
    columns, lines = grid.body(layout.start, len(layout.names))
    last = zip(*(as_strings(column[-_FOOTER_ROWS:]).to_pylist() for column in columns), strict=True)
    end = len(lines) - layout.shape.footer_length([list(row) for row in last], keep_totals)
    columns, lines = [column[:end] for column in columns], lines[:end]

    given = layout.names + [""] * (len(columns) - len(layout.names))
    used = [
        i for i, column in enumerate(columns) if given[i] or not _rows_like([column], [""]).all()
    ]
    names = _unique(given)
    table = Table(
        grid.name,
        {names[i]: columns[i] for i in used},
        lines,
        units={name: unit for name, unit in zip(names, layout.units, strict=False) if unit},
        preamble=layout.preamble,
        has_header=bool(layout.names),
        separator=grid.separator,
        dotted_dates=any(re.match(r"\d\d\.\d\d\.\d\d", x) for x in grid.head[layout.start]),
    )
    idle = _rows_like(columns, [""] * len(columns))
    if layout.shape.is_header(given):  # files joined end to end repeat it
        idle |= _rows_like(columns, given)
    return table.take(~idle) if idle.any() else table


def _rows_like(columns: list[pa.Array], row: Row) -> np.ndarray:
    alike = np.ones(len(columns[0]), bool)
    for column, cell in zip(columns, row, strict=True):
        alike &= pc.equal(as_strings(column), cell).to_numpy(zero_copy_only=False)
        if not alike.any():
            break
    return alike


def _unique(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for position, given in enumerate(names, 1):
        name = as_text(given) or f"column {position}"
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return unique
