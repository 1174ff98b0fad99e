"""What a plant will produce, and how sure that is."""

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import ndtr, ndtri

from pvcore.learn.distributions.distribution import RandomState
from pvcore.learn.settings import check_count
from pvcore.pv.forecast.bounded import Bounded
from pvcore.pv.forecast.copula import Copula
from pvcore.pv.forecast.levels import widened
from pvcore.pv.forecast.marginals import Marginals
from pvcore.pv.forecast.scenarios import SCENARIOS, Summands
from pvcore.pv.forecast.steps import Division, flicker_of, step_of
from pvcore.pv.resampling.periods import Periods, Timeline, periods_of
from pvcore.pv.stamps import DAY, MINUTE, TICK, localize

SCENARIO_LEVELS = ndtr(np.linspace(-2.75, 2.75, 45))


class Forecast(Marginals):
    """A distribution for each row of the weather, as pandas on the weather's own index.

    Power is in kW and energy in kWh, as `unit` says. A row without weather is NaN.
    `PlantModel.predict` makes one. A threshold is a number, one per row, or a Series.
    `notes` has sentences for whoever is shown it: how its intervals came about, and credits.
    """

    def __init__(
        self,
        timeline: Timeline,
        levels: np.ndarray,
        quantiles: np.ndarray,
        top: np.ndarray,
        dependence: Copula | np.ndarray,
        seed: int = 0,
        unit: str = "kW",
        flicker: np.ndarray | None = None,
    ) -> None:
        """`dependence` ties the rows together: a copula, or rows × n scenarios.

        `flicker` is the deviation of a further error in each row, which cancels out in totals.
        """
        self.timeline = timeline
        self.unit = unit
        self.flicker = flicker
        self.notes: list[str] = []
        self._known = ~np.isnan(quantiles).any(axis=1)
        quantiles = np.where(self._known[:, None], quantiles, 0)
        self._distribution = self._in_totals = Bounded(levels, quantiles, top)
        if flicker is not None:
            self._distribution = Bounded(levels, widened(quantiles, flicker, ndtri(levels)), top)
        self._for_mean = self._distribution
        self._levels, self._quantiles = levels, quantiles
        self._top = top
        self._dependence = dependence
        self._seed = seed

    @classmethod
    def from_scenarios(
        cls,
        timeline: Timeline,
        scenarios: np.ndarray,
        top: ArrayLike = np.inf,
        unit: str = "kW",
        flicker: np.ndarray | None = None,
    ) -> "Forecast":
        """A forecast from equally likely scenarios.

        Parameters
        ----------
        timeline
            The rows.
        scenarios
            Rows × scenarios, in `unit`.
        top
            What no value can exceed: a number, or one for each row.
        unit
            "kW" or "kWh".
        flicker
            The deviation of a further error in each row, which cancels out in totals.

        Returns
        -------
        Forecast
            With the quantiles of those scenarios.
        """
        ordered = np.sort(scenarios, axis=1)
        ranks = np.rint(SCENARIO_LEVELS * (scenarios.shape[1] - 1)).astype(int)
        quantiles = np.where(np.isnan(ordered[:, -1:]), np.nan, ordered[:, ranks])
        tops = np.broadcast_to(np.asarray(top, float), len(scenarios))
        return cls(timeline, SCENARIO_LEVELS, quantiles, tops, scenarios, 0, unit, flicker)

    def __repr__(self) -> str:
        return "\n".join([f"Forecast in {self.unit}", repr(self.to_frame()), *self.notes])

    def sample(self, n: int, random_state: RandomState = None) -> pd.DataFrame:
        """Scenarios, whose errors last as long as the plant's past errors did.

        Parameters
        ----------
        n
            How many.
        random_state
            A seed or a generator. By default the model's own seed, the same at every call.

        Returns
        -------
        DataFrame
            Times × scenarios, in kW, or kWh for energy.
        """
        n = check_count(n, "n")
        rng = np.random.default_rng(self._seed if random_state is None else random_state)
        if isinstance(self._dependence, Copula):
            spans, _, interval = self.timeline.distinct
            dated = np.flatnonzero(interval >= 0)
            copies = csr_array(
                (np.ones(len(dated)), (dated, interval[dated])), (len(self), len(spans))
            )
            values = self.summands(copies).draw(n, rng)
        else:
            stored = self._dependence.shape[1]
            values = self._dependence[:, rng.choice(stored, n, replace=n > stored)]
        if self.flicker is not None:
            values += self.flicker[:, None] * rng.standard_normal(values.shape)
            values = values.clip(0, self._top[:, None])
        values[~self._known] = np.nan
        return pd.DataFrame(values, self.index, copy=False)

    def energy(self, period: str = "D", since: pd.Timestamp | str | None = None) -> "Forecast":
        """The energy in each of the site's calendar periods.

        Parameters
        ----------
        period
            "h", "D", "W", "MS" or another of pandas' frequencies.
        since
            Count only from this time on, as for the rest of today. Without a zone, it is in the
            site's.

        Returns
        -------
        Forecast
            In kWh. A period is NaN unless there is weather for all of its daylight.
        """
        self._require_power()
        start = None if since is None else self._time(since)
        return self.energy_in(periods_of(self.timeline, period, start))

    def resample(self, step: str | pd.Timedelta) -> "Forecast":
        """The power on a shorter or a longer step, with the same energy.

        Shorter rows follow the sun, and have wider intervals than the row that they are cut from.

        Parameters
        ----------
        step
            Such as "15min". It must divide the rows, or be a multiple of them.

        Returns
        -------
        Forecast
            In kW, in order of time, each row labelled by its start in the site's zone.
        """
        self._require_power()
        step, (spans, rows, _) = step_of(step), self.timeline.distinct
        if (spans.steps < step // TICK).any() and not (step // TICK % spans.steps).any():
            return self._averaged(step)
        division = Division.of(self.timeline, self.mean().to_numpy()[rows], step)
        parents, top = rows[division.parents], self._top[rows]
        quantiles = division.share_out(self._quantiles[rows], top)
        quantiles[~self._known[parents]] = np.nan
        dependence = self._dependence[parents]
        if not isinstance(self._dependence, Copula):
            dependence = division.share_out(self._dependence[rows], top)
        parts = np.bincount(division.parents)[division.parents]
        flicker = flicker_of(parts, quantiles[:, len(self._levels) // 2], self._quantiles.max())
        if self.flicker is not None:
            flicker += self.flicker[parents]
        finer = self._like(division.timeline, quantiles, self._top[parents], dependence, flicker)
        if (parts > 1).any():  # flicker, cut off at 0, would add energy
            finer._for_mean = finer._in_totals
        return finer

    def since(self, time: pd.Timestamp | str) -> "Forecast":
        """The rows that end after a time.

        Parameters
        ----------
        time
            Without a zone, it is in the site's.

        Returns
        -------
        Forecast
            With those rows only.
        """
        old = self.timeline
        rows = np.flatnonzero(old.ends > self._time(time))
        if not len(rows):
            raise ValueError(f"the forecast ends before {time}")
        timeline = Timeline(old.site, old.index[rows], old.starts[rows], old.ends[rows], old.others)
        quantiles = np.where(self._known[:, None], self._quantiles, np.nan)[rows]
        flicker = None if self.flicker is None else self.flicker[rows]
        return self._like(timeline, quantiles, self._top[rows], self._dependence[rows], flicker)

    # What audits, scores and fleets build on.

    @property
    def has_weather(self) -> np.ndarray:
        """For each of the timeline's distinct intervals, whether it has a forecast."""
        return self._known[self.timeline.distinct[1]]

    def energy_in(self, periods: Periods) -> "Forecast":
        """As `energy`, for audits and scores.

        Parameters
        ----------
        periods
            They may count only some of the intervals.

        Returns
        -------
        Forecast
            In kWh.
        """
        hours, rows = periods.hours, self.timeline.distinct[1]
        if isinstance(self._dependence, Copula):
            totals = self.summands(hours).draw(SCENARIOS, np.random.default_rng(self._seed))
        else:
            totals = hours @ self._dependence[rows]
        totals[~periods.whole | (hours @ ~self.has_weather > 0)] = np.nan
        energy = Forecast.from_scenarios(periods.timeline, totals, hours @ self._top[rows], "kWh")
        energy.notes = list(self.notes)
        return energy

    def summands(self, weights: csr_array) -> Summands:
        """What a fleet needs to draw scenarios of totals.

        Parameters
        ----------
        weights
            Totals × the distinct intervals. A row without weather counts as 0.

        Returns
        -------
        Summands
            The rows that count, with their distributions.
        """
        rows, table = self.timeline.distinct[1], self._in_totals.table
        drawn = (table[rows, -1] > 0) & (np.bincount(weights.indices, minlength=len(rows)) > 0)
        copula = cast(Copula, self._dependence)[rows[drawn]]
        return Summands(copula, table[rows[drawn]], weights[:, drawn].tocoo())

    def _averaged(self, step: pd.Timedelta) -> "Forecast":
        energy = self.energy("D" if step == DAY else f"{step // MINUTE}min")
        timeline = replace(energy.timeline, others=self.timeline.others)
        hours = timeline.distinct[0].hours
        scenarios = cast(np.ndarray, energy._dependence) / hours[:, None]
        power = Forecast.from_scenarios(timeline, scenarios, self._top.max())
        power.notes = energy.notes
        return power

    def _like(
        self,
        timeline: Timeline,
        quantiles: np.ndarray,
        top: np.ndarray,
        dependence: Copula | np.ndarray,
        flicker: np.ndarray | None,
    ) -> "Forecast":
        other = Forecast(
            timeline, self._levels, quantiles, top, dependence, self._seed, self.unit, flicker
        )
        other.notes = list(self.notes)
        if self._for_mean is not self._distribution:
            other._for_mean = other._in_totals
        return other

    def _require_power(self) -> None:
        if self.unit != "kW":
            raise ValueError("this is a forecast of energy already; ask the forecast of power")

    def _time(self, time: pd.Timestamp | str) -> pd.Timestamp:
        stamps = pd.DatetimeIndex([time])
        return (stamps if stamps.tz else localize(stamps, self.timeline.site.tz)).as_unit("us")[0]
