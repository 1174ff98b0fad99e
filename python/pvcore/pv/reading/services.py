"""What weather services leave unsaid in their tables: names, units, zone and time label."""

import datetime
import itertools
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pvcore.files import Table, plain

TYPICAL_YEAR = 1990  # pvlib's choice too


@dataclass(frozen=True)
class Service:
    name: str = ""
    zone: datetime.tzinfo | str | None = None
    label: str | None = None
    shift: float = 0  # hours to add to each stamp
    names: dict[str, str] = field(default_factory=dict)  # the only readings to take, renamed
    typical: bool = False  # may string together months of different years

    def relabel(self, table: Table) -> Table:
        """The table under headings that say what the service's codes mean."""
        if self.name == "Open-Meteo":  # a table of days may follow that of hours
            further = pc.index(table.cells("time"), "time").as_py()
            return table if further < 0 else table.take(np.arange(further))
        if not self.names:
            return table
        meanings = {_key(code): new or code for code, new in self.names.items()}
        known = [name for name in table.names if _key(name) in meanings]
        columns = {meanings[_key(name)]: table.columns[name] for name in known}
        return replace(table, columns=columns, units={})


def recognise(table: Table) -> Service:
    """The service that wrote a table, or one that says nothing."""
    details = {
        plain(key): value
        for keys, values in itertools.pairwise(table.preamble)
        for key, value in zip(keys, values, strict=False)
    }
    if "utc_offset_seconds" in details:
        return _open_meteo(table, details)
    if {"source", "time zone", "location id"} <= set(details):
        zone = _fixed(details["time zone"])
        return Service("NSRDB", zone, "instant", names=_NSRDB, typical=True)
    stations = [row for row in table.preamble if len(row) > 6 and row[0].isdigit()]
    if stations and table.find("ETRN (W/m^2)"):
        zone = _fixed(stations[0][3])
        return Service("TMY3", zone, "start", shift=-1, names=_TMY3, typical=True)
    if table.find("G(i)", "G(h)", "Gb(i)"):
        late = re.search(r"Time Offset \(h\):\s*([-.\d]+)", _text(table))
        shift = float(late[1]) if late else 0
        return Service("PVGIS", "UTC", "instant", shift, _PVGIS, typical=True)
    if table.find("ALLSKY_SFC_SW_DWN"):
        return _nasa_power(table)
    if table.find("# Observation period"):
        if "Universal time" not in _text(table):
            raise ValueError(f"{table.source} is in true solar time; download it in universal time")
        return Service("CAMS", "UTC", "start", names=_CAMS)
    if table.find("YYYYMMDD") and table.find("# STN", "STN"):
        return Service("KNMI", "UTC", "end" if table.find("HH", "H") else "start", names=_KNMI)
    if table.find("MESS_DATUM"):
        return Service("DWD", "UTC", "start" if table.find("FG_STRAHL") else "end", names=_DWD)
    return Service()


def read_epw(path: Path) -> tuple[Table, Service]:
    """EnergyPlus weather has no header, so pvlib reads it."""
    from pvlib import iotools

    try:
        with path.open(encoding="latin-1") as stream:
            frame, _ = iotools.read_epw(stream, coerce_year=TYPICAL_YEAR)
        wanted = frame[["ghi", "dni", "dhi", "temp_air", "wind_speed", "relative_humidity"]]
        columns = {name: pa.array(values, pa.float64()) for name, values in wanted.items()}
    except (ValueError, KeyError, TypeError) as damage:
        raise ValueError(f"{path} cannot be read as an EPW file: {damage}") from damage
    columns["time"] = pa.array(frame.index.tz_localize(None))
    table = Table(str(path), columns, np.arange(len(frame)) + 9)
    return table, Service("EPW", frame.index.tz, "start")


