"""Weather in which a time repeats: once for each run that forecast it, or each ensemble member."""

import numpy as np
import pandas as pd

from pvcore.pv.quality.intake import zoned
from pvcore.pv.site import Site
from pvcore.pv.solar.sky import light_columns
from pvcore.pv.stamps import ticks

ISSUED, MEMBER = "issued", "member"
SPREAD = "ghi_spread"  # the standard deviation of ghi among weather models or members


def issue_times(site: Site, weather: pd.DataFrame) -> pd.DatetimeIndex | None:
    """When each row was issued; None if the weather does not say."""
    column = weather.get(ISSUED) if isinstance(weather, pd.DataFrame) else None
    if column is None or column.ndim > 1 or column.dtype.kind in "biuf" or not len(column):
        return None
    stamps = pd.Index(column)
    if not isinstance(stamps, pd.DatetimeIndex):
        codes, texts = pd.factorize(column, use_na_sentinel=False)
        try:
            stamps = pd.Index([pd.Timestamp(text) for text in texts])[codes]
        except (TypeError, ValueError) as error:
            raise ValueError(f"the weather's column 'issued' must hold times: {error}") from None
    if stamps.hasnans:
        raise ValueError(f"'issued' is blank on {stamps.isna().sum():,} of the weather's rows")
    return zoned(site, stamps, "the column 'issued'")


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
    if issued is None or weather.index.is_unique:
        return weather
    times = ticks(zoned(site, weather.index, "weather"))
    blank = weather[light_columns(weather.columns) or weather.columns].isna().any(axis=1).to_numpy()
    order = np.lexsort((-ticks(issued), blank, times))
    _, firsts = np.unique(times[order], return_index=True)
    oldest = (np.add.reduceat(~blank[order], firsts, dtype=int) - 1).clip(0)
    return weather.iloc[order[firsts + np.minimum(age, oldest)]]
