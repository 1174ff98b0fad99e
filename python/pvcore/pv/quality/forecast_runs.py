"""Weather in which a time repeats: once for each run that forecast it, or each ensemble member."""

import re

import numpy as np
import pandas as pd

from pvcore.pv.quality.codes import is_code
from pvcore.pv.quality.intake import floats, zoned
from pvcore.pv.site import Site
from pvcore.pv.solar.sky import light_columns
from pvcore.pv.stamps import ticks

ISSUED, MEMBER = "issued", "member"
SPREAD = "ghi_spread"  # the standard deviation of ghi among weather models or members
ISSUE_WORDS = re.compile(
    r"(forecast )?(issued?|init|initiali[sz]ation|reference)( at| time| date)?( utc)?"
)


def issue_times(site: Site, weather: pd.DataFrame) -> pd.DatetimeIndex | None:
    """When each row was issued; None if the weather does not say."""
    column = weather.get(ISSUED) if isinstance(weather, pd.DataFrame) else None
    if column is None or column.ndim > 1 or not len(column):
        return None
    stamps = pd.Index(column)
    if not isinstance(stamps, pd.DatetimeIndex):
        try:
            stamps = _as_times(column.infer_objects())
        except (TypeError, ValueError) as error:
            raise ValueError(f"the weather's column 'issued' must hold times: {error}") from None
    if stamps.hasnans:
        raise ValueError(f"'issued' is blank on {stamps.isna().sum():,} of the weather's rows")
    return zoned(site, stamps, "the column 'issued'")


def _as_times(column: pd.Series) -> pd.Index:
    """Numbers and text are read as in a file. pandas would guess the order of day and month."""
    import pyarrow as pa

    from pvcore.files.tables import dates

    if column.dtype.kind in "biuf":
        return dates.times_from_numbers(column.to_numpy(float, na_value=np.nan))
    codes, values = pd.factorize(column, use_na_sentinel=False)
    if pd.api.types.infer_dtype(np.asarray(values)) != "string":
        return pd.Index([pd.Timestamp(value) for value in values])[codes]
    try:
        return dates.parse_times(pa.array(list(values), pa.string(), from_pandas=True), None)[codes]
    except dates.AmbiguousDatesError:
        raise ValueError(
            f"dates such as {values[0]!r} may be read in several orders; convert them with "
            "pd.to_datetime"
        ) from None


def _require_no_runs(weather: pd.DataFrame) -> None:
    """Runs under another heading would be averaged, the stale with the fresh."""
    for name in weather.columns:
        if ISSUE_WORDS.fullmatch(re.sub(r"[\W_]+", " ", str(name).lower()).strip()):
            raise ValueError(
                f"the weather's times repeat: if {name!r} says when each row was issued, rename "
                "it to 'issued'"
            )


def without_members(weather: pd.DataFrame) -> pd.DataFrame:
    """The mean of each run's members, and the spread of their irradiance."""
    if not isinstance(weather, pd.DataFrame) or MEMBER not in weather or weather.index.is_unique:
        return weather
    keys = [weather.index, *([weather[ISSUED].array] if ISSUED in weather else [])]
    members = weather.drop(columns=[MEMBER, ISSUED], errors="ignore").groupby(keys, dropna=False)
    merged = members.mean(numeric_only=True)
    if "ghi" in merged:
        merged[SPREAD] = members["ghi"].std()
    if ISSUED in weather:
        merged = merged.rename_axis([weather.index.name, ISSUED]).reset_index(ISSUED)
    merged.attrs = weather.attrs
    return merged


def one_run(site: Site, weather: pd.DataFrame, age: int = 0) -> pd.DataFrame:
    """For each time, the latest run that has its light; or the one that is `age` runs older."""
    weather = without_members(weather)
    issued = issue_times(site, weather)
    if issued is None:
        if isinstance(weather, pd.DataFrame) and not weather.index.is_unique:
            _require_no_runs(weather)
        return weather
    if weather[ISSUED].dtype.kind in "iuf":  # as a number, it would pass for an input
        weather = weather.assign(**{ISSUED: issued})
    if weather.index.is_unique:
        return weather
    times = ticks(zoned(site, weather.index, "weather"))
    light = weather[light_columns(weather.columns) or weather.columns]
    coded = [is_code(floats(x, "weather")) for _, x in light.select_dtypes("number").items()]
    blank = np.any([light.isna().any(axis=1), *coded], axis=0)
    order = np.lexsort((-ticks(issued), blank, times))
    _, firsts = np.unique(times[order], return_index=True)
    oldest = (np.add.reduceat(~blank[order], firsts, dtype=int) - 1).clip(0)
    return weather.iloc[order[firsts + np.minimum(age, oldest)]]
