"""Which columns tell the time, and which end of its interval a stamp marks."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pvcore.files import Kind, Table, plain
from pvcore.files.tables.strings import as_strings
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading, heading_of, headings_of
from pvcore.pv.reading.options import NothingToReadError, listed
from pvcore.pv.reading.times.zones import ABBREVIATIONS, BARE_OFFSET, OFFSET
from pvcore.pv.stamps import DAY, HOUR

TYPICAL_YEAR = 1990  # pvlib's choice too
TYPICAL_LEAP_YEAR = 1992

_TIME_OF_DAY = re.compile(r"\d\d?[:h]\d\d|\d\d?\.\d\d ?[AaPp]")
_DATE_IN_TEXT = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d([-_.]?)[01]\d\1[0-3]\d|\d\d?([-_./])\d\d?\2(?:19|20)\d\d)(?!\d)"
)


@dataclass(frozen=True)
class TimeColumns:
    stamps: pd.DatetimeIndex  # a row each, as written
    names: list[str]
    marks: str | None = None  # "start" or "end", if the table shows it
    has_year: bool = True
    note: str = ""
    elapsed: np.ndarray | None = None  # since the stamps, which are then midnights


def read_times(table: Table, name: str | None) -> TimeColumns:
    """Reads one column of stamps, a date beside a time or an hour, or a year, month and day."""
    headings = headings_of(table)
    named = heading_of(table, name) if name else None
    clock = named if named and _holds_times_of_day(table, named.name) else None
    main = named if named and not clock else _stamp_column(table, headings)
    if main is None:
        found = _from_parts(table, headings) or _on_one_day(table, clock)
    else:
        names = [main.name, *([clock.name] if clock else _companions(table, headings, main.name))]
        found = TimeColumns(table.times(*names), names)
    if found.stamps.dropna()[:100].is_normalized and found.stamps.dropna().is_normalized:
        found = _with_time_of_day(table, headings, found)
    own = [each for each in headings if each.name in found.names]
    if any(each.says(words.END) for each in own) or _has_hour_24(table, found.names):
        found = replace(found, marks="end")
    elif not found.marks and any(each.says(words.START) for each in own):
        found = replace(found, marks="start")
    return _closing_days(found) if found.names[1:] or found.note else found


def _holds_times_of_day(table: Table, name: str) -> bool:
    if table.kind(name) is not Kind.WORD:
        return False
    cells = table.sample(name)
    return all(_TIME_OF_DAY.match(cell) for cell in cells[:9].to_pylist() if cell)


def _on_one_day(table: Table, main: Heading | None) -> TimeColumns:
    """Times of day, whose date stands above the table or in the file's name."""
    clocks = [main.name] if main else [x for x in table.names if _holds_times_of_day(table, x)]
    if not clocks and _first(headings_of(table), words.MONTH):
        raise NothingToReadError(f"{table.source} has a row a month; export a row a day or more")
    if not clocks:
        raise NothingToReadError(
            f"{table.source} has no column of dates, such as 2024-01-31 13:00, among "
            f"{listed(table.names)}; name one with --time (time= in Python)"
        )
    places = {
        "the lines above the table": " ".join(map(" ".join, table.preamble)),
        "the file's name": PurePath(table.source).name,
    }
    dates = {
        re.sub(r"\D", "-", found[0]): place
        for place, text in places.items()
        for found in _DATE_IN_TEXT.finditer(text)
    }
    days = [pa.repeat(date, len(table)) for date in dates]
    stamps = [
        replace(table, columns={"date": day, "time": table.cells(clocks[0])}).times("date", "time")
        for day in days
    ]
    if not stamps or not all(each.equals(stamps[0]) for each in stamps):
        raise NothingToReadError(
            f"{table.source} has times of day but no column of dates; add one, or leave the day's "
            "date as the only one in the file's name and above the table, as in day_2024-01-31.csv"
        )
    note = f"the date taken from {next(iter(dates.values()))}"
    return TimeColumns(stamps[0], clocks[:1], note=note)


def _with_time_of_day(table: Table, headings: list[Heading], dates: TimeColumns) -> TimeColumns:
    """Dates, completed by a column of hours, of numbers like 1330, or of times like 13:30."""
    rest = [each for each in headings if each.name not in dates.names]
    numeric = [each for each in rest if table.is_numeric(each.name)]
    hour, minute = _first(numeric, words.HOUR), _first(numeric, words.MINUTE)
    if not hour and not dates.stamps.is_unique:
        zoned = (each.name for each in numeric if each.words in ABBREVIATIONS)
        hour = _first(numeric, words.TIME_OF_DAY) or next(zoned, None)
        clock = next((x.name for x in rest if _holds_times_of_day(table, x.name)), None)
        if clock and not hour:
            days = pa.array(dates.stamps.tz_localize(None).to_numpy("M8[D]")).cast(pa.string())
            both = replace(table, columns={"date": days, clock: table.cells(clock)})
            return replace(dates, stamps=both.times("date", clock), names=[*dates.names, clock])
    period = None if minute or dates.stamps.is_unique else _first(numeric, words.PERIOD)
    if not hour:
        return _with_periods(table, period, dates) if period else dates
    hours = _part(table, hour, 0, 2400)
    if np.fmax.reduce(hours, initial=0) > 24:
        if (wrong := hours % 100 >= 60).any() or np.nanmax(hours) < 100:
            place = table.where(wrong.argmax() if wrong.any() else np.nanargmax(hours), hour)
            raise ValueError(f"{place} is not an hour from 0 to 24, nor a time like 1330")
        hours = hours // 100 + hours % 100 / 60
    minutes = 60 * hours + (_part(table, minute, 0, 60) if minute else 0)
    if period and (0 in hours) != (24 in hours):
        nth = table.numbers(period)
        if (count := np.fmax.reduce(nth)) in (2, 4, 6, 12) and np.fmin.reduce(nth) == 1:
            minutes, minute = minutes - 60 * (24 in hours) + nth * 60 / count, period
    return replace(
        dates,
        stamps=dates.stamps + np.round(60 * minutes).astype("m8[s]"),
        names=[*dates.names, *filter(None, [hour, minute])],
        marks="end" if 1440 in minutes and 0 not in minutes else None,
    )


