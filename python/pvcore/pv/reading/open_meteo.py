"""What Open-Meteo's replies mean, whether they are fetched or come from a file."""

import json
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pvcore._units import Quantity, parse_unit
from pvcore.pv.quality.forecast_runs import SPREAD

Reply = dict[str, Any]  # for one place: blocks such as "hourly", each with its "hourly_units"

BLOCKS = ("minutely_15", "hourly", "daily")
NAMES = {
    "shortwave_radiation": "ghi",
    "direct_normal_irradiance": "dni",
    "diffuse_radiation": "dhi",
    "global_tilted_irradiance": "poa_global",
    "temperature_2m": "temp_air",
    "wind_speed_10m": "wind_speed",
    "relative_humidity_2m": "relative_humidity",
}
_SYNONYMS = {
    "windspeed_10m": "wind_speed_10m",
    "relativehumidity_2m": "relative_humidity_2m",
    "cloudcover": "cloud_cover",
    "shortwave_radiation_sum": "shortwave_radiation",
    "temperature_2m_mean": "temperature_2m",
}
_CONVERTED = (Quantity.TEMPERATURE, Quantity.SPEED, Quantity.IRRADIATION)
# A model's name begins with that of its maker or its family.
_MAKERS = (
    "best_match|ecmwf|gfs|ncep|icon|dwd|gem|cmc|meteofrance|arpege|arome|jma|kma|ukmo|metno|knmi"
    "|dmi|bom|cma|italia_meteo|meteoswiss|geosphere|era5|cerra|satellite_radiation|eumetsat"
)
_KEY = re.compile(
    rf"(?P<code>.+?)(?P<instant>_instant)?(?:_previous_day(?P<lead>\d+))?"
    rf"(?:_member(?P<member>\d+))?(?:_(?P<model>(?:{_MAKERS})\w*))?"
)
_OVER_THE_STEP = re.compile(r"radiation|irradiance|^(precipitation|rain|showers|snowfall)$|_durat")


@dataclass(frozen=True)
class Variable:
    """What a key such as "shortwave_radiation_previous_day1_gfs_seamless" says."""

    name: str  # pvlib's if it has one, and otherwise the service's
    instant: bool  # if not, it is the mean or the sum of the step before its stamp
    lead_days: int
    member: int  # of an ensemble; 0 is the control run
    model: str

    @classmethod
    def of(cls, key: str) -> "Variable":
        parts = _KEY.fullmatch(key) or dict.fromkeys(_KEY.groupindex, "")
        code = _SYNONYMS.get(parts["code"], parts["code"])
        instant = bool(parts["instant"]) or not _OVER_THE_STEP.search(code)
        lead, member = int(parts["lead"] or 0), int(parts["member"] or 0)
        return cls(NAMES.get(code, code), instant, lead, member, parts["model"] or "")


def replies(text: str | bytes) -> list[Reply]:
    """The reply for each place. An error reply, or text that is no reply, raises ValueError."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        if re.search(r'"latitude": ?nan', str(text[:100])):
            raise ValueError("Open-Meteo has no data of this kind for the place") from None
        raise ValueError("Open-Meteo's reply is cut short or is not JSON") from None
    if isinstance(found, dict) and found.get("error"):
        raise ValueError(f"Open-Meteo answered: {found.get('reason', 'an error')}")
    places = found if isinstance(found, list) else [found]
    if not places or not all(isinstance(place, dict) for place in places):
        raise ValueError("Open-Meteo's reply holds no weather")
    return places


def weather_of(reply: Reply, block: str | None = None) -> pd.DataFrame:
    """One block of a reply as weather, under pvlib's names and in its units.

    By default the block is the finest that has light. Models and members are merged into their
    mean, with `SPREAD`; of several lead times, the shortest is taken. The stamps are the reply's
    own, in UTC, and `attrs["label"]` says what they mark. Days are dates without a zone.
    """
    block = block or best_block(reply)
    table = values_of(reply, block)
    for key in table.filter(regex="^direct_radiation"):
        total, diffuse = (key.replace("direct", part, 1) for part in ("shortwave", "diffuse"))
        if total not in table and diffuse in table:
            table[total] = table[key] + table[diffuse]
    variables = {key: Variable.of(key) for key in table}
    light = [x for x in variables.values() if x.name in ("ghi", "dni", "dhi", "poa_global")]
    label = "instant" if light and all(x.instant for x in light) else "end"
    label = "start" if block == "daily" else label

    columns = {}
    for name in dict.fromkeys(x.name for x in variables.values()):
        rank = {key: (x.lead_days, x.instant) for key, x in variables.items() if x.name == name}
        best = min(rank.values())
        runs = table[[key for key in rank if rank[key] == best]]
        if best[1] and label == "end":  # from the step's two edges to its mean
            runs = (runs + runs.shift().fillna(runs)) / 2
        columns[name] = runs.mean(axis=1)
        if name == "ghi" and runs.shape[1] > 1:
            columns[SPREAD] = runs.std(axis=1)
    weather = pd.DataFrame(columns, table.index)
    weather.attrs["label"] = label
    return weather


def values_of(reply: Reply, block: str) -> pd.DataFrame:
    """A block's numbers under the reply's own keys, in pvlib's units. A null is NaN."""
    try:
        arrays, units = dict(reply[block]), dict(reply.get(f"{block}_units", {}))
        index = _stamps(arrays.pop("time"), reply.get("utc_offset_seconds", 0), block == "daily")
        columns = {}
        for key, values in arrays.items():
            if units.get(key) not in ("iso8601", "unixtime"):  # such as the sunrise
                columns[key] = _converted(np.reshape(values, len(index)), units.get(key, ""))
        return pd.DataFrame(columns, index.rename("time"))
    except (KeyError, TypeError, ValueError, OverflowError):
        raise ValueError(f"Open-Meteo's reply has no well-formed {block} weather") from None


def _converted(values: np.ndarray, symbol: str) -> np.ndarray:
    unit, values = parse_unit(symbol), values.astype(float)
    if unit is None or unit.quantity not in _CONVERTED:
        return values
    return values * unit.size / (24 if unit.is_energy else 1) + unit.offset  # only days have sums


def best_block(reply: Reply) -> str:
    present = [block for block in BLOCKS if isinstance(reply.get(block), dict)]
    lit = (x for x in present if re.search("radiation|irradiance", " ".join(reply[x])))
    return next(lit, present[0] if present else "hourly")


def _stamps(times: list[Any], offset_seconds: float, daily: bool) -> pd.DatetimeIndex:
    """One offset holds for a whole reply, whatever the zone's clocks did in that time."""
    offset = pd.Timedelta(seconds=offset_seconds)
    if len(times) and isinstance(times[0], str):
        local = pd.to_datetime(times, format="ISO8601")
    else:
        local = pd.to_datetime(times, unit="s") + offset
    return (local if daily else (local - offset).tz_localize("UTC")).as_unit("us")
