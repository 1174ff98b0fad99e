"""Did the plant produce what its weather should give?"""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from pvcore.pv.evaluation.scoring import measured_energy
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.model.model import PlantModel
from pvcore.pv.quality.findings import runs
from pvcore.pv.quality.history import History, Timing, prepare_history
from pvcore.pv.resampling.periods import Periods, periods_of
from pvcore.pv.solar.sky import sky_over

TRIFLE = 0.02  # of a usual day's energy; a smaller loss is never flagged
FROST = 1.0  # °C in the air; modules under a clear sky are colder
OVERCAST = 2 / 3  # of a clear day's energy
WRONG_UNIT = 30  # times the expected energy


def audit(
    model: PlantModel, weather: pd.DataFrame, power: pd.Series | pd.DataFrame, level: float = 0.05
) -> pd.DataFrame:
    """Set each local day's energy against what a fitted model expects of that day's weather.

    Returns a row a day: `expected` (the median) and `actual`, in kWh; the `probability` of so low
    a value from a healthy plant; `flagged`, where that is under `level`; the kWh `lost` on flagged
    days; and the `lower` and `upper` bounds of the 90 % interval. A day with a gap in its
    measurements has NaN for what they would show, and is never flagged. A day that may have
    snow counts as low only if its second half is low too.
    """
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, not {level!r}")
    if not hasattr(model, "timing_"):
        raise ValueError("the model is not fitted: call fit on a healthy period first")
    history = prepare_history(model.site, weather, power, model.label)
    rows, measured = history.has_weather, history.measured.to_numpy()
    if np.isnan(measured[rows]).all():
        raise ValueError("no row has both weather and power")
    on_time = copy.copy(model)  # the history's stamps are put right already
    on_time.timing_ = Timing(model.timing_.step, "start")
    forecast = on_time.predict(history.weather[rows])
    periods, mean = periods_of(forecast.timeline, "D"), np.nan_to_num(forecast.mean().to_numpy())
    energy, actual, probability = _judge(forecast, periods, measured[rows], mean)
    lower, expected, upper = energy.quantile([0.05, 0.5, 0.95]).to_numpy().T
    days = np.flatnonzero(np.isfinite(expected))
    if not len(days):
        raise ValueError("no whole day has both weather and power")
    if np.nansum(actual) > WRONG_UNIT * np.nansum(upper) > 0:
        raise ValueError("power is far above anything that the model expects: it must be in kW")
    if (late := _after_the_thaw(model, history, periods, mean)).any():
        halves = replace(periods, hours=(periods.hours * late).tocsr())
        second_half = _judge(forecast, halves, measured[rows], mean)[2]
        probability = np.maximum(probability, np.nan_to_num(second_half))
    flagged = (probability < level) & (expected - actual > TRIFLE * expected[days].mean())
    columns = {
        "expected": expected,
        "actual": actual,
        "probability": probability,
        "flagged": flagged,
        "lost": (expected - actual) * flagged + 0.0,
        "lower": lower,
        "upper": upper,
    }
    return pd.DataFrame(columns, energy.index.rename("day"))[days[0] : days[-1] + 1]


def _judge(
    forecast: Forecast, periods: Periods, measured: np.ndarray, mean: np.ndarray
) -> tuple[Forecast, np.ndarray, np.ndarray]:
    """Each period's forecast of energy, its measured kWh, and the probability of so little."""
    energy, actual = forecast.energy_in(periods), measured_energy(periods, measured, mean)
    probability = energy.prob_between(-1.0, np.nan_to_num(actual)).to_numpy()
    return energy, actual, np.where(np.isnan(actual), np.nan, probability)


def _after_the_thaw(
    model: PlantModel, history: History, days: Periods, mean: np.ndarray
) -> np.ndarray:
    """Which rows with weather lie in the second half of a day that may have snow.

    Snow covers a healthy plant's morning and then slides off, which a fault does not.
    """
    if "temp_air" not in history.weather:
        return np.zeros(len(mean), bool)
    rows, hours, day = history.has_weather, days.hours, days.hours.tocoo().row
    frost = hours @ (history.weather["temp_air"].to_numpy()[rows] < FROST) > 0
    clear = model.plant_.clear_physics.power(sky_over({}, history.sun))[rows]
    daily = hours @ mean
    snowfall = frost & (daily < OVERCAST * (hours @ clear))
    snow = frost & (snowfall | np.append(True, snowfall[:-1])) & (daily > 0)
    energy = hours.data * mean
    return (np.cumsum(energy) - energy / 2 > (np.cumsum(daily) - daily / 2)[day]) & snow[day]


def losses(days: pd.DataFrame) -> pd.DataFrame:
    """A row for each run of flagged days in an audit: its first and last day, and its kWh."""
    firsts, stops = runs(days["flagged"].to_numpy(bool))
    run = np.repeat(np.arange(len(firsts)), stops - firsts)
    totals = days.loc[days["flagged"], ["expected", "actual", "lost"]].groupby(run).sum()
    spans = {"first": days.index[firsts], "last": days.index[stops - 1], "days": stops - firsts}
    return pd.DataFrame(spans).join(totals)
