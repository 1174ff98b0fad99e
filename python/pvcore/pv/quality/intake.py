"""The caller's pandas objects, checked and turned into readings."""

import numpy as np
import pandas as pd

from pvcore._words import counted
from pvcore.pv.quality.findings import DataError, Finding, describe, report
from pvcore.pv.resampling.grids import LONGEST_HOLE, Readings, Spans
from pvcore.pv.site import Site
from pvcore.pv.solar.sky import columns_of
from pvcore.pv.stamps import DAY, TICK, intervals, length_of, localize, ticks, usual_step

OUTPUTS = ("power", "energy")
LIGHT = ("poa_global", "ghi", "dni", "dhi")
KNOWN = (*LIGHT, "temp_air", "wind_speed")
EARTH_RADIUS = 6371  # km
FARTHEST = 200  # km; the nearest station, or the cell of a coarse grid, may be half as far
STRAY_SHARE = 0.02  # of the rows, at most


def weather_table(weather: pd.DataFrame, columns: list[str] | None = None) -> pd.DataFrame:
    """The wanted columns as floats: by default every numeric one but the plant's output."""
    if isinstance(weather, pd.Series) and weather.name is not None:
        weather = weather.to_frame()
    if not isinstance(weather, pd.DataFrame):
        raise ValueError(f"weather must be a pandas DataFrame, not {type(weather).__name__}")
    names = [str(name) for name in weather.columns.tolist()]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"weather has more than one column named {repeated!r}")
    given = dict(zip(names, (column for _, column in weather.items()), strict=True))
    if columns is None:
        columns = [x for x in names if x not in OUTPUTS and (x in KNOWN or _is_numeric(given[x]))]
    if missing := [name for name in columns if name not in given]:
        raise ValueError(f"weather lacks {', '.join(missing)}, which the model was fitted on")
    values = np.array([floats(given[name], "weather") for name in columns])
    return _table(values.reshape(len(columns), len(weather)), weather.index, columns)


def require_nearby(site: Site, weather: pd.DataFrame, stamps: pd.DatetimeIndex) -> None:
    """Raise if the weather says where it is from, as `read` has it do, and that is far away."""
    if (location := weather.attrs.get("location")) is None:
        return
    (ours, here), (theirs, there) = np.radians([(site.latitude, site.longitude), location])
    cosine = np.sin(ours) * np.sin(theirs) + np.cos(ours) * np.cos(theirs) * np.cos(here - there)
    if (distance := EARTH_RADIUS * np.arccos(min(cosine, 1))) > FARTHEST:
        message = (
            f"The weather is for latitude {location[0]:g} and longitude {location[1]:g}, "
            f"{distance:,.0f} km from the site at {site.latitude:g}, {site.longitude:g}: check the "
            "site's coordinates and their signs, or get the weather of that place."
        )
        raise DataError(describe("location", message, stamps.dropna().sort_values()))


def _is_numeric(column: pd.Series) -> bool:
    return column.infer_objects().dtype.kind in "biuf"


