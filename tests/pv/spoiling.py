"""Spoils a known plant with random mixes of faults, and judges the forecast that comes out.

Each case must give the clean forecast, within tolerance, or a ValueError.
"""

import contextlib
import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from unittest import mock

import joblib
import numpy as np
import pandas as pd

from pvcore import pv
from pvcore.pv.model.learning.folds import fit_on_folds
from pvcore.pv.quality.history import prepare_history

HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)
TOLERANCE = 1.1  # times the clean forecast's error
THINNED_TOLERANCE = 1.25  # where a fault has destroyed a good part of the history
SLACK = 0.01  # of the plant's peak, as a few days' error is noisy
LEAST_ANSWERED = 0.8  # of the productive rows that still have weather


@dataclass(frozen=True)
class Case:
    """What is given to `fit` and `predict`."""

    site: pv.Site
    weather: pd.DataFrame
    power: pd.Series
    ahead: pd.DataFrame
    tolerance: float = TOLERANCE


@dataclass
class Window:
    """A stretch of a plant's history, the days after it, and the clean forecast of those."""

    name: str
    site: pv.Site
    weather: pd.DataFrame
    power: pd.Series  # on true time
    cut: pd.Timestamp

    @classmethod
    def of(cls, name, site, weather, power, first, days, ahead=14):
        cut = first + days * DAY
        rows = (weather.index >= first) & (weather.index < cut + ahead * DAY)
        weather, power = weather[rows], power.reindex(weather.index[rows])
        # Where the published clock is itself off, the truth is the power as put right.
        with contextlib.suppress(ValueError):
            history = prepare_history(site, weather, power)
            if any(finding.kind in ("clock", "daylight saving") for finding in history.findings):
                power = history.measured.reindex(weather.index)
        return cls(name, site, weather, power, cut)

    @property
    def case(self):
        past = self.weather.index < self.cut
        return Case(self.site, self.weather[past], self.power[past], self.weather[~past])

    @cached_property
    def model(self):
        return fit(self.case)

    @cached_property
    def clean(self):
        return self.model.predict(self.case.ahead).quantile(0.5)


def fit(case):
    with mock.patch("pvcore.pv.model.model.fit_on_folds", _train_once):
        return pv.PlantModel(case.site, n_jobs=1).fit(case.weather, case.power)


_trained = {}


def _train_once(*arguments, **options):
    """Training is seeded, so rows that were repaired to the last bit need not be learnt again."""
    key = joblib.hash((arguments, options))
    if key not in _trained:
        if len(_trained) > 20:
            _trained.clear()
        _trained[key] = fit_on_folds(*arguments, **options)
    return _trained[key]


# Each fault takes a case, the window's true power and a generator, and gives a spoilt case.


def _hours(rng, most=12):
    return int(rng.choice([1, 1, 2, *range(1, most + 1)]) * rng.choice([-1, 1])) * HOUR


def _weather(case, change, fit=True, predict=True):
    return replace(
        case,
        weather=change(case.weather) if fit else case.weather,
        ahead=change(case.ahead) if predict else case.ahead,
    )


def _shifted_weather(fit, predict, most=12):
    def spoil(case, truth, rng):
        shift = _hours(rng, most)
        return _weather(case, lambda table: table.shift(freq=shift), fit, predict)

    return spoil


def _scaled(column, factors, fit, predict):
    def spoil(case, truth, rng):
        factor, offset = factors[rng.integers(len(factors))]

        def change(table):
            names = [name for name in column if name in table]
            return table.assign(**{name: table[name] * factor + offset for name in names})

        return _weather(case, change, fit, predict)

    return spoil


def _from_a_day(power, rng):
    """Which rows come after a random local midnight in the history's middle or near its end."""
    at = power.index[int(len(power) * rng.uniform(0.3, 0.8))]
    darkest = power.groupby(power.index.hour).mean().rolling(5, 1, center=True).mean().idxmin()
    return power.index >= at.normalize() + int(darkest) * HOUR


def power_zone(case, truth, rng):
    return replace(case, power=case.power.shift(freq=_hours(rng)))


def power_end_labels(case, truth, rng):
    return replace(case, power=case.power.shift(freq=HOUR))


