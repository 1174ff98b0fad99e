"""Did the plant produce what its weather should give?"""

import copy

import numpy as np
import pandas as pd

from pvcore.pv.findings import runs
from pvcore.pv.forecast import Forecast
from pvcore.pv.history import History, Timing, prepare_history
from pvcore.pv.levels import LEVELS
from pvcore.pv.model import PlantModel
from pvcore.pv.scoring import measured_energy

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
    if history.measured[history.has_weather].isna().all():
        raise ValueError("no row has both weather and power")
    on_time = copy.copy(model)  # the history's stamps are put right already
    on_time.timing_ = Timing(model.timing_.step, "start")
    forecast = on_time.predict(history.weather[history.has_weather])
    energy = forecast.energy("D")
    lower, expected, upper = energy.quantile([0.05, 0.5, 0.95]).to_numpy().T
    actual = pd.Series(measured_energy(forecast, history.measured), energy.index)
    days = np.flatnonzero(np.isfinite(expected))
    if not len(days):
        raise ValueError("no whole day has both weather and power")
    if actual.sum() > WRONG_UNIT * np.nansum(upper) > 0:
        raise ValueError("power is far above anything that the model expects: it must be in kW")
    probability = energy.prob_between(-1.0, actual)
    if "temp_air" in history.weather:
        probability = probability.clip(lower=_after_the_thaw(model, forecast, history))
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
    return pd.DataFrame(columns).iloc[days[0] : days[-1] + 1].rename_axis("day")


def _after_the_thaw(model: PlantModel, forecast: Forecast, history: History) -> np.ndarray:
    """The probability of the second half alone of each day that may have snow; 0 for others.

    Snow covers a healthy plant's morning and then slides off, which a fault does not.
    """
    expected = forecast.mean().fillna(0)
    dates = expected.index.tz_localize(None).normalize()
    days = expected.groupby(dates)
    weather = history.weather.loc[expected.index]
    clear = model.plant_.clear_physics.predict(model.site, weather[[]], history.step)
    frost = weather["temp_air"].groupby(dates).min() < FROST
    snowfall = frost & (days.sum() < OVERCAST * pd.Series(clear).groupby(dates).sum())
    snow = frost & (snowfall | snowfall.shift(1, fill_value=True))
    late = (days.cumsum() - expected / 2 > days.transform("sum") / 2) & snow[dates].to_numpy()
    quantiles = forecast.quantile(LEVELS).mul(late, axis=0).to_numpy()
    top = np.full(len(late), np.inf)
    half = Forecast(forecast.timeline, LEVELS, quantiles, top, model.persistence_, model.seed_)
    energy = half.energy("D")
    actual = measured_energy(half, history.measured[late.index] * late)
    probability = energy.prob_between(-1.0, pd.Series(actual, energy.index))
    return probability.where(energy.mean() > 0).fillna(0).to_numpy()


def losses(days: pd.DataFrame) -> pd.DataFrame:
    """A row for each run of flagged days in an audit: its first and last day, and its kWh."""
    firsts, stops = runs(days["flagged"].to_numpy(bool))
    run = np.repeat(np.arange(len(firsts)), stops - firsts)
    totals = days.loc[days["flagged"], ["expected", "actual", "lost"]].groupby(run).sum()
    spans = {"first": days.index[firsts], "last": days.index[stops - 1], "days": stops - firsts}
    return pd.DataFrame(spans).join(totals)
