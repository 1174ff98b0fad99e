"""The table of plants: a row for each, with its name, its site and its files."""

import hashlib
import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

from pvcore import files, pv
from pvcore.cli.cost_tables import find_column, name_key
from pvcore.cli.plants import ProductionOptions, WeatherOptions

# What each column may be headed.
_NUMBERS = {
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "long", "lng"),
    "tilt": ("tilt",),
    "azimuth": ("azimuth",),
    "capacity": ("capacity",),
}
_TEXTS = {
    "name": ("name", "plant", "plant name", "site", "id"),
    "tz": ("tz", "timezone", "time zone"),
    "production": ("production", "production file", "power", "file", "files"),
    "weather": ("weather", "weather file"),
    "forecast": ("forecast", "forecast file"),
}
_PRODUCTION_OPTIONS = ("column", "unit", "label", "time", "production_tz")
_WEATHER_OPTIONS = ("inputs", "weather_label", "weather_tz", "sheet")


@dataclass(frozen=True)
class Entry:
    """One plant. Its paths are absolute, as a worker may run in another folder."""

    name: str
    site: "pv.Site"
    files: dict[str, Path]  # production, weather and forecast, as far as they are given
    production: ProductionOptions
    weather: WeatherOptions

    def model_file(self, folder: Path) -> Path:
        """Safe on any system whatever the name; the digest keeps "a/b" and "A b" apart."""
        readable = "-".join(re.findall(r"[a-z0-9]+", files.plain(self.name)))[:40] or "plant"
        digest = hashlib.sha256(self.name.encode()).hexdigest()[:10]
        return folder.absolute() / f"{readable}-{digest}.pvcore"


def read_roster(path: Path, production: ProductionOptions, weather: WeatherOptions) -> list[Entry]:
    """The options hold for every plant whose own cell does not say otherwise."""
    table = files.read_table(path, keep_totals=True, **weather.spelling())
    options = {name: (name.replace("_", " "),) for name in _PRODUCTION_OPTIONS + _WEATHER_OPTIONS}
    columns = {
        key: column
        for key, words in (_NUMBERS | _TEXTS | options).items()
        if (column := find_column(table, words))
    }
    if lacking := [key for key in ("name", "latitude", "longitude") if key not in columns]:
        raise ValueError(f"{table.source} must have a column headed {lacking[0]!r}")
    numbers = {key: table.numbers(columns[key]) for key in _NUMBERS if key in columns}
    if "capacity" in columns:
        numbers["capacity"] = numbers["capacity"] * _kilowatts(table, columns["capacity"])
    texts = {key: table.text(column) for key, column in columns.items() if key not in _NUMBERS}

    entries: dict[str, Entry] = {}
    for row in range(len(table)):
        place = {key: x[row] for key, x in numbers.items() if not math.isnan(x[row])}
        cells = {key: x[row] for key, x in texts.items() if x[row]}
        if files.is_total(cells.get("name", "")) and "production" not in cells:
            continue
        try:
            entry = _entry(place, cells, path.absolute().parent, production, weather)
            if entries.setdefault(name_key(entry.name), entry) is not entry:
                raise ValueError(f"an earlier plant is named {entry.name!r} too")
        except ValueError as mistake:
            raise ValueError(f"{table.source}, line {table.lines[row]}: {mistake}") from None
    if not entries:
        raise ValueError(f"{table.source} lists no plant")
    return list(entries.values())


def _entry(
    place: dict[str, float],
    cells: dict[str, str],
    folder: Path,
    production: ProductionOptions,
    weather: WeatherOptions,
) -> Entry:
    if lacking := [key for key in ("name", "latitude", "longitude") if key not in place | cells]:
        raise ValueError(f"the {lacking[0]} is empty")
    site = pv.Site(**{key: float(x) for key, x in place.items()}, tz=cells.get("tz"))
    paths: dict[str, Path] = {
        key: folder / Path(cells[key].replace("\\", "/")).expanduser()
        for key in ("production", "weather", "forecast")
        if key in cells
    }
    own: dict = cells | ({"column": [cells["column"]]} if "column" in cells else {})
    production = replace(production, **{x: own[x] for x in _PRODUCTION_OPTIONS if x in own})
    weather = replace(weather, **{x: own[x] for x in _WEATHER_OPTIONS if x in own})
    return Entry(cells["name"], site, paths, production, weather)


def _kilowatts(table: files.Table, column: str) -> float:
    """The size of the heading's unit, such as MW or kWp."""
    from pvcore.pv.reading.headings import electric_unit

    unit = electric_unit(re.sub(r"(?i)wp\b", "W", f"{column} {table.units.get(column, '')}"))
    return unit.size / 1000 if unit else 1
