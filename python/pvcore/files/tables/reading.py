"""The one way in for every table: CSV, JSON, a workbook or Parquet, packed or not."""

import codecs
import contextlib
import csv
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pvcore.files.tables.delimited import DelimitedText
from pvcore.files.tables.json_tables import json_tables, parse_json
from pvcore.files.tables.layout import Layout, Row, find_layout
from pvcore.files.tables.sources import arrow_copy, check_size, contents, is_json
from pvcore.files.tables.strings import as_strings
from pvcore.files.tables.table import Table, unique_names
from pvcore.files.tables.times_across import with_dates_across, with_hours_down
from pvcore.files.tables.workbooks import Sheet, sheets

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FOOTER_ROWS = 40


Grid = DelimitedText | Sheet


@dataclass(frozen=True)
class TableOptions:
    """As for `read_tables`."""

    decimal: str | None = None
    day_first: bool | None = None
    sheet: str | None = None
    encoding: str | None = None
    keep_totals: bool = False
    times_down: bool = False  # turn a table whose times run across its top

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        try:
            codecs.lookup(self.encoding or "cp1252")
        except LookupError:
            raise ValueError(
                f"the encoding must be one like cp1250 or gbk, not {self.encoding!r}"
            ) from None

    def settled(self, table: Table) -> Table:
        table.decimal, table.day_first = self.decimal, self.day_first
        return table


def read_table(path: str | os.PathLike[str], **options: Any) -> Table:
    """The one table in a file.

    Parameters
    ----------
    path
        A CSV, JSON or Parquet file or a workbook, packed or not.
    **options
        As for `read_tables`.

    Returns
    -------
    Table
        Its cells as written. A file with several tables is a ValueError that lists them.
    """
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

    Parameters
    ----------
    path
        A CSV, JSON or Parquet file or a workbook, or an archive of them.
    decimal
        "." or ",", where the file leaves the decimal mark open.
    day_first
        Whether 01/02/2024 is in February, where the file leaves it open.
    sheet
        The only sheet of a workbook to read.
    encoding
        That of text which is not Unicode; by default Windows-1252.
    keep_totals
        Whether to keep a last row that is labelled as a total.

    Returns
    -------
    list of Table
        At least one.
    """
    options = TableOptions(decimal, day_first, sheet, encoding, keep_totals)
    files = contents(Path(path).expanduser())
    tables = [table for name, data in files for table in tables_in(name, data, options)]
    if not tables:
        raise ValueError(f"{path} has no rows of data")
    return tables


def tables_in(name: str, data: bytes, options: TableOptions) -> list[Table]:
    """The tables in one file's unpacked bytes."""
    if grids := grids_in(name, data, options):
        return [table for grid in grids if (table := table_of(grid, options))]
    with _as_value_error(name):
        if is_json(data):
            tables = json_tables(name, parse_json(name, data))
        else:
            tables = [_from_parquet(name, data)] if data.startswith(b"PAR1") else []
    return [options.settled(table) for table in tables if len(table)]


def grids_in(name: str, data: bytes, options: TableOptions) -> list[Grid]:
    """The rows of CSV text, or of each sheet of a workbook. Other files have none."""
    if data.startswith(b"PAR1") or is_json(data):
        return []
    with _as_value_error(name):
        if data.startswith(_WORKBOOK_STARTS):
            return list(sheets(name, data, options.sheet))
        return [DelimitedText(name, data, codecs.lookup(options.encoding or "cp1252").name)]


def table_of(grid: Grid, options: TableOptions) -> Table | None:
    if not any(map(any, grid.head)):
        return None
    with _as_value_error(grid.name):
        if options.times_down and (turned := with_dates_across(grid)):
            return options.settled(turned)
        layout = find_layout(grid.head)
        if not any(map(any, grid.head[layout.start :])):
            return None
        table = _from_grid(grid, layout, options.keep_totals)
        return options.settled(with_hours_down(table) if options.times_down else table)


@contextlib.contextmanager
def _as_value_error(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, csv.Error, OSError) as damage:
        raise ValueError(f"{name} cannot be read as a table: {damage}") from damage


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
    for title, column in zip(unique_names(table.column_names), table.columns, strict=True):
        cells = column.combine_chunks()
        if pa.types.is_dictionary(cells.type) or pa.types.is_large_string(cells.type):
            cells = cells.cast(pa.string())
        if not (pa.types.is_nested(cells.type) or pa.types.is_binary(cells.type)):
            columns[title] = cells
    return Table(name, columns, np.arange(len(table)) + 1)


def _from_grid(grid: Grid, layout: Layout, keep_totals: bool) -> Table:
    columns, lines = grid.body(layout.start, len(layout.names))
    last = zip(*(as_strings(column[-_FOOTER_ROWS:]).to_pylist() for column in columns), strict=True)
    end = len(lines) - layout.shape.footer_length([list(row) for row in last], keep_totals)
    columns, lines = [column[:end] for column in columns], lines[:end]

    given = layout.names + [""] * (len(columns) - len(layout.names))
    used = [
        i for i, column in enumerate(columns) if given[i] or not _rows_like([column], [""]).all()
    ]
    names = unique_names(given)
    table = Table(
        grid.name,
        {names[i]: columns[i] for i in used},
        lines,
        units={name: unit for name, unit in zip(names, layout.units, strict=False) if unit},
        preamble=layout.preamble,
        has_header=bool(layout.names),
        separator=grid.separator,
        notes=grid.notes,
        usual_mark=_usual_mark(grid.head[layout.start]),
    )
    idle = _rows_like(columns, [""] * len(columns))
    if layout.shape.is_header(given):  # files joined end to end repeat it
        idle |= _rows_like(columns, given)
    return table.take(~idle) if idle.any() else table


def _usual_mark(row: Row) -> str:
    if any(re.match(r"\d\d\.\d\d\.\d\d", cell) for cell in row):
        return ","
    return "." if any(re.search(r"\d ?[AP]M$", cell) for cell in row) else ""


def _rows_like(columns: list[pa.Array], row: Row) -> np.ndarray:
    alike = np.ones(len(columns[0]), bool)
    for column, cell in zip(columns, row, strict=True):
        alike &= pc.equal(as_strings(column), cell).to_numpy(zero_copy_only=False)
        if not alike.any():
            break
    return alike
