"""Did the plant produce what its weather should give, and if not, why?"""

import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d
from scipy.special import stdtr

from pvcore.pv.evaluation.books import SMALLEST_LOSS, Z90, Loss, ledger
from pvcore.pv.evaluation.drops import SOILING, TAILS, Yields, find_drops
from pvcore.pv.evaluation.scoring import LEVELS, measured_energy
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.model.kinds import stated_kind
from pvcore.pv.model.model import PlantModel
from pvcore.pv.quality.caps import find_caps
from pvcore.pv.quality.faults import DEAD
from pvcore.pv.quality.findings import runs, within
from pvcore.pv.quality.history import History, power_on, prepare_history
from pvcore.pv.quality.values import peak_of
from pvcore.pv.resampling.grids import ratio
from pvcore.pv.resampling.periods import Periods, periods_of
from pvcore.pv.solar.sky import sky_over
from pvcore.pv.solar.snow import snow_may_lie
from pvcore.pv.stamps import HOUR

WRONG_UNIT = 30  # times the expected energy
AWAKE = 0.02  # of the plant's top; where less is expected, an inverter may sleep
MOSTLY = 0.8  # of a dead spell's energy: if snow could lie for that long, it was snow
COUNTER_GAP = 0.03  # by which a counter must exceed flat power to overrule it
OVERCAST = 2 / 3  # of a clear day's energy
SNOW_DAYS = 3  # from a snowfall, on which it may cover a part of the plant
SECOND_OPINION = 2  # times its own probability, so that it adds few false alarms
UNFED = 1.2  # times the most that the weather allows
RETOLD = (
    "outage",
    "snow",
    "negative",
)  # findings that the books tell better, or that do not matter
SEASON = 91  # days
LEAST_BIAS = 0.025  # of a model's level in a year that it has not seen


def audit_plant(
    model: PlantModel, weather: pd.DataFrame, power: pd.Series | pd.DataFrame, level: float
) -> pd.DataFrame:
    """The table of days that `pv.audit` describes, for one plant."""
    if not hasattr(model, "timing_"):
        raise ValueError("the model is not fitted: call fit on a healthy period first")
    rows = _Rows.of(model, weather, power)
    energy = _daily_energy(model, weather, rows)
    lower, expected, upper = energy.quantile([0.05, 0.5, 0.95]).to_numpy().T
    actual = measured_energy(rows.days, rows.measured, rows.mean)
    known = np.flatnonzero(np.isfinite(expected))
    if not len(known):
        raise ValueError("no whole day has both weather and power")
    if np.nansum(actual) > WRONG_UNIT * np.nansum(upper) > 0:
        raise ValueError("power is far above anything that the model expects: it must be in kW")
    smallest, deviation = SMALLEST_LOSS * expected[known].mean(), (upper - lower) / (2 * Z90)

    def chance(kwh: np.ndarray) -> np.ndarray:
        below = energy.prob_between(-1.0, np.nan_to_num(kwh)).to_numpy()
        return np.where(np.isnan(kwh), np.nan, below)

    # First what single rows show; then what is left is set against the days around it.
    dead = (rows.share_of(x) for x in rows.dead(smallest))
    off, covered = (expected * x * ((expected * x > smallest) | (x > 0.5)) for x in dead)
    held = rows.held_back()
    snowy = rows.snowy(covered > 0)
    telling = (off + covered + held < 0.1 * expected) & (expected > 5 * smallest)
    telling &= ~(snowy & (actual < 0.7 * expected))
    shares = np.where(telling, ratio(actual + off + covered + held, expected), np.nan)
    widths = ratio(deviation, expected) * (1 + snowy / 2)
    proven = _proven_bias(shares)
    yields = find_drops(
        shares, widths, np.fmax(_bias(energy), proven), SOILING * proven / LEAST_BIAS
    )
    held = (held + (yields.healthy - 1) * (held + rows.capped_energy) * (held > 0)).clip(0)
    rest = (expected - off - covered - held).clip(0)
    dropped = yields.drop * rest
    shortfall = rest - dropped - actual

    def probability(kwh: np.ndarray) -> np.ndarray:
        """By the model's own spread; or by the days around, if they show it to be far too wide."""
        score = ratio(ratio(kwh, expected) - yields.healthy, np.hypot(yields.scatter, LEAST_BIAS))
        # The model's spread already allows for a level that is a little off.
        usual = np.maximum(yields.healthy, np.minimum(yields.healthy + LEAST_BIAS, 1))
        return np.fmin(chance(kwh / usual), SECOND_OPINION * stdtr(TAILS, score))

    explained = actual + off + covered + held + dropped
    unexplained = np.where((probability(explained) < level) & (shortfall > smallest), shortfall, 0)

    losses = {
        "outage": _measured(off, expected, yields),
        "cap": _measured(held, held + rows.capped_energy, yields),
        "snow": _measured(covered + unexplained * snowy, expected, yields),
        "drop": Loss(dropped, 0.0, yields.error * rest * (dropped > 0)),
        "dip": _measured(unexplained * ~snowy, expected, yields),
    }
    days = ledger(energy.index, expected, actual, losses)
    days.insert(2, "probability", probability(actual))
    days.insert(5, "lower", lower)
    days.insert(6, "upper", upper)
    days.attrs["site"] = model.site.latitude, model.site.longitude
    days.attrs["notes"] = rows.notes
    return days.iloc[known[0] : known[-1] + 1]


