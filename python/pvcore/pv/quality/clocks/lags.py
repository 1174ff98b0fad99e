"""What the sun cannot show, but clouds can: a lag of whole days, or of one short step."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from pvcore.pv.quality.clocks.offsets import lateness
from pvcore.pv.quality.findings import DataError, Finding, describe, report
from pvcore.pv.resampling.grids import ratio
from pvcore.pv.solar.sky import light_columns
from pvcore.pv.stamps import DAY, HOUR

# The least `agreement` that shows a lag. Of short steps, only measured weather agrees so well.
DAYS_AGREE, STEPS_AGREE = 0.15, 0.45
DAYS_MATCH = 0.75  # a correlation of days that chance did not reach in windows of 16 public plants
# A correlation of `_anomalies`, and its gain times the root of the days. As they stand, 1,457
# windows of 30 to 90 days of public plants gained 1.44 at most.
ANOMALIES_MATCH, ANOMALIES_GAIN = 0.3, 1.5
MOST_DAYS = 7  # of lag that are looked for


def brightness(names: Collection[str]) -> tuple[str, int] | None:
    """The column that tells bright days from dull ones, and -1 if it does so by being low."""
    if light := light_columns(names):
        return light[0], 1
    return next(((name, -1) for name in names if "cloud" in name.lower()), None)


def agreement(power: np.ndarray, light: np.ndarray, lag: int) -> float:
    """The correlation of the quick changes of light with those of power `lag` rows later."""
    shared = max(len(power) - abs(lag), 0)
    ours, theirs = (
        np.diff(power[max(lag, 0) :][:shared], 2),
        np.diff(light[max(-lag, 0) :][:shared], 2),
    )
    both = np.isfinite(ours + theirs)
    ours, theirs = ours[both], theirs[both]
    scale = np.sqrt((ours**2).sum() * (theirs**2).sum())
    return float((ours * theirs).sum() / scale) if scale > 0 and both.sum() >= 12 else np.nan


def lag_of(
    power: pd.Series, sky: np.ndarray, step: pd.Timedelta, rest: float, found: list[Finding]
) -> float:
    """The hours by which power runs behind the light. By `rest`, it runs behind the sun."""
    values, lag = power.to_numpy(), 0
    if pd.Timedelta(0) == DAY % step:
        rows = DAY // step
        daily = _means(values, rows), _means(sky, rows)
        lag = rows * _day_lag(*daily)
        if not lag and (days := _clear_lag(*daily, STEPS_AGREE, MOST_DAYS)):
            message = f"Power runs {lateness(24 * days)} the weather: check the dates of both."
            raise DataError(describe("clock", message, power.index))
        if not lag and step <= HOUR and _is_a_day_late(values, sky, rows):
            lag = rows
        if not lag and len(daily[0]) >= 30 and agreement(*daily, 0) < DAYS_AGREE:
            message = (
                "Output does not follow the weather's bright and dull days, so forecasts will be "
                "little better than the season's mean: check the weather's place and year."
            )
            found += report("unrelated", message, power.index)
    if not lag and HOUR / 6 <= step <= HOUR:
        lag = _clear_lag(values, sky, STEPS_AGREE, 1)
        lag *= abs(rest - lag * (step / HOUR)) < abs(rest)  # or else it is the weather that is off
    if not lag:
        return 0.0
    message = f"Power runs {lateness(lag * (step / HOUR))} the weather ({{dates}}); put right."
    found += report("clock", message, power.dropna().index)
    return lag * (step / HOUR)


def _means(values: np.ndarray, rows: int) -> np.ndarray:
    """Of the known values in each so many rows."""
    firsts, known = np.arange(0, len(values), rows), ~np.isnan(values)
    return ratio(
        np.add.reduceat(np.where(known, values, 0), firsts), np.add.reduceat(known, firsts)
    )


def _day_lag(power: np.ndarray, light: np.ndarray) -> int:
    """A day late, as end labels make it, is common. A day early is rare, and needs more proof."""
    if len(power) < 20:
        return 0
    early, none, late = (
        _correlation(pd.Series(power).shift(-x).to_numpy(), light) for x in (-1, 0, 1)
    )
    lag = _clear_lag(power, light, DAYS_AGREE, 1)
    if lag < 0:
        return -int(early > max(DAYS_MATCH, none) or len(power) > 90)
    evident = late > max(DAYS_MATCH, none + 0.25) and agreement(power, light, 1) > STEPS_AGREE
    return int(lag or evident)


def _is_a_day_late(power: np.ndarray, light: np.ndarray, rows: int) -> bool:
    """By each of a day's `rows`, which say more than its mean where days are few or have gaps."""
    if (days := np.isfinite(_means(power + light, rows)).sum()) < 20:
        return False
    ours, theirs = _anomalies(power, rows), _anomalies(light, rows)
    theirs.loc[:, ~ours.abs().sum().astype(bool)] = np.nan  # the night
    early, none, late, later = (
        _correlation(ours.shift(-x).to_numpy().ravel(), theirs.to_numpy().ravel())
        for x in (-1, 0, 1, 2)
    )
    return late > max(ANOMALIES_MATCH, early, later, none + ANOMALIES_GAIN / days**0.5)


def _anomalies(values: np.ndarray, rows: int) -> pd.DataFrame:
    """Days × rows: the values, less their mean at that time of day in the week around."""
    whole_days = np.pad(values, (0, -len(values) % rows), constant_values=np.nan)
    table = pd.DataFrame(whole_days.reshape(-1, rows))
    return table - table.rolling(7, min_periods=3, center=True).mean()


def _correlation(ours: np.ndarray, theirs: np.ndarray) -> float:
    both = np.isfinite(ours + theirs)
    varied = both.sum() >= 15 and np.ptp(ours[both]) and np.ptp(theirs[both])
    return float(np.corrcoef(ours[both], theirs[both])[0, 1]) if varied else 0.0


def _clear_lag(power: np.ndarray, light: np.ndarray, least: float, most: int) -> int:
    """The lag of up to `most` rows at which the two agree far better than as they stand."""
    if len(power) < 20 * most**0.5:
        return 0
    scores = np.nan_to_num([agreement(power, light, lag) for lag in range(-most, most + 1)])
    chance = 4 / np.sqrt(np.count_nonzero(np.abs(power * light) > 0) + 1)
    clear = scores.max() > max(min(chance, 0.8), least) and scores[most] < scores.max() / 3
    return int(scores.argmax()) - most if clear else 0