def _with_periods(table: Table, name: str, dates: TimeColumns) -> TimeColumns:
    """A market numbers each day's periods, and has more or fewer when the clocks change."""
    nth = table.numbers(name)
    first, last = np.fmin.reduce(nth), np.fmax.reduce(nth)
    for per_hour in (1, 2, 4, 6, 12):
        if first in (0, 1) and (last - first + 1) / per_hour in (23, 24, 25):
            elapsed = ((nth - first) * 3600 / per_hour).astype("m8[s]")
            return replace(dates, names=[*dates.names, name], marks="start", elapsed=elapsed)
    return dates


def _first(headings: list[Heading], pattern: re.Pattern[str]) -> str | None:
    return next((heading.name for heading in headings if heading.says(pattern)), None)


def _stamp_column(table: Table, headings: list[Heading]) -> Heading | None:
    dated = [heading for heading in headings if table.kind(heading.name) is Kind.DATE]

    def merit(heading: Heading) -> tuple[float, bool, bool]:
        cells = table.sample(heading.name)
        variety = len(pc.unique(cells)) / len(cells)
        return (
            round(np.log2(variety)),
            not heading.says(words.END),
            "utc" in plain(heading.name + heading.below),
        )

    if dated:
        return max(dated, key=merit) if dated[1:] else dated[0]
    for heading in headings:
        if heading.says(words.TIME) and not heading.electric and table.is_numeric(heading.name):
            first = as_strings(table.columns[heading.name][len(table) // 2 :][:1])[0].as_py()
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
        found = [x for x in zones if OFFSET.match(firsts[x]) or BARE_OFFSET.match(firsts[x])]
    elif len(pc.unique(stamps)) < len(stamps):  # or else the times are those of each day's peak
        clocks = [each for each in firsts if _TIME_OF_DAY.match(firsts[each])]
        found = sorted(clocks, key=lambda each: each.says(words.END))
    else:
        return []
    halves = [each for each in firsts if plain(firsts[each]) in ("am", "pm")]
    return [each.name for each in found[:1] + halves[:1]]


def _closing_days(found: TimeColumns) -> TimeColumns:
    """With a time of 00:00 moved on a day where it follows its own date's evening."""
    stamps = found.stamps
    back, midnight = -stamps.diff(), stamps == stamps.normalize()
    closes = midnight & (back >= DAY - HOUR) & (back < DAY)
    always = closes.sum() == midnight.sum()
    if not closes.any() or not (always or found.marks == "end" or closes.sum() == closes[-1]):
        return found
    marks = "end" if always else found.marks
    return replace(found, stamps=stamps.where(~closes, stamps + DAY), marks=marks)


def _from_parts(table: Table, headings: list[Heading]) -> TimeColumns | None:
    year, month, day, ordinal = (
        _first(headings, part) for part in (words.YEAR, words.MONTH, words.DAY, words.DAY_OF_YEAR)
    )
    if month and day:
        columns, unit = [month, day], "M"
    elif year and (ordinal or day):
        columns, unit = [ordinal or day or ""], "Y"
    else:
        return None
    if year:
        periods = _part(table, year, 1900, 2200) - 1970
    else:
        leaps = ((table.numbers(columns[0]) == 2) & (table.numbers(columns[1]) == 29)).any()
        periods = np.full(len(table), (TYPICAL_LEAP_YEAR if leaps else TYPICAL_YEAR) - 1970.0)
    if unit == "M":
        periods = 12 * periods + _part(table, columns[0], 1, 12) - 1
    starts = periods.astype(f"M8[{unit}]")
    dates = starts + (_part(table, columns[-1], 1, 366) - 1).astype("m8[D]")
    if (wrong := dates >= starts + 1).any():
        raise ValueError(f"{table.where(wrong.argmax(), columns[-1])}: there is no such date")
    stamps = pd.DatetimeIndex(dates.astype("M8[us]"))
    if year:
        return TimeColumns(stamps, [year, *columns])
    return TimeColumns(stamps, columns, has_year=False, note="a typical year, in standard time")


def _part(table: Table, name: str, lowest: int, highest: int) -> np.ndarray:
    values = table.numbers(name)
    if (wrong := (values < lowest) | (values > highest)).any():
        raise ValueError(f"{table.where(wrong.argmax(), name)} is not from {lowest} to {highest}")
    return values


def _has_hour_24(table: Table, columns: list[str]) -> bool:
    return table.is_text(columns[-1]) and bool(
        pc.any(pc.match_substring_regex(table.sample(columns[-1]), r"^([^:]*[ T])?24:00")).as_py()
    )
