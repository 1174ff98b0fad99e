"""What known services leave unsaid in their tables: names, units, zone and time label."""

import contextlib
import datetime
import itertools
import re
from collections.abc import Callable
from dataclasses import replace

from pvcore.files import Table, plain
from pvcore.pv.reading.conventions import Service
from pvcore.pv.reading.times.zones import fixed

Codes = dict[str, str]  # what each column means, such as "ghi (J/cm2)"; "" keeps its name


def recognise(table: Table) -> tuple[Table, Service]:
    """The table under headings that say what its service's codes mean, and the service."""
    for known in _KNOWN:
        if found := known(table):
            service, codes = found
            return _renamed(table, service, codes) if codes else (table, service)
    return _ecmwf(table) or (table, Service())


def number_of(text: str, what: str) -> float:
    with contextlib.suppress(ValueError):
        if abs(value := float(text.replace(",", "."))) < 10**5:
            return value
    raise ValueError(f"the {what} above the table, {text!r}, is not a number")


def location_of(latitude: object, longitude: object) -> tuple[float, float] | None:
    try:
        return number_of(str(latitude), "latitude"), number_of(str(longitude), "longitude")
    except ValueError:
        return None


def time_offset(legend: str) -> float | None:
    """The hours by which PVGIS's irradiance is later than its stamp."""
    late = re.search(r"(?i)time.offset(?: \(h\):)?[\s,]*(-?\d+(?:\.\d+)?)", legend)
    return float(late[1]) if late else None


def _renamed(table: Table, service: Service, codes: Codes) -> tuple[Table, Service]:
    meanings = {_key(code): new or code for code, new in codes.items()}
    known = [name for name in table.names if _key(name) in meanings]
    columns = {meanings[_key(name)]: table.columns[name] for name in known}
    left_out = tuple(name for name in table.names if name not in known)
    location = service.location or _location_in(_legend(table))
    service = replace(service, is_weather=True, location=location, left_out=left_out)
    return replace(table, columns=columns, units={}), service


def _nsrdb(table: Table) -> tuple[Service, Codes] | None:
    details = {
        plain(key): value
        for keys, values in itertools.pairwise(table.preamble)
        for key, value in zip(keys, values, strict=False)
    }
    if not {"source", "time zone", "location id"} <= set(details):
        return None
    location = location_of(details.get("latitude"), details.get("longitude"))
    zone = _offset(details["time zone"])
    return Service("NSRDB", zone, "instant", typical=True, location=location), _NSRDB


def _tmy3(table: Table) -> tuple[Service, Codes] | None:
    station = next((row for row in table.preamble if len(row) > 6 and row[0].isdigit()), None)
    if not station or not table.find("ETRN (W/m^2)"):
        return None
    location = location_of(station[4], station[5])
    return Service("TMY3", _offset(station[3]), "end", typical=True, location=location), _TMY3


def _pvgis(table: Table) -> tuple[Service, Codes] | None:
    if not table.find("G(i)", "G(h)", "Gb(i)"):
        return None
    return Service("PVGIS", "UTC", "instant", time_offset(_legend(table)) or 0, True), _PVGIS


def _nasa_power(table: Table) -> tuple[Service, Codes] | None:
    """The units stand in the legend above the table, and differ between downloads."""
    if not table.find("ALLSKY_SFC_SW_DWN"):
        return None
    legend = _legend(table)
    hourly = table.find("HR") or (table.find("time") and len(table.text("time")[0]) == 10)
    if hourly and "UTC" not in legend:
        raise ValueError(f"{table.source} is in local solar time; download it in UTC")
    codes = dict.fromkeys(["YEAR", "MO", "DY", "DOY", "HR", "time"], "")
    for code, name in _NASA_POWER.items():
        unit = re.search(rf"(?m)^{code}\s.*\((.*)\)|{code} units,(.*)", legend)
        codes[code] = f"{name} ({(unit[1] or unit[2]).replace('MJ/hr', 'MJ/m2')})" if unit else name
    return Service("NASA POWER", "UTC" if hourly else None, "start"), codes


def _cams(table: Table) -> tuple[Service, Codes] | None:
    if not table.find("# Observation period"):
        return None
    if "Universal time" not in _legend(table):
        raise ValueError(f"{table.source} is in true solar time; download it in universal time")
    return Service("CAMS", "UTC", "start"), _CAMS


def _knmi(table: Table) -> tuple[Service, Codes] | None:
    is_own = table.find("YYYYMMDD") and table.find("# STN", "STN")
    return (Service("KNMI", "UTC", "end"), _KNMI) if is_own else None


def _dwd(table: Table) -> tuple[Service, Codes] | None:
    return (Service("DWD", "UTC", "end"), _DWD) if table.find("MESS_DATUM") else None


def _renewables_ninja(table: Table) -> tuple[Service, Codes] | None:
    """Its irradiance beside the output is that on the modules."""
    is_own = table.find("electricity") and table.find("irradiance_direct")
    if not (is_own and "renewables.ninja" in _legend(table).lower()):
        return None
    return Service("Renewables.ninja", "UTC", "start"), _NINJA


def _bright_sky(table: Table) -> tuple[Service, Codes] | None:
    """A reply does not say which of its two sets of units it has, but kelvins and pascals show."""
    if not all(map(table.find, ["source_id", "solar", "sunshine", "timestamp"])):
        return None
    highest = {"temperature": 150, "pressure_msl": 10_000}
    is_si = any(_passes(table, name, most) for name, most in highest.items())
    return Service("Bright Sky", label="end"), _BRIGHT_SKY | (_BRIGHT_SKY_SI if is_si else {})


