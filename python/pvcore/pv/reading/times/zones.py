"""The zone of a table's clock, from what the table says and what the caller says."""

import datetime
import re
import zoneinfo

import numpy as np
import pandas as pd

from pvcore.files import Table, plain
from pvcore.files.tables.dates import ZONE_HOURS
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading, headings_of
from pvcore.pv.stamps import HOUR, ticks

Zone = datetime.tzinfo | str

OFFSET = re.compile(
    r"(?:(?i:(?<![a-z])(?:utc|gmt))|(?<=[a-z])(?:UTC|Utc|GMT))(?![A-Za-z])"
    r" ?(?:([-+]) ?(\d\d?):?(\d\d)?)?"
)
BARE_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)$")
# The hours that each may stand for.
ABBREVIATIONS: dict[str, list[float]] = {x: [hours] for x, hours in ZONE_HOURS.items() if x[1:]}
ABBREVIATIONS |= {"cst": [-6, 8], "ist": [5.5, 1, 2]}
_REGIONS = {"eastern": "New_York", "central": "Chicago", "mountain": "Denver"}
_REGIONS |= {"pacific": "Los_Angeles"}
_REGION = re.compile(rf"\b({'|'.join(_REGIONS)}) (standard |prevailing )?time")


def fixed(hours: float) -> datetime.tzinfo:
    return datetime.timezone(datetime.timedelta(hours=hours))


def standard_time(zone: Zone) -> datetime.timezone:
    """The zone's clock without summer time."""
    return _seasons(zone)[0]


def _seasons(zone: Zone) -> list[datetime.timezone]:
    offsets = [pd.Timestamp(day, tz=zone).utcoffset() for day in ("2025-01-15", "2025-07-15")]
    return list(map(datetime.timezone, sorted(offsets)))


def stated_zone(
    table: Table, columns: list[str], stamps: pd.DatetimeIndex, tz: Zone | None
) -> Zone | None:
    """The zone that the heading of the times names, or else a column or a line above the table."""
    heading = " ".join(f"{name} {table.units.get(name, '')}" for name in columns)
    if zone := _zone_in(heading) or _abbreviated(table, heading, tz) or _in_words(heading, tz):
        return tz if tz and zone != datetime.UTC and _shows_change(stamps, zone, tz) else zone
    lines = {line: plain(line) for line in map(" ".join, table.preamble)}
    places = [
        x for x, said in lines.items() if words.ZONE.search(said) or words.ALL_TIMES.search(said)
    ]
    names = list(places)
    if column := next((x.name for x in headings_of(table) if x.says(words.ZONE)), None):
        cell = table.sample(column)[0].as_py()
        places.append(f"UTC{cell}" if BARE_OFFSET.match(cell) else cell)
        names += set(table.sample(column).to_pylist())
    zone = next(filter(None, map(_zone_in, places)), None)
    if not zone:
        zone = _abbreviated(table, " ".join(re.findall(r"\b[A-Z]{3,4}\b", " ".join(names))), tz)
        if tz and zone in _seasons(tz):  # that of the day of the export, perhaps
            return tz
    # Portals call a zone by its winter offset, though their clocks follow the summer.
    return tz if tz and zone != datetime.UTC and zone == standard_time(tz) else zone


def named_zone(name: str) -> Zone | None:
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        return None


def _zone_in(text: str) -> Zone | None:
    if zone := next(filter(None, map(named_zone, re.findall(r"[A-Z][a-z]+/[\w/+-]+", text))), None):
        return zone
    if offset := OFFSET.search(text) or BARE_OFFSET.search(text.strip(" )]")):
        hours = int(offset[2] or 0) + int(offset[3] or 0) / 60
        return fixed(-hours if offset[1] == "-" else hours) if hours < 24 else None
    return None


def _abbreviated(table: Table, heading: str, tz: Zone | None) -> Zone | None:
    """One abbreviation is one offset all year. A pair such as CET/CEST needs the zone itself."""
    found = sorted(set(re.findall("[a-z]+", heading.lower())) & set(ABBREVIATIONS))
    if len(found) != 1:
        return "Europe/Brussels" if found in (["cest", "cet"], ["mesz", "mez"]) else None
    zones = list(map(fixed, ABBREVIATIONS[found[0]]))
    if len(zones) == 1:
        return zones[0]
    if tz and standard_time(tz) in zones:
        return standard_time(tz)
    raise ValueError(
        f"the times in {table.source} are in {found[0].upper()}, which is the name of several "
        "zones; give the one that is meant with --tz (tz= in Python), such as America/Chicago"
    )


def _in_words(heading: str, tz: Zone | None) -> Zone | None:
    """Such as "Time (Z)", "Eastern Time" or "local standard time"."""
    said = Heading.of(re.sub(r"[()\[\]]", " ", heading)).words
    if words.UTC.search(said):
        return datetime.UTC
    region = _REGION.search(said)
    if region and not str(tz).startswith("Australia"):  # which has such names too
        zone = f"America/{_REGIONS[region[1]]}"
        # Arizona keeps Mountain Time too, on a clock of its own.
        tz = tz if tz and standard_time(tz) == standard_time(zone) else zone
    if tz and (words.STANDARD_TIME.search(said) or (region and region[2] == "standard ")):
        return standard_time(tz)
    return tz if region else None


def _shows_change(stamps: pd.DatetimeIndex, stated: Zone, tz: Zone) -> bool:
    """Whether stamps under a fixed offset skip or repeat an hour just when `tz` does."""
    wall = stamps.dropna().unique().sort_values()
    if not isinstance(stated, datetime.timezone) or len(wall) < 3:
        return False
    if abs(stated.utcoffset(None) - standard_time(tz).utcoffset(None)) > HOUR:
        return False
    true = wall.tz_localize(tz, ambiguous="NaT", nonexistent="shift_forward")
    repeated = wall.isin(stamps[stamps.duplicated()])
    if repeated.any() and np.array_equal(repeated, true.isna()):
        return True
    shown, passed = np.diff(ticks(wall[true.notna()])), np.diff(ticks(true.dropna()))
    return bool(((shown > passed) & (passed == shown.min()) & (true.dropna().is_unique)).any())
