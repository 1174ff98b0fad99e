"""A plant's output, learnt from its weather."""

from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from pvcore._progress import Progress
from pvcore._threads import one_blas_thread, thread_count
from pvcore.pv.forecast.copula import Autocorrelation, Copula
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.forecast.levels import median_of
from pvcore.pv.forecast.steps import FLICKER, flicker_of
from pvcore.pv.model.folds import fit_on_folds
from pvcore.pv.model.placing import Placement, place_weather
from pvcore.pv.model.plant import Plant
from pvcore.pv.quality.history import prepare_history
from pvcore.pv.quality.survey import Survey
from pvcore.pv.resampling.grids import Spans
from pvcore.pv.resampling.periods import Timeline
from pvcore.pv.site import Site
from pvcore.pv.solar.physics import Physics
from pvcore.pv.solar.sky import Weather, columns_of
from pvcore.pv.solar.sun import Sun, sun_over
from pvcore.pv.stamps import HOUR, TICK, duration, ticks

FEWEST_DAYS = 3
MOST_ERRORS = 30_000  # the latest, which bounds the size of a file
BLOCK_ROWS = 20_000  # predicted at once

SETTINGS = ("site", "label", "random_state", "n_jobs")


class PlantModel:
    """Fitted physics, then forests and networks, blended and calibrated on forward folds.

    Parameters
    ----------
    site
        Where the plant stands.
    label
        Whether a time stamp marks the "start" or the "end" of its interval, or an "instant".
    random_state
        The seed of the learners and of the scenarios; None draws a new one at each fit.
    n_jobs
        Threads; by default every core. Results do not depend on it.

    Attributes
    ----------
    physics_
        The fitted `size`, `tilt`, `azimuth`, `temperature_loss`, inverter `limit` and `cover`.
    weights_
        Each learner's share in the blend.
    findings_
        What was wrong with the training data, as `check` reports it.
    errors_
        The forward folds' errors as standard normal scores, by the start of their interval.
    """

    def __init__(
        self,
        site: Site,
        label: str = "start",
        *,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        if not isinstance(site, Site):
            raise ValueError(f"site must be a pv.Site, not {type(site).__name__}")
        self.site = site
        self.label = label
        self.random_state = random_state
        self.n_jobs = n_jobs

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, from which `sklearn.base.clone` makes an unfitted copy."""
        return {name: vars(self)[name] for name in SETTINGS}

    def __repr__(self) -> str:
        return f"PlantModel({self.site!r}, label={self.label!r})"

    @one_blas_thread()
    def fit(
        self,
        weather: pd.DataFrame,
        power: pd.Series | pd.DataFrame,
        progress: Progress = None,
    ) -> Self:
        """Learn from past weather and power in kW, which may differ in step, zone and span.

        A Series named "energy" holds the kWh of each row. Train on the kind of weather that
        you will predict from: forecasts for forecasts, measurements for measurements.
        """
        threads, seed = thread_count(self.n_jobs), _seed(self.random_state)
        history = prepare_history(self.site, weather, power, self.label)
        survey = Survey.of(history)
        history = replace(history, power=survey.power)
        plant = Plant.fit(history, survey)
        rows, features = plant.describe(columns_of(history.weather), history.sun)
        output = plant.shares_of(history.power)[rows]
        measured = ~np.isnan(output)
        rows, features, output = rows[measured], features[measured], output[measured]
        if (days := len(np.unique(features.days))) < FEWEST_DAYS:
            raise ValueError(
                f"only {days} of the days have both weather and power in daylight, "
                f"and a fit needs {FEWEST_DAYS}"
            )

        fit = fit_on_folds(features, output, self.site.latitude, seed, threads, progress)
        scores, widths = np.full((2, len(history.power)), np.nan)
        scores[rows], widths[rows] = fit.scores, fit.widths
        kept = np.flatnonzero(~np.isnan(scores))[-MOST_ERRORS:]

        hours = history.step / HOUR
        self.timing_ = history.timing
        self.findings_ = history.findings + survey.findings
        self.plant_ = plant
        self.learners_ = fit.learners
        self.blend_ = fit.blend
        self.autocorrelation_ = Autocorrelation.fit(scores, widths, hours).seen_at(hours)
        self.flicker_ = FLICKER
        self.errors_ = pd.Series(scores[kept], history.weather.index[kept], np.float32, "score")
        self.error_widths_ = widths[kept].astype(np.float32)
        self.seed_ = seed
        return self

    def predict(self, weather: pd.DataFrame) -> Forecast:
        """The output in kW on the rows of `weather`, which may have any step, zone and gaps."""
        placed = self._place(weather)
        quantiles = self._restore(placed, self._quantiles(placed.weather, placed.sun))
        steps, middles = ticks(placed.sun.starts), Spans(placed.starts, placed.ends).middles
        step = np.searchsorted(steps, middles, "right") - 1
        timeline = Timeline(self.site, placed.index, placed.starts, placed.ends)
        lasting = self.learners_.drift.seasons.lasting_on(placed.sun.dates[step])
        copula = Copula(self.autocorrelation_, steps[step] / (HOUR // TICK), lasting)
        top = np.full(len(quantiles), self.site.capacity or np.inf, float)
        flicker = None if placed.same_step else self._flicker(placed, median_of(quantiles))
        return Forecast(
            timeline, self.learners_.levels, quantiles, top, copula, self.seed_, flicker=flicker
        )

    def predict_physics(self, weather: pd.DataFrame) -> pd.Series:
        """The kW that the fitted physical model alone expects, on the rows of `weather`."""
        placed = self._place(weather)
        power = self.plant_.expect(placed.weather, placed.sun)
        power = np.clip(self._restore(placed, power), 0, self.site.capacity)
        return pd.Series(power, placed.index, name="physics")

    def summary(self) -> pd.Series:
        """What was learnt: the plant's build, each learner's weight, and the data behind them."""
        self._require_fitted()
        physics = self.physics_
        no_angles = physics.tracking or "poa_global" in self.plant_.columns
        learnt = {
            "size (kW)": float(f"{physics.size:.4g}"),
            "mount": "single-axis tracker" if physics.tracking else None,
            "tilt (°)": self.site.tilt if no_angles else round(physics.tilt, 1),
            "azimuth (°)": self.site.azimuth if no_angles else round(physics.azimuth, 1),
            "ground cover of shading rows": round(physics.cover, 2) or None,
            "temperature loss (%/°C)": round(100 * physics.temperature_loss, 2),
            "inverter limit (kW)": physics.limit and float(f"{physics.limit:.4g}"),
            **{f"weight of {name}": round(x, 2) for name, x in self.weights_.items()},
            "step": duration(self.timing_.step),
            "weather": ", ".join(self.plant_.columns) or "none",
        }
        return pd.Series(learnt, dtype=object).dropna()

    @property
    def physics_(self) -> Physics:
        return self.plant_.physics

    @property
    def weights_(self) -> pd.Series:
        return pd.Series(self.blend_.weights, self.learners_.names, name="weight")

    def _place(self, weather: pd.DataFrame) -> Placement:
        self._require_fitted()
        return place_weather(self.site, weather, self.timing_, self.plant_.columns)

    def _quantiles(self, weather: Weather, sun: Sun) -> np.ndarray:
        """Rows × levels in kW, for weather on the model's step; NaN without sun or weather."""
        threads = thread_count(self.n_jobs)
        rows, features = self.plant_.describe(weather, sun)
        quantiles = np.full((len(sun), len(self.learners_.levels)), np.nan)
        for first in range(0, len(rows), BLOCK_ROWS):
            block = features[first : first + BLOCK_ROWS]
            shares = self.blend_.apply(self.learners_.quantiles(block, threads), block)
            quantiles[rows[first : first + BLOCK_ROWS]] = shares * self.physics_.size
        return quantiles

    def _flicker(self, placed: Placement, median: np.ndarray) -> np.ndarray:
        """How far rows finer than the step stray from their share of it, unseen in training."""
        parts = np.asarray(self.timing_.step / (placed.ends - placed.starts))
        return flicker_of(parts, median, self.physics_.size, self.flicker_)

    def _restore(self, placed: Placement, values: np.ndarray) -> np.ndarray:
        """On the caller's rows. Night is 0, with or without weather."""
        values[placed.sun.night] = 0
        restored = placed.restore(values)
        if not placed.known.all():
            blank = np.flatnonzero(~placed.known & placed.starts.notna())
            restored[blank[Spans(placed.starts, placed.ends)[blank].sunshine(self.site) == 0]] = 0
        return restored

    def _require_fitted(self) -> None:
        if "plant_" not in vars(self):
            raise ValueError("this PlantModel is not fitted yet: call fit(weather, power) first")

    def _check_state(self) -> None:
        """Raise ValueError unless a model read from a file forecasts a summer's noon."""
        if "plant_" not in vars(self):
            return
        midsummer = pd.Timestamp(2020, 6 if self.site.latitude > 0 else 12, 21, 12, tz="UTC")
        noon = pd.DatetimeIndex([midsummer - self.site.longitude / 15 * HOUR])
        weather = dict.fromkeys(self.plant_.columns, np.array([20.0]))
        quantiles = self._quantiles(weather, sun_over(self.site, noon, self.timing_.step))
        widths = self.error_widths_
        paired = widths.shape == self.errors_.shape and (widths > 0).all()
        finite = np.isfinite(quantiles).all() and np.isfinite(self.errors_).all()
        if self.seed_ < 0 or not (paired and finite):
            raise ValueError("the model holds impossible values")


def _seed(random_state: int | None) -> int:
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    if not isinstance(random_state, Integral) or random_state < 0:
        raise ValueError(
            f"random_state must be None or a whole number from 0, not {random_state!r}"
        )
    return int(random_state)
