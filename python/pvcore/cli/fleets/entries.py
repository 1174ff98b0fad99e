"""A roster's plants as the commands take them: with their reading options and model files."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pvcore import files, pv
from pvcore.cli.output import note
from pvcore.cli.plants import ProductionOptions, WeatherOptions

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Entry:
    """One plant. Its paths are absolute, as a worker may run in another folder."""

    name: str
    site: "pv.Site"
    files: dict[str, Path]  # production, weather and forecast, as far as they are given
    production: ProductionOptions
    weather: WeatherOptions
    fetched: "pd.DataFrame | None" = None  # weather from the service, for a worker
    measured: "pd.Series | None" = None  # kW up to now, for a live forecast

    def model_file(self, folder: Path) -> Path:
        """Safe on any system whatever the name; the digest keeps "a/b" and "A b" apart."""
        readable = "-".join(re.findall(r"[a-z0-9]+", files.plain(self.name)))[:40] or "plant"
        digest = hashlib.sha256(self.name.encode()).hexdigest()[:10]
        return folder.absolute() / f"{readable}-{digest}.pvcore"


def with_measured(
    entries: list[Entry], path: Path, unit: str | None, options: WeatherOptions
) -> list[Entry]:
    """With their power from a table that has a column for each plant."""
    import pandas as pd

    from pvcore.cli.fleets.terms import TimeTables
    from pvcore.cli.measured import read_so_far
    from pvcore.pv.fleets.fleet import measured_by_name
    from pvcore.pv.reading.options import listed
    from pvcore.pv.reading.reader import require_rows

    zones = {entry.site.tz if entry.site.tz_given else None for entry in entries}
    zone, names = None if len(zones) > 1 else zones.pop(), [entry.name for entry in entries]

    def read(day_first: bool | None) -> pd.DataFrame:
        tables = TimeTables(zone, None, replace(options, day_first=day_first))
        try:
            return tables.read_quietly(path, unit, names)
        except ValueError:
            require_rows(path, options.encoding)
            raise

    table = read_so_far(read, options.day_first, None, note)
    if table.columns.empty:
        return [replace(entry, measured=pd.Series(dtype=float)) for entry in entries]
    own = measured_by_name(names, table)
    if strangers := [name for name in table if name not in names]:
        note(f"{path} has columns for no plant, which are left out: {listed(strangers)}.")
    return [replace(entry, measured=own[entry.name].rename("power")) for entry in entries]


def read_entries(path: Path, production: ProductionOptions, weather: WeatherOptions) -> list[Entry]:
    """The options hold for every plant whose own cell does not say otherwise."""
    entries = []
    roster = pv.read_roster(path, decimal=weather.decimal, encoding=weather.encoding, notes=note)
    for name, plant in roster.items():
        own: dict = {key: [x] if key == "column" else x for key, x in plant.options.items()}
        options: list = [
            replace(shared, **{key: x for key, x in own.items() if hasattr(shared, key)})
            for shared in (production, weather)
        ]
        entries.append(Entry(name, plant.site, plant.files, *options))
    return entries
