"""Which columns tell the time, in which zone, and which end of its interval a stamp marks."""

import datetime
import re
import zoneinfo
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pvcore.files import Kind, Table, plain
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading, headings_of
from pvcore.pv.stamps import DAY, HOUR

Zone = datetime.tzinfo | str

_OFFSET = re.compile(r"(?i)(?<![a-z])(?:utc|gmt)(?![a-z]) ?(?:([-+])(\d\d?):?(\d\d)?)?")
_BARE_OFFSET = re.compile(r"[-+]\d\d:?\d\d$")


class NothingToReadError(ValueError):
    """A table without times or readings, such as a workbook's cover sheet."""


@dataclass(frozen=True)
class Clock:
    stamps: pd.DatetimeIndex  # a row each, as written
    columns: list[str]
    marks_end: bool


def read_clock(table: Table, name: str | None) -> Clock:
    """Reads one column of stamps, a date beside a time or an hour, or a year, month and day."""
    headings = headings_of(table)
    main = Heading.of(table.require(name)) if name else _stamp_column(table, headings)
    if main is None:
        stamps, columns = _from_parts(table, headings)
    else:
        columns = [main.name, *_companions(table, headings, main.name)]
        stamps = table.times(*columns)
    marks_end = any(each.says(words.END) for each in headings if each.name in columns)
    marks_end = marks_end or _has_hour_24(table, columns)
    if marks_end and len(columns) > 1:
        stamps = _closing_days(stamps)
    hour, minute = (_first(headings, part) for part in (words.HOUR, words.MINUTE))
    if hour and hour not in columns and stamps.is_normalized and table.is_numeric(hour):
        hours = _part(table, hour, 0, 24)
        minutes = 60 * hours + (_part(table, minute, 0, 60) if minute else 0)
        stamps = stamps + np.round(60 * minutes).astype("m8[s]")
        columns += filter(None, [hour, minute])
        marks_end = 24 in hours and 0 not in hours
    return Clock(stamps, columns, marks_end)


def zone_in_heading(table: Table, clock: Clock) -> Zone | None:
    return _zone_in(" ".join(f"{name} {table.units.get(name, '')}" for name in clock.columns))


def zone_of_plant(table: Table) -> Zone | None:
    """The zone that a column of its own or a line above the table names."""
    places = [line for line in map(" ".join, table.preamble) if words.ZONE.search(plain(line))]
    if column := _first(headings_of(table), words.ZONE):
        cell = table.sample(column)[0].as_py()
        places.append(f"UTC{cell}" if _BARE_OFFSET.match(cell) else cell)
    return next(filter(None, map(_zone_in, places)), None)


def _zone_in(text: str) -> Zone | None:
    for name in re.findall(r"[A-Z][a-z]+/[A-Za-z_/+\-\d]+", text):
        try:
            return zoneinfo.ZoneInfo(name)
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            continue
    if offset := _OFFSET.search(text):
        size = datetime.timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        return datetime.timezone(-size if offset[1] == "-" else size)
    return None


def _first(headings: list[Heading], pattern: re.Pattern[str]) -> str | None:
    return next((heading.name for heading in headings if heading.says(pattern)), None)


def _stamp_column(table: Table, headings: list[Heading]) -> Heading | None:
    dated = [heading for heading in headings if table.kind(heading.name) is Kind.DATE]

    def merit(heading: Heading) -> tuple[float, bool, bool]:
        cells = table.sample(heading.name)
        variety = len(pc.unique(cells)) / len(cells)
        return round(np.log2(variety)), not heading.says(words.END), "utc" in heading.text

    if dated:
        return max(dated, key=merit) if dated[1:] else dated[0]
    for heading in headings:
        if heading.says(words.TIME) and not heading.electric and table.is_numeric(heading.name):
            first = table.cells(heading.name)[len(table) // 2].as_py()
            if re.match(r"[2-7]\d{4}\b|\d{8}|[\d.]+e\+?(09|1\d)", first):
                return heading
    return None


def _companions(table: Table, headings: list[Heading], main: str) -> list[str]:
    """The columns that complete the stamps: times of day for dates, or offsets that vary."""
    texts = [each for each in headings if each.name != main and not table.is_numeric(each.name)]
    firsts = {
        heading: cells[0].as_py()
        for heading in texts
        if len(cells := pc.unique(table.sample(heading.name))) > 1
    }
    if not firsts:
        return []
    stamps = table.sample(main)
    if pc.any(pc.match_substring_regex(stamps, r"[1-9]\d?:\d|:\d?[1-9]")).as_py():
        zones = [each for each in firsts if each.says(words.ZONE)]
        found = [x for x in zones if _OFFSET.match(firsts[x]) or _BARE_OFFSET.match(firsts[x])]
    elif len(pc.unique(stamps)) < len(stamps):  # or else the times are those of each day's peak
        clocks = [each for each in firsts if re.match(r"\d\d?[:h]\d\d", firsts[each])]
        found = sorted(clocks, key=lambda each: each.says(words.END))
    else:
        return []
    halves = [each for each in firsts if plain(firsts[each]) in ("am", "pm")]
    return [each.name for each in found[:1] + halves[:1]]


def _closing_days(stamps: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The stamps, with an end of 00:00 moved on a day where it follows its own date's evening."""
    back = -stamps.diff()
    closes = (stamps == stamps.normalize()) & (back >= DAY - HOUR) & (back < DAY)
    return stamps.where(~closes, stamps + DAY)


def _from_parts(table: Table, headings: list[Heading]) -> tuple[pd.DatetimeIndex, list[str]]:
    year, month, day, ordinal = (
        _first(headings, part) for part in (words.YEAR, words.MONTH, words.DAY, words.DAY_OF_YEAR)
    )
    if year and month and day:
        columns, unit = [year, month, day], "M"
    elif year and ordinal:
        columns, unit = [year, ordinal], "Y"
    else:
        raise NothingToReadError(
            f"{table.source} has no column of dates, such as 2024-01-31 13:00, among "
            f"{', '.join(map(repr, table.names[:12]))}; name one with --time (time= in Python)"
        )
    periods = _part(table, year, 1900, 2200) - 1970
    if unit == "M":
        periods = 12 * periods + _part(table, columns[1], 1, 12) - 1
    starts = periods.astype(f"M8[{unit}]")
    dates = starts + (_part(table, columns[-1], 1, 366) - 1).astype("m8[D]")
    if (wrong := dates >= starts + 1).any():
        raise ValueError(f"{table.where(wrong.argmax(), columns[-1])}: there is no such date")
    return pd.DatetimeIndex(dates.astype("M8[us]")), columns


def _part(table: Table, name: str, lowest: int, highest: int) -> np.ndarray:
    values = table.numbers(name)
    if (wrong := (values < lowest) | (values > highest)).any():
        raise ValueError(f"{table.where(wrong.argmax(), name)} is not from {lowest} to {highest}")
    return values


def _has_hour_24(table: Table, columns: list[str]) -> bool:
    return table.is_text(columns[-1]) and bool(
        pc.any(pc.match_substring_regex(table.sample(columns[-1]), r"^([^:]*[ T])?24:00")).as_py()
    )