def _ecmwf(table: Table) -> tuple[Table, Service] | None:
    """Not taken on trust: some sets add the light up over a day, and users convert the units."""
    if not (table.find("valid_time") and table.find("ssrd")):
        return None
    own = {"ssrd": (2000, "J/m2"), "t2m": (150, "K")}
    units = {name: unit for name, (most, unit) in own.items() if _passes(table, name, most)}
    return replace(table, units=units | table.units), Service("ECMWF", "UTC", "end")


def _passes(table: Table, name: str, level: float) -> bool:
    return bool(table.find(name) and (table.numbers(name) > level).any())


def _logger(table: Table) -> tuple[Service, Codes] | None:
    """Loggers that stamp a row when its interval is over, on a clock of their own."""
    if table.preamble and table.preamble[0][:1] == ["TOA5"]:
        return Service("Campbell TOA5", label="end"), {}
    if table.find("Periode [s]") and table.find("Device Type"):
        return Service("Fronius", label="end"), {}
    return None


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", plain(name))


def _legend(table: Table) -> str:
    return "\n".join(",".join(row) for row in table.preamble)


def _location_in(legend: str) -> tuple[float, float] | None:
    degrees = r"(?: \(.*?\))?[:,\s]+(-?\d+\.?\d*)"
    found = [re.search(f"(?i){word}{degrees}", legend) for word in ("latitude", "longitude")]
    return location_of(*(each and each[1] for each in found))


def _offset(hours: str) -> datetime.tzinfo:
    return fixed(number_of(hours, "offset from UTC"))


_KNOWN: list[Callable[[Table], tuple[Service, Codes] | None]] = [
    *(_nsrdb, _tmy3, _pvgis, _nasa_power, _cams, _knmi, _dwd, _renewables_ninja, _bright_sky),
    _logger,
]
_NSRDB = dict.fromkeys(["Year", "Month", "Day", "Hour", "Minute", "GHI", "DNI", "DHI"], "")
_NSRDB |= {"Temperature": "temp_air", "Wind Speed": "", "Relative Humidity": ""}
_TMY3 = dict.fromkeys(["Date (MM/DD/YYYY)", "Time (HH:MM)"], "")
_TMY3 |= dict.fromkeys(["GHI (W/m^2)", "DNI (W/m^2)", "DHI (W/m^2)"], "")
_TMY3 |= {"Dry-bulb (C)": "temp_air", "Wspd (m/s)": "wind_speed", "RHum (%)": "relative_humidity"}
_PVGIS = {"time": "", "time(UTC)": "", "G(h)": "ghi", "Gb(n)": "dni", "Gd(h)": "dhi"}
_PVGIS |= {"G(i)": "poa_global", "Gb(i)": "poa_direct", "Gd(i)": "poa_sky_diffuse"}
_PVGIS |= {"Gr(i)": "poa_ground_diffuse", "T2m": "temp_air", "WS10m": "wind_speed"}
_PVGIS |= {"RH": "relative_humidity", "P": "power (W)"}
_NASA_POWER = {"ALLSKY_SFC_SW_DWN": "ghi", "ALLSKY_SFC_SW_DNI": "dni", "ALLSKY_SFC_SW_DIFF": "dhi"}
_NASA_POWER |= {"T2M": "temp_air", "WS10M": "wind_speed", "RH2M": "relative_humidity"}
_CAMS = {"Observation period": "time", "GHI": "ghi (Wh/m2)"}
_CAMS |= {"BNI": "dni (Wh/m2)", "DHI": "dhi (Wh/m2)"}
_KNMI = {"STN": "station", "YYYYMMDD": "", "HH": "hour", "H": "hour"}
_KNMI |= {"Q": "ghi (J/cm2)", "U": "relative_humidity", "UG": "relative_humidity"}
_KNMI |= dict.fromkeys(["T", "TG"], "temp_air (0.1 °C)")
_KNMI |= dict.fromkeys(["FH", "FG"], "wind_speed (0.1 m/s)")
_DWD = {"MESS_DATUM": "time", "STATIONS_ID": "station"}
_DWD |= dict.fromkeys(["TT_TU", "TT_10", "TMK"], "temp_air")
_DWD |= dict.fromkeys(["RF_TU", "RF_10", "UPM"], "relative_humidity")
_DWD |= dict.fromkeys(["F", "FF_10", "FM"], "wind_speed")
_DWD |= dict.fromkeys(["FG_LBERG", "FG_STRAHL", "GS_10"], "ghi (J/cm2)")
_DWD |= dict.fromkeys(["FD_LBERG", "FD_STRAHL", "DS_10"], "dhi (J/cm2)")
_NINJA = {"time": "", "electricity": "electricity (kW)", "temperature": "temp_air"}
_NINJA |= {"irradiance_direct": "poa_direct (kW/m2)"}
_NINJA |= {"irradiance_diffuse": "poa_sky_diffuse (kW/m2)"}
_BRIGHT_SKY = {"timestamp": "", "solar": "ghi (kWh/m2)", "temperature": "temp_air"}
_BRIGHT_SKY |= {"wind_speed": "wind_speed (km/h)", "relative_humidity": "", "cloud_cover": ""}
_BRIGHT_SKY_SI = {"solar": "ghi (J/m2)", "temperature": "temp_air (K)", "wind_speed": ""}
