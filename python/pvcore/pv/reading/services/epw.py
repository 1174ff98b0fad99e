"""EnergyPlus weather files, which have no header."""

import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa
from pvlib import iotools

from pvcore.files import Table
from pvcore.pv.reading.conventions import Service
from pvcore.pv.reading.services.known import time_offset
from pvcore.pv.reading.times.columns import TYPICAL_YEAR
from pvcore.pv.stamps import HOUR

_HEADER_LINES = 8
# From each of these up, the format means "missing".
_MISSING = {"ghi": 9999, "dni": 9999, "dhi": 9999, "temp_air": 99.9}
_MISSING |= {"wind_speed": 999, "relative_humidity": 999}


def is_epw(name: str, data: bytes) -> bool:
    return name.lower().endswith(".epw") or bool(
        re.match(rb"(\xef\xbb\xbf)?LOCATION,.*\r?\nDESIGN CONDITIONS", data[:1000])
    )


def read_epw(name: str, data: bytes) -> tuple[Table, Service]:
    text = data.decode("latin-1")
    late = time_offset(text[:20_000])
    try:
        year = None if late is None else TYPICAL_YEAR  # PVGIS writes only typical years
        frame, about = iotools.read_epw(io.StringIO(text, newline=None), coerce_year=year)
        readings = frame[list(_MISSING)].astype(float)
        ends = frame.index.tz_localize(None) + HOUR
        if not ends.is_unique:  # rows within the hour, each with the minute at which it ends
            ends -= pd.to_timedelta(-frame["minute"].to_numpy(float) % 60, "min")
    except (ValueError, KeyError, TypeError, OverflowError) as damage:
        raise ValueError(f"{name} cannot be read as an EPW file: {damage}") from damage
    columns = {x: pa.array(readings[x].where(readings[x] < code)) for x, code in _MISSING.items()}
    columns["time"] = pa.array(ends)
    table = Table(name, columns, np.arange(len(frame)) + _HEADER_LINES + 1)
    location = about["latitude"], about["longitude"]
    if late is None:
        return table, Service("EPW", frame.index.tz, "end", 0, True, True, location)
    # PVGIS gives instants in UTC, whatever zone its first line names.
    return table, Service("EPW from PVGIS", "UTC", "instant", late, False, True, location)