def in_one_year(stamps: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The stamps of a typical year, whose months come from different years, moved into one."""
    if stamps.hasnans or not stamps.month.is_monotonic_increasing or stamps.year.nunique() == 1:
        return stamps
    months = stamps.to_numpy().astype("M8[M]")
    moved = np.datetime64(f"{TYPICAL_YEAR}-01") + (stamps.month.to_numpy() - 1)
    return pd.DatetimeIndex(moved + (stamps.to_numpy() - months))


def _open_meteo(table: Table, details: dict[str, str]) -> Service:
    """Radiation is the mean of the time before a stamp, and one offset holds for the whole file."""
    light = [name for name in table.names if re.search("radiation|irradiance", name.lower())]
    if not re.search(r":|^\d+$", table.cells("time")[0].as_py()):
        return Service("Open-Meteo", details.get("timezone", "UTC"), "start")
    instant = bool(light) and all("_instant" in name for name in light)
    zone = _fixed(details["utc_offset_seconds"], per_hour=3600)
    return Service("Open-Meteo", zone, "instant" if instant else "end")


def _nasa_power(table: Table) -> Service:
    """The units stand in the legend above the table, and differ between downloads."""
    legend = _text(table)
    if table.find("HR") and "UTC" not in legend:
        raise ValueError(f"{table.source} is in local solar time; download it in UTC")
    names = dict.fromkeys(["YEAR", "MO", "DY", "DOY", "HR"], "")
    for code, name in _NASA_POWER.items():
        unit = re.search(rf"^{code}\s.*\((.*)\)", legend, re.MULTILINE)
        names[code] = f"{name} ({unit[1].replace('MJ/hr', 'MJ/m2')})" if unit else name
    return Service("NASA POWER", "UTC" if table.find("HR") else None, "start", names=names)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", plain(name))


def _text(table: Table) -> str:
    return "\n".join(",".join(row) for row in table.preamble)


def _fixed(offset: str, per_hour: int = 1) -> datetime.tzinfo:
    if not re.fullmatch(r"[-+]?\d{1,5}([.,]\d+)?", offset):
        raise ValueError(f"the offset from UTC above the table, {offset!r}, is not a number")
    return datetime.timezone(datetime.timedelta(hours=float(offset.replace(",", ".")) / per_hour))


# An empty name keeps a column as it is.
_NSRDB = dict.fromkeys(["Year", "Month", "Day", "Hour", "Minute", "GHI", "DNI", "DHI"], "")
_NSRDB |= {"Temperature": "temp_air", "Wind Speed": "", "Relative Humidity": ""}
_TMY3 = dict.fromkeys(["Date (MM/DD/YYYY)", "Time (HH:MM)", "Dry-bulb (C)", "Wspd (m/s)"], "")
_TMY3 |= dict.fromkeys(["GHI (W/m^2)", "DNI (W/m^2)", "DHI (W/m^2)", "RHum (%)"], "")
_PVGIS = {"time": "", "time(UTC)": "", "G(h)": "ghi", "Gb(n)": "dni", "Gd(h)": "dhi", "RH": ""}
_PVGIS |= {"G(i)": "poa_global", "Gb(i)": "poa_direct", "Gd(i)": "poa_sky_diffuse"}
_PVGIS |= {
    "Gr(i)": "poa_ground_diffuse",
    "T2m": "temp_air",
    "WS10m": "wind_speed",
    "P": "power (W)",
}
_NASA_POWER = {"ALLSKY_SFC_SW_DWN": "ghi", "ALLSKY_SFC_SW_DNI": "dni", "ALLSKY_SFC_SW_DIFF": "dhi"}
_NASA_POWER |= {"T2M": "temp_air", "WS10M": "wind_speed", "RH2M": "relative_humidity"}
_CAMS = {"Observation period": "time", "GHI": "ghi (Wh/m2)"}
_CAMS |= {"BNI": "dni (Wh/m2)", "DHI": "dhi (Wh/m2)"}
_KNMI = {"STN": "station", "YYYYMMDD": "", "HH": "hour", "H": "hour"}
_KNMI |= {"Q": "ghi (J/cm2)", "U": "relative_humidity", "UG": "relative_humidity"}
_KNMI |= dict.fromkeys(["T", "TG"], "temp_air (0.1 °C)")
_KNMI |= dict.fromkeys(["FH", "FG"], "wind_speed (0.1 m/s)")
_DWD = {"MESS_DATUM": "time", "TT_TU": "temp_air", "TT_10": "temp_air"}
_DWD |= dict.fromkeys(["FG_LBERG", "FG_STRAHL", "GS_10"], "ghi (J/cm2)")
_DWD |= dict.fromkeys(["FD_LBERG", "FD_STRAHL", "DS_10"], "dhi (J/cm2)")