def _daily_energy(model: PlantModel, weather: pd.DataFrame, rows: "_Rows") -> Forecast:
    """From the weather's own rows, where power has longer ones: means over those hide the peaks."""
    step = np.median(rows.forecast.timeline.distinct[0].hours)
    if step > 1.5 * (model.timing_.step / HOUR):
        fine = model.predict(weather, kind=stated_kind(weather, None) or model.kind_)
        if step > 1.5 * np.median(fine.timeline.distinct[0].hours):
            days = periods_of(fine.timeline, "D")
            at = days.timeline.index.get_indexer(rows.days.timeline.index)
            whole = days.whole[at] & (at >= 0)
            return fine.energy_in(Periods(rows.days.timeline, days.hours[at], whole))
    return rows.forecast.energy_in(rows.days)


def _measured(lost: np.ndarray, expected: np.ndarray, yields: Yields) -> Loss:
    """A loss that is as uncertain as the `expected` kWh that it was measured from."""
    basis = np.where(lost > 0, np.fmin(expected, 4 * lost), 0)
    return Loss(lost, np.nan_to_num(yields.scatter) * basis, LEAST_BIAS * basis)


def _bias(energy: Forecast) -> np.ndarray:
    """How far the model itself holds that it may be off for a season, as in one never seen."""
    draws = np.nan_to_num(energy.sample(200).to_numpy())
    totals = uniform_filter1d(draws, SEASON, axis=0, mode="constant")
    return ratio(totals.std(axis=1), totals.mean(axis=1))


def _proven_bias(shares: np.ndarray) -> float:
    """A plant does not gain: its usual excess is the model's error, which wanders in proportion."""
    known = shares[np.isfinite(shares)]
    return max(float(np.median(known)) - 1, LEAST_BIAS) if len(known) else LEAST_BIAS


