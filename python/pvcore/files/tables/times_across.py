"""Tables whose times run across the top, turned so that they run down."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from pvcore._units import parse_unit
from pvcore.files.tables.cells import Kind, kind
from pvcore.files.tables.delimited import DelimitedText
from pvcore.files.tables.strings import as_strings
from pvcore.files.tables.table import Table, unique_names
from pvcore.files.tables.workbooks import Sheet

_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?( ?- ?\d\d?:\d\d)?")
_FEWEST_DATES = 3  # a row of data may have two: a start and an end
_FEWEST_TIMES_OF_DAY = 6


def with_dates_across(grid: DelimitedText | Sheet) -> Table | None:
    """The table under a row of dates, if there is one: a column for each of its rows."""
    for at, row in enumerate(grid.head[:20]):
        if len(row) < _FEWEST_DATES or Kind.DATE not in map(kind, row[-3:]):
            continue
        dated = [i for i, cell in enumerate(row) if kind(cell) is Kind.DATE]
        if len(dated) < _FEWEST_DATES or 2 * len(dated) < sum(map(bool, row)):
            continue
        below = next(filter(any, grid.head[at + 1 :]), [])
        if not below or Kind.DATE in map(kind, below[dated[0] : dated[0] + 3]):
            return None
        columns, lines = grid.body(at + 1, len(row))
        cells = pa.concat_arrays([as_strings(columns[i]) for i in dated])
        labels = [as_strings(column).to_pylist() for column in columns[: dated[0]]]
        series = [_series([label[i] for label in labels]) for i in range(len(lines))]
        names = unique_names(["time", *(name for name, _ in series)])[1:]
        down = {"time": pa.array([row[i] for i in dated])}
        down |= {
            name: cells.take(np.arange(i, len(cells), len(lines))) for i, name in enumerate(names)
        }
        units = {name: unit for name, (_, unit) in zip(names, series, strict=True) if unit}
        return Table(
            grid.name,
            down,
            np.array(dated) + 1,
            units,
            grid.head[:at],
            separator=grid.separator,
            row_name="place",
        )
    return None


def with_hours_down(table: Table) -> Table:
    """A table with a row a day and a column for each time of day, as one with a row for each."""
    times = [name for name in table.names if _TIME_OF_DAY.fullmatch(name)]
    if len(times) < _FEWEST_TIMES_OF_DAY:
        return table
    rows, across = np.divmod(np.arange(len(table) * len(times)), len(times))
    others = {name: cells for name, cells in table.columns.items() if name not in times}
    repeated = replace(table, columns=others).take(rows)
    values = pa.concat_arrays([table.cells(name) for name in times]).take(
        across * len(table) + rows
    )
    added = {"time of day": pa.array(times).take(across), "value": values}
    return replace(repeated, columns=repeated.columns | added)


def _series(labels: list[str]) -> tuple[str, str]:
    """A row's name, such as "sensor.roof (solar_production)", and its unit."""
    unit = next((label for label in labels[1:] if parse_unit(label)), "")
    name, *others = [label for label in labels if label and label != unit] or [""]
    return f"{name} ({', '.join(others)})" if others else name, unit
