"""From tables of one layout to one table whose stamps have a zone."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pvcore._words import counted
from pvcore.files import AmbiguousDatesError, Table
from pvcore.pv.reading.conventions import Service
from pvcore.pv.reading.headings import Heading
from pvcore.pv.reading.times.columns import (
    TYPICAL_LEAP_YEAR,
    TYPICAL_YEAR,
    TimeColumns,
    read_times,
)
from pvcore.pv.reading.times.rows import Rows
from pvcore.pv.reading.times.zones import Zone, standard_time, stated_zone
from pvcore.pv.stamps import DAY, MINUTE, localize, usual_step


@dataclass(frozen=True)
class DatedTable:
    """Rows whose stamps are as yet as written, for each device's clock to be placed by itself."""

    table: Table  # without the columns of the time
    stamps: pd.DatetimeIndex
    zone: Zone
    label: str | None  # None if nothing says
    service: Service
    dates_only: bool
    time_heading: str  # in words

    def take(self, rows: np.ndarray, table: Table | None = None) -> "DatedTable":
        taken = self.table.take(rows) if table is None else table
        return replace(self, table=taken, stamps=self.stamps[rows])

    def placed(self) -> Rows:
        """Without the rows that have no stamp, or one that the clocks skipped."""
        stamps, dates_only, table, notes = self.stamps, self.dates_only, self.table, []
        if stamps.tz is None and not self.label and _one_a_day(stamps, self.zone):
            # Such as the time of the day's last update.
            dates_only |= stamps.dropna()[0].hour >= 12
            stamps = stamps.normalize()
        if stamps.tz is None:
            stamps = localize(stamps, self.zone)
        stamps = stamps.tz_convert(self.zone)
        if stamps.hasnans:
            blank = int(self.stamps.isna().sum())
            lost = {"without a time": blank, "in a skipped hour": stamps.isna().sum() - blank}
            notes = [f"{counted(n, 'row')} {why} left out" for why, n in lost.items() if n]
            stamps, table = stamps.dropna(), table.take(stamps.notna())
        if not len(stamps):
            raise ValueError(f"{table.source} has no valid time stamps")
        return Rows(table, stamps, self.label or "start", dates_only, self.time_heading, notes)


def dated(sources: list[tuple[Table, Service]], tz: Zone | None, time: str | None) -> DatedTable:
    """Joins tables that have the same columns, such as monthly exports."""
    tables, service = [table for table, _ in sources], sources[0][1]
    times = _times(tables, time)
    stamps = [_as_meant(x.stamps, own) for x, (_, own) in zip(times, sources, strict=True)]
    zones = [_zone(table, x, own, tz) for x, (table, own) in zip(times, sources, strict=True)]
    stamps = [
        each if x.elapsed is None else _midnights(each, zone) + x.elapsed
        for each, x, zone in zip(stamps, times, zones, strict=True)
    ]
    if len(set(zip(zones, (each.tz for each in stamps), strict=True))) > 1:
        stamps = [
            (localize(each, zone) if each.tz is None else each).tz_convert("UTC")
            for each, zone in zip(stamps, zones, strict=True)
        ]
    first, joined = times[0], Table.join(tables)
    every = stamps[0].append(stamps[1:]) if stamps[1:] else stamps[0]
    written = "".join(str(joined.columns[name][0]) for name in first.names)
    dates_only = every.tz is None and ":" not in written
    label = service.label or ("end" if _marks_end(first) else None)
    if service.label and dates_only and every.is_normalized:
        label = "start"  # a date names its own day
    readings = {name: cells for name, cells in joined.columns.items() if name not in first.names}
    table = replace(joined, columns=readings, notes=(*joined.notes, *filter(None, [first.note])))
    heading = " ".join(Heading.of(name).words for name in first.names)
    return DatedTable(table, every, zones[0], label, service, dates_only, heading)


def _midnights(dates: pd.DatetimeIndex, zone: Zone) -> pd.DatetimeIndex:
    first = np.ones(len(dates), bool)
    return dates.tz_localize(None).tz_localize(zone, ambiguous=first, nonexistent="shift_forward")


def _as_meant(stamps: pd.DatetimeIndex, service: Service) -> pd.DatetimeIndex:
    if service.typical and not stamps.hasnans:
        within = (MINUTE * int(service.label == "end")).as_unit("us")  # 24:00 is of the day before
        stamps = _in_one_year(stamps - within) + within
    if service.shift:
        stamps += pd.Timedelta(hours=service.shift).round("min").as_unit("us")
    return stamps


def _in_one_year(stamps: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The stamps of a typical year, whose months come from different years, moved into one."""
    if not stamps.month.is_monotonic_increasing or stamps.year.nunique() == 1:
        return stamps
    year = TYPICAL_LEAP_YEAR if ((stamps.month == 2) & (stamps.day == 29)).any() else TYPICAL_YEAR
    moved = np.datetime64(f"{year}-01") + (stamps.month.to_numpy() - 1)
    return pd.DatetimeIndex(moved + (stamps.to_numpy() - stamps.to_numpy().astype("M8[M]")))


def _one_a_day(stamps: pd.DatetimeIndex, zone: Zone) -> bool:
    """In UTC, a steady time of day is more likely the site's midnight."""
    days = (stamps.max() - stamps.min()) / DAY
    if len(stamps) < 2 or not days > len(stamps) - 1.5 or not stamps.normalize().is_unique:
        return False
    return str(zone) != "UTC" or len(set(stamps.dropna().time)) > 2


def _times(tables: list[Table], time: str | None) -> list[TimeColumns]:
    """One file may settle the order of day and month for the others."""
    try:
        return [read_times(table, time) for table in tables]
    except AmbiguousDatesError:
        found = read_times(Table.join(tables), time)
    bounds = np.cumsum([0, *map(len, tables)])
    elapsed = found.elapsed
    return [
        replace(found, stamps=found.stamps[a:b], elapsed=None if elapsed is None else elapsed[a:b])
        for a, b in itertools.pairwise(bounds)
    ]


def _zone(table: Table, times: TimeColumns, service: Service, tz: Zone | None) -> Zone:
    if times.stamps.tz is not None:
        return service.zone or tz or times.stamps.tz
    if tz and times.stamps[:2].is_normalized and times.stamps.is_normalized:
        return tz  # plain dates are the site's own days
    if zone := service.zone or stated_zone(table, times.names, times.stamps, tz):
        return zone
    if tz:
        return tz if times.has_year else standard_time(tz)
    raise ValueError(
        f"the times in {table.source} have no zone; give the one of its clock with --tz "
        "(tz= in Python), such as Europe/Amsterdam or UTC"
    )


def _marks_end(times: TimeColumns) -> bool:
    """An export whose first row is 00:15 has labelled the day's first quarter by its end."""
    stamps = times.stamps
    if times.marks or stamps.tz is not None or stamps.hasnans:
        return times.marks == "end"
    first = stamps.min()
    late = first - first.normalize()
    if not MINUTE < late <= 15 * MINUTE or stamps.max() - first < DAY - 2 * late:
        return False
    return usual_step(stamps) == late