@dataclass(frozen=True)
class _Rows:
    """The rows that have weather: what was expected of them, and what was measured, in kW."""

    forecast: Forecast
    days: Periods
    mean: np.ndarray
    measured: np.ndarray
    capped: np.ndarray
    frost: np.ndarray  # whether it is cold enough for snow to lie
    thawed: np.ndarray  # no output, for longer than snow would have lain in such warmth
    clear: np.ndarray  # under a clear sky
    notes: list[str]  # on what was moved or left out

    @classmethod
    def of(
        cls, model: PlantModel, weather: pd.DataFrame, power: pd.Series | pd.DataFrame
    ) -> "_Rows":
        history = prepare_history(model.site, weather, power, model.label, keep_leaks=True)
        rows, measured = history.has_weather, history.measured.to_numpy()
        if np.isnan(measured[rows]).all():
            raise ValueError("no row has both weather and power")
        on_time = copy.copy(model)  # the history's stamps are put right already
        on_time.timing_ = replace(model.timing_, label="start", weather_shifts=())
        kind = stated_kind(weather, None) or model.kind_
        forecast = on_time.predict(history.weather[rows], kind=kind)
        mean = np.zeros(len(rows))
        mean[rows] = np.nan_to_num(forecast.mean().to_numpy())
        top = max(peak_of(mean), peak_of(measured))
        capped = find_caps(measured, mean, top, history.step)[rows]
        measured = measured[rows]
        if capped.any():
            measured, capped = _unless_stuck(forecast, measured, capped, power, model.label)
        days = periods_of(forecast.timeline, "D")
        thawed = np.isnan(history.power.to_numpy())[rows]
        clear = model.plant_.clear_physics.power(sky_over({}, history.sun))[rows]
        frost = _frost(history)[rows]
        notes = [x.message for x in history.findings if x.kind not in RETOLD]
        return cls(forecast, days, mean[rows], measured, capped, frost, thawed, clear, notes)

    def share_of(self, rows: np.ndarray) -> np.ndarray:
        """Of each day's expected energy, among the rows that were measured."""
        mean = np.where(np.isnan(self.measured), 0, self.mean)
        return np.nan_to_num(ratio(self.days.hours @ (mean * rows), self.days.hours @ mean))

    def dead(self, smallest: float) -> tuple[np.ndarray, np.ndarray]:
        """The rows of outages, and those under snow: no output, where some was all but sure."""
        top, count = self.mean.max(), len(self.mean)
        none = self.measured <= DEAD * top
        awake = np.flatnonzero((self.mean > AWAKE * top) & ~np.isnan(self.measured))
        firsts, stops = runs(none[awake])
        firsts, stops = awake[firsts], awake[stops - 1] + 1
        hours = self.days.hours.sum(axis=0)

        def totals(kw: np.ndarray) -> np.ndarray:
            running = np.append(0, np.cumsum(np.where(none, kw * hours, 0)))
            return running[stops] - running[firsts]

        sure = totals(np.nan_to_num(self.forecast.quantile(0.1).to_numpy())) > smallest
        snow = totals(self.mean * (self.frost & ~self.thawed)) > MOSTLY * totals(self.mean)
        # The dim rows at either end of a spell belong to it.
        edges = np.concatenate([[-1], awake, [count]])
        firsts = edges[np.searchsorted(edges, firsts) - 1] + 1
        stops = edges[np.searchsorted(edges, stops)]
        off, covered = (within(firsts[x], stops[x], count) for x in (sure & ~snow, sure & snow))
        return off & none, covered & none & ~off

    def snowy(self, covered: np.ndarray) -> np.ndarray:
        """The cold days soon after one that was overcast, or `covered` by snow."""
        hours = self.days.hours
        cold = hours @ self.frost > 0
        snowfall = cold & (covered | (hours @ self.mean < OVERCAST * (hours @ self.clear)))
        return cold & (np.convolve(snowfall, np.ones(SNOW_DAYS))[: len(cold)] > 0)

    @cached_property
    def capped_energy(self) -> np.ndarray:
        """Each day's kWh that were given under a cap."""
        return self.days.hours @ np.where(self.capped, self.measured, 0)

    def held_back(self) -> np.ndarray:
        """Each day's kWh over its caps, given that the plant reached them."""
        excess = np.zeros(len(self.mean))
        if self.capped.any():
            quantiles = self.forecast.quantile(LEVELS).to_numpy()[self.capped]
            over = quantiles - self.measured[self.capped, None]
            excess[self.capped] = over.clip(0).sum(axis=1) / (over > 0).sum(axis=1).clip(1)
        return self.days.hours @ np.nan_to_num(excess)


def _unless_stuck(
    forecast: Forecast,
    measured: np.ndarray,
    capped: np.ndarray,
    power: pd.Series | pd.DataFrame,
    label: str,
) -> tuple[np.ndarray, np.ndarray]:
    """`measured` and `capped`, without the flat output that a counter or the weather belies."""
    timeline = forecast.timeline
    if isinstance(power, pd.DataFrame) and {"power", "energy"} <= set(power):
        counted = power_on(timeline.site, power["energy"], label, timeline.distinct[0]).to_numpy()
        if np.nansum((counted - measured)[capped]) > COUNTER_GAP * measured[capped].sum():
            return np.where(capped, counted, measured), np.zeros_like(capped)
    firsts, stops = runs(capped)
    unfed = np.append(0, np.cumsum(measured > UNFED * forecast.quantile(0.99).to_numpy()))
    belied = unfed[stops] - unfed[firsts] > (stops - firsts) / 3
    stuck = within(firsts[belied], stops[belied], len(capped))
    return np.where(stuck, np.nan, measured), capped & ~stuck


def _frost(history: History) -> np.ndarray:
    if "temp_air" not in history.weather:
        return np.zeros(len(history.weather), bool)
    return snow_may_lie(history.weather["temp_air"].to_numpy(), history.step)
