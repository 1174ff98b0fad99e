"""The table of plants: a row for each, with its name, its site and its files."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pvcore._units import Quantity
from pvcore.files import Table, is_total, read_table
from pvcore.pv.model.kinds import SERVICES
from pvcore.pv.site import Site
from pvcore.transport.reading.columns import (
    Notes,
    find_column,
    name_key,
    tell_unused,
)
from pvcore.transport.reading.units import unit_of

# What each column may be headed. The numbers are arguments of Site.
_NUMBERS = {
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "long", "lng"),
    "tilt": ("tilt",),
    "azimuth": ("azimuth",),
    "capacity": ("capacity",),
    "kwp": ("kwp", "dc capacity", "peak power"),
}
_KILOWATTS = ("capacity", "kwp")
_FILES = {
    "production": ("production", "production file", "power", "file", "files"),
    "weather": ("weather", "weather file"),
    "forecast": ("forecast", "forecast file"),
}
_OPTIONS = (
    *("column", "unit", "label", "time", "production_tz"),
    *("inputs", "weather_label", "weather_tz", "kind", "sheet"),
)
_TEXTS = {
    "name": ("name", "plant", "plant name", "site", "id"),
    "tz": ("tz", "timezone", "time zone"),
    **_FILES,
    **{name: (name.replace("_", " "),) for name in _OPTIONS},
}
_REQUIRED = ("name", "latitude", "longitude")


@dataclass(frozen=True)
class RosterEntry:
    """One row of a table of plants.

    Attributes
    ----------
    site
        Where the plant stands, and what the row says of it.
    files
        The absolute paths of "production", "weather" and "forecast", as far as they are given.
    options
        The row's reading options as text, such as `{"unit": "W"}`.
    """

    site: Site
    files: dict[str, Path]
    options: dict[str, str]


def read_roster(
    path: str | os.PathLike[str],
    *,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    notes: Notes = None,
) -> dict[str, RosterEntry]:
    """Read a table with a row for each plant, as the `pvcore fleet` commands take it.

    Parameters
    ----------
    path
        A CSV file, workbook or Parquet file with the columns name, latitude and longitude, in
        degrees. It may have tz, tilt, azimuth, capacity and kwp (kW, unless a heading says so),
        the files production, weather and forecast, and reading options such as unit. Files are
        found from the table's folder. A weather of "open-meteo" becomes the option `service`.
    decimal, sheet, encoding
        As for `pvcore.files.read_tables`.
    notes
        Is given a sentence that names the columns that are not used. By default it is a warning.

    Returns
    -------
    dict
        Each plant by name, in the table's order.
    """
    table = read_table(path, keep_totals=True, decimal=decimal, sheet=sheet, encoding=encoding)
    columns = {
        key: column
        for key, words in (_NUMBERS | _TEXTS).items()
        if (column := find_column(table, words) or table.find(key))
    }
    if lacking := [key for key in _REQUIRED if key not in columns]:
        raise ValueError(f"{table.source} must have a column headed {lacking[0]!r}")
    numbers = {key: _numbers(table, key, columns[key]) for key in _NUMBERS if key in columns}
    texts = {key: table.text(columns[key]) for key in _TEXTS if key in columns}

    entries, seen, folder = {}, set(), Path(path).expanduser().absolute().parent
    for row in range(len(table)):
        place = {key: float(x[row]) for key, x in numbers.items() if not math.isnan(x[row])}
        cells = {key: x[row] for key, x in texts.items() if x[row]}
        if is_total(cells.get("name", "")) and "production" not in cells:
            continue
        try:
            entry, name = _entry(place, cells, folder), cells["name"]
            if name_key(name) in seen:
                raise ValueError(f"an earlier plant is named {name!r} too")
        except ValueError as mistake:
            raise ValueError(f"{table.source}, line {table.lines[row]}: {mistake}") from None
        seen.add(name_key(name))
        entries[name] = entry
    if not entries:
        raise ValueError(f"{table.source} lists no plant")
    tell_unused(table, columns.values(), notes)
    return entries


def _entry(place: dict[str, Any], cells: dict[str, str], folder: Path) -> RosterEntry:
    if lacking := [key for key in _REQUIRED if key not in place | cells]:
        raise ValueError(f"the {lacking[0]} is empty")
    if cells.get("weather") in SERVICES.values():
        cells = cells | {"service": cells["weather"], "weather": ""}
    paths = {
        key: folder / Path(cells[key].replace("\\", "/")).expanduser()
        for key in _FILES
        if cells.get(key)
    }
    options = {key: cells[key] for key in (*_OPTIONS, "service") if key in cells}
    return RosterEntry(Site(**place, tz=cells.get("tz")), paths, options)


def _numbers(table: Table, key: str, column: str) -> np.ndarray:
    unit = unit_of(table, column) if key in _KILOWATTS else None
    if unit is None or unit.symbol.lower() in ("kva", "ac"):
        return table.numbers(column)
    if unit.quantity not in (Quantity.POWER, Quantity.PEAK_POWER) or unit.is_ambiguous:
        raise ValueError(f"{table.source}: {column!r} must be in W, kW or MW, not {unit.symbol}")
    return table.numbers(column) * (unit.size / 1000)
