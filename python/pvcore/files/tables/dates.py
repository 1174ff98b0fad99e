"""Time stamps from text.

A long column repeats few days and few times of day. So each stamp is cut in two, and each distinct
half is read once, which is quick and yet allows every spelling.
"""

import contextlib
import datetime
import functools
import re
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pvcore.files.tables import strings
from pvcore.files.tables.cells import CellError, is_total, plain

T = TypeVar("T")

# The first letters of each month in English, German, French, Spanish, Italian, Portuguese, Dutch,
# Polish and the Nordic languages.
_MONTHS = [
    re.compile(starts)
    for starts in (
        "jan|ene|gen|sty",
        "feb|fev|lut",
        "mar|mrz|mrt|maa|mae",
        "apr|avr|abr|kwi",
        "may|mai|mag|mei|maj",
        "jun|juin|giu|cze",
        "jul|juil|lug|lip",
        "aug|aou|ago|sie",
        "sep|set|wrz",
        "oct|okt|ott|out|paz",
        "nov|lis",
        "dec|dez|dic|des|gru",
    )
]
ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "mez": 1}
ZONE_HOURS |= {"cest": 2, "mesz": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11}
ZONE_HOURS |= {"edt": -4, "est": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
ZONE_HOURS |= {"cdt": -5, "akst": -9, "akdt": -8, "hst": -10, "kst": 9, "sast": 2, "awst": 8}
ZONE_HOURS |= {"nzst": 12, "nzdt": 13}

# AM and PM in Chinese, Japanese and Korean, which stand before the time.
_MORNING, _AFTERNOON = ("上午", "午前", "오전"), ("下午", "午後", "오후")
_HALVES = "|".join(_MORNING + _AFTERNOON)
_CLOCK_START = r"[ T_]\d\d?([:h]\d\d|\.\d\d(\.\d\d)?($| ?[AaPp])| ?[AaPp]\.?[Mm])|[T:]\d{4}"
_CLOCK_START += rf"|-\d\d[:.]\d\d[:.]\d\d|-\d\d:\d\d|\d\d:\d\d$|{_HALVES}"
_CLOCK = re.compile(
    rf"[-t_:]?(?P<before>{_HALVES})? ?"
    r"(?P<hour>\d\d?)([:.h]?(?P<minute>\d\d)([:.]?(?P<second>\d\d([.,]\d+)?))?)?"
    r" ?((?P<half>[ap])\.? ?m\.?|uhr|h)?"
    r" ?\(?(?P<zone>[a-z]{1,4})? ?((?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?\)?"
    r"(\.| [a-z]{3,4}| \(.*\)|\[.*\]|( - | ?[–~/]).*\d:\d\d.*)?"  # a zone, or a span's end
)
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = 25569  # the serial number of 1970-01-01
_YEARS = range(1900, 2200)
_MICROSECONDS = 10**6
_NO_OFFSET = 10**9
_NO_DAY = -(10**6)
_HALF_YEAR = 183
_MANY_TIMES = 6  # of day


class AmbiguousDatesError(ValueError):
    """Nothing in a file tells its days from its months."""


def parse_times(cells: pa.Array, order: str | None) -> pd.DatetimeIndex:
    """Stamps with an offset give an index in UTC, others a naive one.

    `order` is "dmy", "mdy" or "ymd", if known. An empty cell and a subtotal's label give NaT.
    """
    cells = strings.with_nulls(cells)
    first = next((cell.as_py() for cell in cells if cell.is_valid), "")
    zone = "UTC" if re.search(r":\d\d.*[-+Z]", first) else None
    may_be_span = re.search(r"[ T]\d\d:\d\d-\d\d:\d\d$", first)
    if re.match(r"(19|2[01])\d\d-", first) and not may_be_span:
        try:
            return pd.DatetimeIndex(pc.cast(cells, pa.timestamp("us", zone)).to_pandas())
        except pa.ArrowInvalid:
            pass
    filled = np.flatnonzero(cells.is_valid().to_numpy(zero_copy_only=False))
    stamps = np.full(len(cells), np.datetime64("NaT", "us"))
    try:
        stamps[filled], zone = _read_halves(cells.drop_null(), order)
    except CellError as error:
        raise CellError(filled[error.row], str(error)) from None
    return pd.DatetimeIndex(stamps, tz=zone)


def times_from_arrow(column: pa.TimestampArray) -> pd.DatetimeIndex:
    times = column.to_numpy(zero_copy_only=False)
    wrong = (times < np.datetime64(str(_YEARS.start))) | (times >= np.datetime64(str(_YEARS.stop)))
    if wrong.any():
        raise CellError(wrong.argmax(), f"is not from {_YEARS.start} to {_YEARS.stop - 1}")
    return pd.DatetimeIndex(column.to_pandas()).as_unit("us").rename(None)


def times_from_numbers(values: np.ndarray) -> pd.DatetimeIndex:
    """Reads 20240131, 2024013113 and so on, seconds since 1970, or a spreadsheet's serial days."""
    size = np.median(values[np.isfinite(values)]) if np.isfinite(values).any() else 0.0
    digits = len(f"{size:.0f}")
    if digits in (8, 10, 12, 14) and 1950 <= size / 10 ** (digits - 4) < 2100:
        layout = "%Y%m%d%H%M%S"[: digits - 2]
        text = pd.Series(values).map("{:.0f}".format)
        stamps = pd.DatetimeIndex(pd.to_datetime(text, format=layout, errors="coerce"))
    elif digits in (9, 10, 12, 13, 16, 19):
        seconds = values / 1000 ** ((digits - 9) // 3)
        stamps = _from_seconds(seconds).tz_localize("UTC")
    else:
        days = np.where((values > 20_000) & (values < 80_000), values, np.nan)
        stamps = _from_seconds(np.round((days - _SPREADSHEET_EPOCH) * 1440) * 60)
    wrong = np.flatnonzero(stamps.isna() & ~np.isnan(values))
    if wrong.size:
        raise CellError(wrong[0], "is not a date")
    return stamps.as_unit("us")


def _from_seconds(seconds: np.ndarray) -> pd.DatetimeIndex:
    return pd.to_datetime(np.where(np.abs(seconds) < 7e9, seconds, np.nan), unit="s")


def _read_halves(cells: pa.Array, order: str | None) -> tuple[np.ndarray, str | None]:
    days, clocks = _cut(cells)
    day = _read_days(days, order, len(clocks.dictionary) >= _MANY_TIMES)[days.indices.to_numpy()]
    clock, offset = np.array(_each(clocks, _clock), np.int64).reshape(-1, 2).T
    offsets, lengths = set(offset) - {_NO_OFFSET}, (-offset - clock // _MICROSECONDS) % 86400
    if len(offsets) > 1 and max(offsets) <= 0 and (len(offsets) > 3 or (lengths <= 3600).all()):
        offset[:] = _NO_OFFSET  # these are the ends of spans, such as 13:00-13:15
    at, dated = clocks.indices.to_numpy(), day != _NO_DAY
    zoned = offset != _NO_OFFSET
    if zoned.any() and (odd := dated & (zoned[at] != zoned[at[0]])).any():
        raise CellError(odd.argmax(), "differs from the first stamp: give all an offset, or none")
    clock = clock - np.where(zoned, offset, 0) * _MICROSECONDS
    stamps = (day * (86400 * _MICROSECONDS) + clock[at]).view("M8[us]")
    stamps[~dated] = np.datetime64("NaT")
    return stamps, "UTC" if zoned.any() else None


def _cut(cells: pa.Array) -> tuple[pa.DictionaryArray, pa.DictionaryArray]:
    """The days and the times of day. Most stamps part at their first space, and need no search."""
    text, bounds = strings.bytes_of(cells)
    cuts = pc.find_substring(cells, " ").to_numpy(zero_copy_only=False, writable=True)
    first, second, third = (text.take(bounds[:-1] + cuts + i, mode="clip") for i in (1, 2, 3))
    sure = (cuts > 0) & (first >= ord("0")) & ((second == ord(":")) | (third == ord(":")))
    cuts[~sure] = pc.find_substring_regex(cells.filter(~sure), _CLOCK_START)
    days, clocks = strings.halves(cells, cuts)
    return days.dictionary_encode(), clocks.dictionary_encode()


def _each(halves: pa.DictionaryArray, read: Callable[[str], T]) -> list[T]:
    values = []
    for code, text in enumerate(halves.dictionary.to_pylist()):
        try:
            values.append(read(plain(text)))
        except (ValueError, OverflowError):
            row = pc.index(halves.indices, code).as_py()
            raise CellError(row, "is not a date and time like 2024-01-31 13:00") from None
    return values


def _read_days(days: pa.DictionaryArray, order: str | None, within_days: bool) -> np.ndarray:
    readings, failures = {}, []
    for each in [order] if order else ["dmy", "mdy"]:
        try:
            readings[each] = _each(days, functools.partial(_day, order=each))
        except CellError as failure:
            failures.append(failure)
    # 24-06-13 may start with its year too. Mistaken for days, years would leap from row to row.
    if year_first := _year_first(days):
        lead = min(map(_mean_step, readings.values()), default=2 * _HALF_YEAR)
        lead -= _mean_step(year_first)
        if lead > _HALF_YEAR:
            readings = {"ymd": year_first}
        elif lead > -_HALF_YEAR and readings and not order:
            readings["ymd"] = year_first
    if not readings:
        raise max(failures, key=lambda failure: failure.row)
    # A log of the hours runs from one day into the next, and not from month to month.
    running = [x for x in readings.values() if _are_running_days(x)] if within_days else []
    first, *others = running or readings.values()
    if any(other != first for other in others):
        raise AmbiguousDatesError(
            f"dates such as {days[0].as_py()!r} may be read in several orders; say whether the "
            "day comes before the month with --day-first or --month-first (day_first= in Python)"
        )
    return np.array(first, np.int64)


def _are_running_days(days: list[int]) -> bool:
    distinct = set(days) - {_NO_DAY}
    return len(distinct) >= 3 and max(distinct) - min(distinct) < len(distinct)


def _year_first(days: pa.DictionaryArray) -> list[int]:
    """The days as yy-mm-dd, if all can be read so."""
    if re.match(r"\D*\d\d\W+\d\d?\W+\d\d?\D*$", days[0].as_py()):
        with contextlib.suppress(CellError):
            return _each(days, functools.partial(_day, order="ymd"))
    return []


def _mean_step(days: list[int]) -> float:
    steps = np.diff([day for day in days if day != _NO_DAY])
    return float(np.abs(steps).mean()) if len(steps) else 0


def _day(text: str, order: str) -> int:
    """Days since 1970."""
    if not text[-1:].isdigit() and is_total(text.rpartition(" ")[2]):
        return _NO_DAY
    numbers = re.findall(r"\d+", text)
    if len(numbers) == 1 and len(numbers[0]) == 8:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if len(numbers) == 2:
        (day, year), month = sorted(numbers, key=len), _month(text)
    else:
        fields = dict(
            zip("ymd" if numbers and len(numbers[0]) == 4 else order, numbers, strict=True)
        )
        year, month, day = fields["y"], fields["m"], fields["d"]
    full_year = int(year) + ((1900 if year >= "70" else 2000) if len(year) == 2 else 0)
    if full_year not in _YEARS:
        raise ValueError(text)
    return datetime.date(full_year, int(month), int(day)).toordinal() - _EPOCH


def _month(text: str) -> str:
    # From the end, because a weekday comes first, and "mardi" starts like March.
    for word in reversed(re.findall(r"[a-z]{3,}", text)):
        for number, starts in enumerate(_MONTHS, 1):
            if starts.match(word):
                return str(number)
    raise ValueError(text)


def _clock(text: str) -> tuple[int, int]:
    """Microseconds since midnight, and the offset from UTC in seconds."""
    parts = _CLOCK.fullmatch(text or "0")
    if not parts:
        raise ValueError(text)
    hour, minute = int(parts["hour"]), int(parts["minute"] or 0)
    second = float((parts["second"] or "0").replace(",", "."))
    if (parts["half"] or parts["before"]) and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"] == "p" or parts["before"] in _AFTERNOON)
    seconds = 3600 * hour + 60 * minute + second
    if minute > 59 or second > 60 or seconds > 86400:
        raise ValueError(text)
    return round(seconds * _MICROSECONDS), _offset(parts)


def _offset(parts: re.Match[str]) -> int:
    if parts["sign"]:
        size = 3600 * int(parts["hours"]) + 60 * int(parts["minutes"] or 0)
        return size if parts["sign"] == "+" else -size
    if parts["zone"] in (None, "dst"):  # "DST" marks summer time, in a zone that it does not name
        return _NO_OFFSET
    if parts["zone"] not in ZONE_HOURS:
        raise ValueError(parts["zone"])
    return 3600 * ZONE_HOURS[parts["zone"]]