def _table(values: np.ndarray, index: pd.Index, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(values.T, index, pd.Index(names, object), copy=False)


def power_table(power: pd.Series | pd.DataFrame) -> pd.DataFrame:
    """One column of floats, named "energy" if it holds kWh a row and otherwise "power"."""
    if isinstance(power, pd.DataFrame):
        named = [name for name in OUTPUTS if name in power]
        if not named and power.shape[1] != 1:
            raise ValueError("power must be a Series, or a table with a 'power' or 'energy' column")
        power = power[named[0]] if named else power.iloc[:, 0]
    if not isinstance(power, pd.Series):
        raise ValueError(f"power must be a pandas Series, not {type(power).__name__}")
    name = "energy" if power.name == "energy" else "power"
    return _table(floats(power, "power")[None], power.index, [name])


def zoned(site: Site, index: pd.Index, what: str) -> pd.DatetimeIndex:
    """The stamps of the table `what`, with a zone."""
    if not len(index):
        raise ValueError(f"{what} has no rows")
    if index.inferred_type == "datetime" and all(stamp.tzinfo for stamp in index.dropna()):
        index = pd.to_datetime(index, utc=True).tz_convert(site.tz)  # mixed offsets
    if not isinstance(index, pd.DatetimeIndex):
        raise ValueError(f"{what} must be indexed by time stamps (a pandas DatetimeIndex)")
    if index.tz is None and not site.tz_given:
        raise ValueError(
            f"the stamps of {what} have no time zone: give the site its tz, "
            "or call tz_localize on the table"
        )
    index = index if index.tz is not None else localize(index, site.tz)
    if index.isna().all():
        raise ValueError(f"{what} has no valid time stamps")
    return index.as_unit("us")


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    """Sorted, with the rows of a repeated stamp averaged."""
    if table.index.is_monotonic_increasing and table.index.is_unique:
        return table
    # pandas 2.3 cannot group a reversed view of an index.
    return table.sort_index(kind="stable").groupby(level=0).mean()


def conflicts(site: Site, table: pd.DataFrame) -> list[Finding]:
    """Of weather whose stamps repeat with other values, as unmarked runs do."""
    if table.index.is_unique:
        return []
    stamps = table.index[~table.reset_index(allow_duplicates=True).duplicated().to_numpy()]
    message = (
        "Weather repeats its stamp with other values on {count} ({dates}), and their mean is used. "
        "If these are runs, give their issue times in a column 'issued'."
    )
    local = stamps[stamps.duplicated()].dropna().sort_values().tz_convert(site.tz)
    return report("repeats", message, local)


def tidy(site: Site, table: pd.DataFrame, what: str, found: list[Finding]) -> pd.DataFrame:
    """The table in order, without the few rows that lie years from all the others."""
    if (ordered := in_order(table)) is not table:
        local = table.index[table.index.duplicated()].dropna().sort_values().tz_convert(site.tz)
        found += report("repeats", f"In {what}, the stamp repeats on {{count}} ({{dates}}).", local)
    table = ordered
    group = np.append(0, np.cumsum(np.diff(ticks(table.index)) > LONGEST_HOLE // TICK))
    sizes = np.bincount(group)
    stray = (sizes <= max(STRAY_SHARE * len(table), 1))[group] & (group != sizes.argmax())
    message = f"Stray stamps in {what}, years from the rest, are left out: {{count}} ({{dates}})."
    found += report("stray", message, table.index[stray].tz_convert(site.tz))
    return table[~stray] if stray.any() else table


def step_of(index: pd.DatetimeIndex, what: str) -> pd.Timedelta:
    if len(index) < 2:
        raise ValueError(f"{what} has a single time stamp, which does not show its step")
    step = usual_step(index)
    if step > DAY:
        raise ValueError(
            f"the rows of {what} are {counted(step / DAY, 'day')} apart; the limit is a day"
        )
    return step


def readings_of(table: pd.DataFrame, label: str, spans: Spans) -> dict[str, Readings]:
    """Each column of a table on its rows' `spans`, or on its own: joined tables differ in step."""
    return {name: _column(x, table.index, spans, label) for name, x in columns_of(table).items()}


def _column(values: np.ndarray, index: pd.DatetimeIndex, spans: Spans, label: str) -> Readings:
    present = ~np.isnan(values)
    if present.all():
        return Readings(spans, values)
    if present.sum() > 2 and (present[1:] & present[:-1]).sum() < 0.6 * present.sum():
        stamps = index[present]
        step = usual_step(stamps)
        steady = (length_of(stamps[:-1], stamps[1:]) == step // TICK).mean() > 0.9
        if steady and step <= DAY:
            return Readings(Spans(*intervals(stamps, label, step)), values[present])
    return Readings(spans[present], values[present])


def floats(column: pd.Series, what: str) -> np.ndarray:
    try:
        return (column.astype("Float64") if column.dtype == "O" else column).to_numpy(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must hold numbers: {error}") from None
