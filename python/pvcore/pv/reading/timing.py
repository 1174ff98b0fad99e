"""From tables of one layout to one table whose stamps have a zone."""

import datetime
import itertools
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pvcore.files import AmbiguousDatesError, Table
from pvcore.pv.reading.clock import Clock, Zone, read_clock, zone_in_heading, zone_of_plant
from pvcore.pv.reading.rows import Rows
from pvcore.pv.reading.services import Service, in_one_year
from pvcore.pv.stamps import DAY, MINUTE, localize, usual_step


@dataclass(frozen=True)
class Timed:
    """Rows whose stamps are as yet as written, for each device's clock to be placed by itself."""

    table: Table  # without the columns of the time
    stamps: pd.DatetimeIndex
    zone: Zone
    label: str | None  # None if nothing says
    dates_only: bool

    def take(self, rows: np.ndarray, table: Table | None = None) -> "Timed":
        taken = self.table.take(rows) if table is None else table
        return replace(self, table=taken, stamps=self.stamps[rows])

    def placed(self) -> Rows:
        """Without the rows that have no stamp, or one that the clocks skipped."""
        stamps, dates_only = self.stamps, self.dates_only
        if stamps.tz is None and not self.label and str(self.zone) != "UTC" and _one_a_day(stamps):
            # Such as the time of the day's last update.
            dates_only |= stamps.dropna()[0].hour >= 12
            stamps = stamps.normalize()
        if stamps.tz is None:
            stamps = localize(stamps, self.zone)
        stamps, table = stamps.tz_convert(self.zone), self.table
        if stamps.hasnans:
            stamps, table = stamps.dropna(), table.take(stamps.notna())
        if not len(stamps):
            raise ValueError(f"{table.source} has no valid time stamps")
        return Rows(table, stamps, self.label or "start", dates_only)


def timed(sources: list[tuple[Table, Service]], tz: Zone | None, time: str | None) -> Timed:
    """Joins tables that have the same columns, such as monthly exports."""
    tables = [table for table, _ in sources]
    clocks = _clocks(tables, time)
    stamps, zones = [], []
    for (table, service), clock in zip(sources, clocks, strict=True):
        written = clock.stamps
        if service.shift:
            written += pd.Timedelta(hours=service.shift).round("min").as_unit("us")
        stamps.append(in_one_year(written) if service.typical else written)
        zones.append(_zone(table, clock, service, tz))
    if len(set(zip(zones, (each.tz for each in stamps), strict=True))) > 1:
        stamps = [
            (localize(each, zone) if each.tz is None else each).tz_convert("UTC")
            for each, zone in zip(stamps, zones, strict=True)
        ]
    clock, joined = clocks[0], Table.join(tables)
    readings = {name: cells for name, cells in joined.columns.items() if name not in clock.columns}
    label = sources[0][1].label or ("end" if _marks_end(clock) else None)
    every = stamps[0].append(stamps[1:]) if stamps[1:] else stamps[0]
    dates_only = every.tz is None and all(
        ":" not in str(joined.columns[x][0]) for x in clock.columns
    )
    return Timed(replace(joined, columns=readings), every, zones[0], label, dates_only)


def _one_a_day(stamps: pd.DatetimeIndex) -> bool:
    days = (stamps.max() - stamps.min()) / DAY
    return len(stamps) > 1 and days > len(stamps) - 1.5 and stamps.normalize().is_unique


def _clocks(tables: list[Table], time: str | None) -> list[Clock]:
    """One file may settle the order of day and month for the others."""
    try:
        return [read_clock(table, time) for table in tables]
    except AmbiguousDatesError:
        clock = read_clock(Table.join(tables), time)
    bounds = np.cumsum([0, *map(len, tables)])
    return [replace(clock, stamps=clock.stamps[a:b]) for a, b in itertools.pairwise(bounds)]


def _zone(table: Table, clock: Clock, service: Service, tz: Zone | None) -> Zone:
    if clock.stamps.tz is not None:
        return service.zone or tz or clock.stamps.tz
    zone = service.zone or zone_in_heading(table, clock)
    if not zone and (zone := zone_of_plant(table)) and tz and _is_winter_time(zone, tz):
        return tz
    if tz and clock.stamps.is_normalized:  # plain dates are the site's own days
        return tz
    if zone := zone or tz:
        return zone
    raise ValueError(
        f"the times in {table.source} have no zone; give the one of its clock with --tz "
        "(tz= in Python), such as Europe/Amsterdam or UTC"
    )


def _is_winter_time(zone: Zone, tz: Zone) -> bool:
    """Portals call a zone by its winter offset, though their clocks follow the summer."""
    if not isinstance(zone, datetime.timezone) or zone == datetime.UTC:
        return False
    now = pd.Timestamp("2025-01-01", tz=tz)
    return now.utcoffset() - (now.dst() or datetime.timedelta()) == zone.utcoffset(None)


def _marks_end(clock: Clock) -> bool:
    """An export whose first row is 00:15 has labelled the day's first quarter by its end."""
    stamps = clock.stamps
    if clock.marks_end or stamps.tz is not None or stamps.hasnans:
        return clock.marks_end
    first = stamps.min()
    late = first - first.normalize()
    if not MINUTE < late <= 15 * MINUTE or stamps.max() - first < DAY - 2 * late:
        return False
    return usual_step(stamps) == late