def all_end_labels(case, truth, rng):
    case = _weather(case, lambda table: table.shift(freq=HOUR))
    return power_end_labels(case, truth, rng)


def power_clock_reset(case, truth, rng):
    later, shift = _from_a_day(case.power, rng), _hours(rng, 3)
    moved = pd.concat([case.power[~later], case.power[later].shift(freq=shift)])
    return replace(case, power=moved[~moved.index.duplicated()].sort_index())


def power_day_late(case, truth, rng):
    return replace(case, power=case.power.shift(freq=DAY))


def flipped_longitude(case, truth, rng):
    site = case.site
    if abs(site.longitude) < 15:
        return case  # the very same data come of end labels on both tables, which are put right
    return replace(case, site=pv.Site(site.latitude, -site.longitude, site.tz))


def power_unit_jump(case, truth, rng):
    later = _from_a_day(case.power, rng)
    if min((case.power[rows] > 0).sum() for rows in (later, ~later)) < 40:
        return case  # with output in one unit only, nothing would show a jump
    return replace(case, power=case.power.where(later ^ (rng.random() < 0.5), case.power * 1000))


def power_as_energy(case, truth, rng):
    return replace(case, power=(_finer(case.power, 4) / 4).rename("energy"))


def _finer(table, parts):
    """Each hour in equal parts, which keep its mean."""
    table = table.asfreq("h")
    rows = table.iloc[np.arange(len(table)).repeat(parts)]
    return rows.set_axis(rows.index + np.tile(np.arange(parts), len(table)) * (HOUR / parts))


def sparse_power(case, truth, rng):
    power = _finer(case.power, rng.choice([4, 12]))
    power *= rng.normal(1, 0.03, len(power))
    return replace(case, power=power[rng.random(len(power)) > rng.uniform(0.4, 0.8)])


def two_inverters(case, truth, rng):
    half = _finer(case.power, 4) / 2
    other = (half * 0.9).shift(freq=pd.Timedelta(minutes=rng.choice([0, 2, 5])))
    return replace(case, power=pd.concat([half * 1.1, other]).sort_index())


def finer_weather(case, truth, rng):
    if rng.random() < 0.5:
        return replace(case, weather=_finer(case.weather, 4))
    return replace(case, ahead=_finer(case.ahead, 4))


def shuffled_rows(case, truth, rng):
    def change(table):
        return pd.concat([table, table[:30]]).sample(frac=1, random_state=rng)

    return replace(_weather(case, change, predict=False), power=change(case.power))


def gaps(case, truth, rng):
    def change(table):
        return table[rng.random(len(table)) > rng.uniform(0.05, 0.3)]

    spoilt = replace(case, tolerance=THINNED_TOLERANCE)
    if rng.random() < 0.5:
        return replace(spoilt, power=change(case.power))
    return _weather(spoilt, change, predict=rng.random() < 0.5)


def outage(case, truth, rng):
    start = case.power.index[int(len(case.power) * rng.uniform(0.1, 0.7))]
    off = (case.power.index >= start) & (case.power.index < start + rng.integers(4, 12) * DAY)
    return replace(case, power=case.power.mask(off, 0.0), tolerance=THINNED_TOLERANCE)


def codes_and_spikes(case, truth, rng):
    wrong = rng.choice([-9999, -99999, 50 * case.power.max()])
    return replace(case, power=case.power.mask(rng.random(len(case.power)) < 0.005, wrong))


def leak(case, truth, rng):
    """The column is there at predict too, as in an audit, but the plant has lost half."""
    noise = pd.Series(rng.normal(size=len(truth)), truth.index)
    columns = [
        lambda power: power * 1000 / (230 + 2 * noise),  # AC current
        lambda power: power * 0.08 * np.exp(0.3 * noise),  # revenue at a spot price
        lambda power: power.shift(freq=HOUR),
        lambda power: power.shift(freq=DAY),
        lambda power: power.fillna(0).cumsum(),
        lambda power: power.rolling(3, center=True).mean(),
        lambda power: np.sqrt(power.clip(0)),
    ]
    made = columns[rng.integers(len(columns))]
    return replace(
        case,
        weather=case.weather.assign(reading=made(truth)),
        ahead=case.ahead.assign(reading=made(truth / 2)),
    )


