"""A plant's output, learnt from its weather."""

import logging
from dataclasses import replace
from numbers import Integral
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pvcore._progress import Progress
from pvcore._threads import one_blas_thread, thread_count
from pvcore.pv.forecast.copula import USUAL_SHARES, Autocorrelation, Copula
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.forecast.levels import median_of
from pvcore.pv.forecast.steps import FLICKER, flicker_of
from pvcore.pv.model import kinds
from pvcore.pv.model.alignment import AlignedWeather, align_weather
from pvcore.pv.model.leads import LeadGrowth, leads_of
from pvcore.pv.model.learning.blend import Blend
from pvcore.pv.model.learning.folds import fit_on_folds
from pvcore.pv.model.learning.learners import Learners
from pvcore.pv.model.live import Expected, Update
from pvcore.pv.model.nameplate import Nameplate, physical_columns, without_history
from pvcore.pv.model.plant import Plant
from pvcore.pv.model.summary import summary_of
from pvcore.pv.model.verification import verify
from pvcore.pv.quality.findings import DataError, Finding
from pvcore.pv.quality.history import History, Timing, prepare_history
from pvcore.pv.quality.survey import FEWEST_DAYS, Survey
from pvcore.pv.quality.units import Ranges, ranges_of
from pvcore.pv.resampling.grids import Spans
from pvcore.pv.resampling.periods import Timeline
from pvcore.pv.site import Site
from pvcore.pv.solar.physics import Physics
from pvcore.pv.solar.sky import Weather, columns_of, light_columns
from pvcore.pv.solar.sun import Sun, sun_over
from pvcore.pv.stamps import HOUR, TICK, duration, ticks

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
    kind_
        Whether it was fitted on "forecast" or "observed" weather; None if that is not known.
    lead_growth_
        The `lead` in hours that it learnt from, and the variance added `per_day` beyond it.
    service_
        The service that gave that weather, from which `pvcore predict` then fetches; or None.
    """

    learners_: Learners | None  # None, as the blend is, where the nameplate is all there is
    blend_: Blend | None
    nameplate_: Nameplate | None
    ranges_: Ranges | None
    kind_: str | None
    lead_growth_: LeadGrowth | None
    forecast_error_: kinds.ForecastError | None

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
        """The settings by name, from which `sklearn.base.clone` makes an unfitted copy.

        Parameters
        ----------
        deep
            Has no effect; scikit-learn passes it.
        """
        return {name: vars(self)[name] for name in SETTINGS}

    def __repr__(self) -> str:
        return f"PlantModel({self.site!r}, label={self.label!r})"

    @classmethod
    def from_nameplate(cls, site: Site, label: str = "start") -> Self:
        """A model of a plant that has no history: physics, with a forecast's usual error.

        Parameters
        ----------
        site
            With its `kwp`, `tilt` and `azimuth`, or its `arrays`. Angles that it lacks are taken
            to be the usual ones, and the intervals are then wider.
        label
            Whether the weather's stamps mark the "start" or the "end" of a row, or an "instant".

        Returns
        -------
        PlantModel
            Ready to predict from any weather that has irradiance.
        """
        return cls(site, label)._rest_on(Nameplate.of(site), Timing(HOUR, label), None, [])

    @one_blas_thread()
    def fit(
        self,
        weather: pd.DataFrame,
        power: pd.Series | pd.DataFrame,
        progress: Progress = None,
        *,
        kind: str | None = None,
    ) -> Self:
        """Learn from past weather and power, which may differ in step, zone and span.

        If the site has a `kwp`, the nameplate is the prior, and even one day will do.

        Parameters
        ----------
        weather
            By time, under pvlib's names. It is best of the kind that you will predict from.
            With a column `issued`, a time may repeat: the model learns from the latest run, and
            from the older ones how its error grows with lead time.
        power
            In kW. A Series named "energy" holds the kWh of each row.
        progress
            Called with the steps done and the steps in all.
        kind
            "forecast" or "observed". By default, what the weather says of itself; failing that,
            it was observed if it knows when each cloud passed.

        Returns
        -------
        PlantModel
            This model. Data that cannot be put right raise a ValueError that says why, and so
            does a fit that misses the level, timing or size of its own history.
        """
        threads, seed = thread_count(self.n_jobs), _seed(self.random_state)
        kind, service = kinds.stated_kind(weather, kind), kinds.service_of(weather)
        history = prepare_history(self.site, weather, power, self.label)
        survey = Survey.of(history)
        history = replace(history, power=survey.power)
        plant = Plant.fit(history, survey)
        rows, features = plant.describe(columns_of(history.weather), history.sun)
        output = plant.shares_of(history.power)[rows]
        measured = ~np.isnan(output)
        rows, features, output = rows[measured], features[measured], output[measured]
        kind = kind or plant.kind_shown(history)
        days = len(np.unique(features.days))
        nameplate, found = _prior(history, plant, kind, days >= FEWEST_DAYS)
        found = history.findings + survey.findings + found
        if nameplate and days < FEWEST_DAYS:
            return self._rest_on(nameplate, history.timing, service, found)

        fit = fit_on_folds(features, output, self.site.latitude, seed, threads, progress)
        try:
            verify(history, plant, fit, rows, features, threads)
        except DataError as failure:
            if not nameplate or nameplate.trust.max() > 0.5:
                raise
            found.append(replace(failure.finding, message=f"{failure} The nameplate is used."))
            return self._rest_on(nameplate, history.timing, service, found)
        scores, widths = np.full((2, len(history.power)), np.nan)
        scores[rows], widths[rows] = fit.scores, fit.widths
        kept = np.flatnonzero(~np.isnan(scores))[-MOST_ERRORS:]

        hours = history.step / HOUR
        self.timing_, self.ranges_ = history.timing, ranges_of(survey.weather, history.sun)
        self.findings_ = found
        self.kind_, self.service_, self.nameplate_ = kind, service, nameplate
        self.forecast_error_ = kinds.ForecastError() if kind == "observed" else None
        self.plant_ = plant
        self.learners_ = fit.learners
        self.blend_ = fit.blend
        self.autocorrelation_ = Autocorrelation.fit(scores, widths, hours).seen_at(hours)
        self.flicker_ = FLICKER
        self.lead_growth_ = LeadGrowth.fit(
            weather, history, plant, (features, output), seed, threads
        )
        self.errors_ = pd.Series(scores[kept], history.weather.index[kept], np.float32, "score")
        self.error_widths_ = widths[kept].astype(np.float32)
        self.seed_ = seed
        return self

    def predict(
        self,
        weather: pd.DataFrame,
        measured: pd.Series | pd.DataFrame | None = None,
        *,
        kind: str | None = None,
    ) -> Forecast:
        """Forecast the plant's output.

        Each row says what the plant does at that row's own time. Weather that is off the sun is
        moved to its true time, as the forecast's `notes` and the logger "pvcore" then say; a row
        that is left without weather is NaN.

        Parameters
        ----------
        weather
            With the columns that the model was fitted on, in any step and zone. It may have gaps.
            Of runs, the latest is taken for each time, and the forecast has that time once.
        measured
            The power up to now, as for `fit`. Rows that it covers are what was produced, the next
            hours follow its last readings, and the next days its level against `weather`, which
            should therefore begin some weeks before now.
        kind
            "forecast" or "observed". By default, weather is a forecast if it lies in the future,
            has a column `issued`, or comes from `OpenMeteo` as one. A model that was fitted on
            observed weather then adds a forecast's usual error, and says so in the same two ways.

        Returns
        -------
        Forecast
            In kW, on the rows of `weather`.
        """
        aligned, kind = self._align(weather), kinds.stated_kind(weather, kind)
        expected, widened = self._expected(aligned, kind), self._widens(aligned.sun, kind)
        update = None if measured is None else Update.of(expected, measured, self.timing_)
        quantiles = self._restore(aligned, (update or expected).quantiles)
        steps, middles = ticks(aligned.sun.starts), Spans(aligned.starts, aligned.ends).middles
        step = np.searchsorted(steps, middles, "right") - 1
        timeline = Timeline(self.site, aligned.index, aligned.starts, aligned.ends)
        seasons = [self.nameplate_, self.learners_ and self.learners_.drift.seasons]
        lasting = np.max([x.lasting_on(aligned.sun.dates[step]) for x in seasons if x], axis=0)
        copula = Copula(expected.autocorrelation, steps[step] / (HOUR // TICK), lasting)
        top = np.full(len(quantiles), self.site.capacity or np.inf, float)
        flicker = None if aligned.same_step else self._flicker(aligned, median_of(quantiles))
        if update:
            update.fill_in(timeline, quantiles, top, flicker)
        forecast = Forecast(
            timeline, self._levels, quantiles, top, copula, self.seed_, "kW", flicker
        )
        notes = [widened and kinds.WIDENED, not self.learners_ and without_history(self.site)]
        if widened:
            logging.getLogger("pvcore").warning(kinds.WIDENED)
        notes += [finding.message for finding in aligned.findings] + (
            update.notes if update else []
        )
        forecast.notes = [text for text in [*notes, weather.attrs.get("credit")] if text]
        return forecast

    def predict_physics(self, weather: pd.DataFrame) -> pd.Series:
        """What the fitted physical model alone expects.

        Parameters
        ----------
        weather
            As for `predict`.

        Returns
        -------
        Series
            In kW, on the rows of `weather`.
        """
        aligned = self._align(weather)
        power = np.clip(self._restore(aligned, self._physics(aligned)), 0, self.site.capacity)
        return pd.Series(power, aligned.index, name="physics")

    def summary(self) -> pd.Series:
        """What was learnt: the plant's build, each learner's weight, and the data behind them."""
        self._require_fitted()
        learnt = summary_of(self.site, self.plant_, self.weights_, self.nameplate_) | {
            "step": duration(self.timing_.step),
            "weather": ", ".join(self.plant_.columns) or ("none" if self.learners_ else "any"),
            "kind of weather": self.kind_,
            "weather service": self.service_,
        }
        return pd.Series(learnt, dtype=object).dropna()

    @property
    def physics_(self) -> Physics:
        return self.plant_.physics

    @property
    def weights_(self) -> pd.Series:
        if not (self.blend_ and self.learners_):
            return pd.Series({"nameplate": 1.0}, name="weight")
        return pd.Series(self.blend_.weights, self.learners_.names, name="weight")

    @property
    def _levels(self) -> np.ndarray:
        return (self.learners_ or cast(Nameplate, self.nameplate_)).levels

    def _rest_on(
        self, nameplate: Nameplate, timing: Timing, service: str | None, found: list[Finding]
    ) -> Self:
        """Makes the nameplate the whole model."""
        nameplate = replace(nameplate, trust=0 * nameplate.trust)
        self.service_, self.findings_, self.lead_growth_ = service, found, LeadGrowth()
        self.timing_, self.nameplate_, self.plant_ = timing, nameplate, Plant.of(nameplate.physics)
        self.learners_ = self.blend_ = self.kind_ = self.forecast_error_ = self.ranges_ = None
        self.autocorrelation_ = Autocorrelation(USUAL_SHARES).seen_at(timing.step / HOUR)
        self.flicker_, self.seed_ = FLICKER, _seed(self.random_state)
        self.errors_ = pd.Series([], pd.DatetimeIndex([], tz=self.site.tz), np.float32, "score")
        self.error_widths_ = np.empty(0, np.float32)
        return self

    def _align(self, weather: pd.DataFrame, quiet: bool = False) -> AlignedWeather:
        self._require_fitted()
        columns = self.plant_.columns if self.learners_ else physical_columns(weather)
        # A service states its units, which a guess from a short history must not overrule.
        ranges = None if self.service_ and kinds.service_of(weather) else self.ranges_
        aligned = align_weather(self.site, weather, self.timing_, columns, ranges or {})
        for finding in [] if quiet else aligned.findings:
            logging.getLogger("pvcore").warning(finding.message)
        return aligned

    def _physics(self, aligned: AlignedWeather) -> np.ndarray:
        source = self.plant_ if self.learners_ else cast(Nameplate, self.nameplate_)
        return source.expect(aligned.weather, aligned.sun)

    def _widens(self, sun: Sun, kind: str | None) -> bool:
        return bool(self.forecast_error_ and kinds.forecast_rows(sun, kind).any())

    def _expected(self, aligned: AlignedWeather, kind: str | None) -> Expected:
        weather, sun = aligned.weather, aligned.sun
        errors = Autocorrelation(USUAL_SHARES) if self._widens(sun, kind) else self.autocorrelation_
        quantiles = self._quantiles(weather, sun, kind)
        if self.lead_growth_ and kind != "observed" and (leads := leads_of(aligned)).max() > 0:
            quantiles = self.lead_growth_.applied(quantiles, leads, self.plant_.clear(sun))
        return Expected(self.plant_, errors, sun, self._levels, quantiles, weather.get("temp_air"))

    def _quantiles(self, weather: Weather, sun: Sun, kind: str | None = None) -> np.ndarray:
        """Rows × levels in kW, for weather on the model's step; NaN without sun or weather."""
        if not (self.learners_ and self.blend_):
            return cast(Nameplate, self.nameplate_).quantiles(weather, sun, kind != "observed")
        threads = thread_count(self.n_jobs)
        rows, features = self.plant_.describe(weather, sun)
        quantiles = np.full((len(sun), len(self._levels)), np.nan)
        for first in range(0, len(rows), BLOCK_ROWS):
            block = features[first : first + BLOCK_ROWS]
            shares = self.blend_.apply(self.learners_.quantiles(block, threads), block)
            quantiles[rows[first : first + BLOCK_ROWS]] = shares * self.physics_.size
        if self.nameplate_:
            quantiles = self.nameplate_.joined(quantiles, weather, sun, self.kind_ != "observed")
        if self.forecast_error_ and (ahead := kinds.forecast_rows(sun, kind)).any():
            terms = self.plant_.clear(sun), self.physics_.size, sun, ndtri(self._levels)
            quantiles[ahead] = self.forecast_error_.added_to(quantiles, *terms)[ahead]
        return quantiles

    def _flicker(self, aligned: AlignedWeather, median: np.ndarray) -> np.ndarray:
        """How far rows finer than the step stray from their share of it, unseen in training."""
        parts = np.asarray(self.timing_.step / (aligned.ends - aligned.starts))
        return flicker_of(parts, median, self.physics_.size, self.flicker_)

    def _restore(self, aligned: AlignedWeather, values: np.ndarray) -> np.ndarray:
        """On the caller's rows. Night is 0, with or without weather."""
        values[aligned.sun.night] = 0
        restored = aligned.restore(values)
        if not aligned.known.all():
            blank = np.flatnonzero(~aligned.known & aligned.starts.notna())
            restored[blank[Spans(aligned.starts, aligned.ends)[blank].sunshine(self.site) == 0]] = 0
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
        if not (self.nameplate_ or (self.learners_ and self.blend_)):
            raise ValueError("the model holds neither learners nor a nameplate")
        weather = dict.fromkeys(self.plant_.columns, np.array([20.0]))
        quantiles = self._quantiles(weather, sun_over(self.site, noon, self.timing_.step))
        widths = self.error_widths_
        paired = widths.shape == self.errors_.shape and (widths > 0).all()
        finite = np.isfinite(quantiles).all() and np.isfinite(self.errors_).all()
        finite &= all(list(map(type, x)) == [float, float] for x in (self.ranges_ or {}).values())
        if self.seed_ < 0 or not (paired and finite):
            raise ValueError("the model holds impossible values")


def _prior(
    history: History, plant: Plant, kind: str, learnt: bool
) -> tuple[Nameplate | None, list[Finding]]:
    """The nameplate as this history corrects it; None if the site or the weather gives none."""
    site = history.sun.site
    if site.kwp is None or not light_columns(plant.columns):
        return None, []
    weather = columns_of(history.weather[plant.columns])
    power = plant.shares_of(history.power) * plant.physics.size
    fitted = plant.physics if learnt else None
    return Nameplate.of(site).updated(weather, history.sun, power, fitted, kind)


def _seed(random_state: int | None) -> int:
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    if not isinstance(random_state, Integral) or random_state < 0:
        raise ValueError(
            f"random_state must be None or a whole number from 0, not {random_state!r}"
        )
    return int(random_state)