_LIGHT, _LIGHT_UNITS = ["ghi", "dni", "dhi"], [(1e-3, 0), (3.6, 0), (3600, 0), (0.0036, 0)]
_WARMTH_UNITS = [(1, 273.15), (1.8, 32)]
# In the order in which they are applied. Those that docs/checks.md says are put right:
REPAIRED = {
    "leak": leak,
    "outage": outage,
    "codes and spikes": codes_and_spikes,
    "power's zone": power_zone,
    "power's end labels": power_end_labels,
    "end labels on both": all_end_labels,
    "power's clock reset": power_clock_reset,
    "power a day late": power_day_late,
    "weather's zone, fit": _shifted_weather(True, False),
    "weather's zone, both": _shifted_weather(True, True),
    "weather's zone, predict": _shifted_weather(False, True, 9),
    "gaps": gaps,
    "finer weather": finer_weather,
    "power as energy": power_as_energy,
    "sparse power": sparse_power,
    "shuffled rows": shuffled_rows,
}
REFUSED = {
    "flipped longitude": flipped_longitude,
    "power's unit jumps": power_unit_jump,
    "two inverters": two_inverters,
    "light's unit, fit": _scaled(_LIGHT, _LIGHT_UNITS, True, False),
    "light's unit, predict": _scaled(_LIGHT, _LIGHT_UNITS, False, True),
    "temperature's unit, fit": _scaled(["temp_air"], _WARMTH_UNITS, True, False),
    "temperature's unit, predict": _scaled(["temp_air"], _WARMTH_UNITS, False, True),
}
FAULTS = REPAIRED | REFUSED
_LAST = [
    "gaps",
    "finer weather",
    "power as energy",
    "sparse power",
    "two inverters",
    "shuffled rows",
]
_RESHAPING = set(_LAST[:-1])  # each needs whole hourly rows, so a case has one at most


@dataclass
class Outcome:
    seed: int
    window: str
    faults: list[str]
    verdict: str  # "right", "refused" or "wrong"
    ratio: float = np.nan  # of the error to the clean forecast's
    messages: list[str] = field(default_factory=list)


def spoil(window, seed):
    """The names of one to three faults, and the case that has them."""
    rng = np.random.default_rng(seed)
    drawn = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        pool = REFUSED if rng.random() < 0.15 else REPAIRED
        name = str(rng.choice(list(pool)))
        if name not in drawn and not (name in _RESHAPING and _RESHAPING & set(drawn)):
            drawn.append(name)
    names = [x for x in FAULTS if x in drawn and x not in _LAST] + [x for x in _LAST if x in drawn]
    case = window.case
    for name in names:
        case = FAULTS[name](case, window.power, rng)
    return names, case


def judge(window, seed):
    names, case = spoil(window, seed)
    clean, logger = window.case, logging.getLogger("pvcore")
    same_fit = case.site == clean.site and case.weather.equals(clean.weather)
    same_fit = same_fit and case.power.equals(clean.power)
    logger.disabled = True
    try:
        model = window.model if same_fit else fit(case)
        forecast = model.predict(case.ahead)
    except ValueError as error:
        return Outcome(seed, window.name, names, "refused", messages=[str(error)])
    finally:
        logger.disabled = False
    messages = [finding.message for finding in model.findings_] + forecast.notes
    median = forecast.quantile(0.5)
    assert median.index.equals(case.ahead.index)
    hours = median.resample("h").mean()
    table = pd.DataFrame({"ours": hours, "clean": window.clean, "true": window.power})
    due = table[(table["clean"] > 0) & table.index.isin(median.index)].dropna(subset="true")
    rows = due.dropna()
    ours, theirs = ((rows[name] - rows["true"]).abs().mean() for name in ("ours", "clean"))
    close = ours <= case.tolerance * theirs + SLACK * window.power.quantile(0.99)
    answered = len(rows) >= LEAST_ANSWERED * len(due) * (0.7 if "gaps" in names else 1)
    verdict = "right" if close and answered else "wrong"
    return Outcome(seed, window.name, names, verdict, ours / theirs, messages)
