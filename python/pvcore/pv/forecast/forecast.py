"""What a plant will produce, and how sure that is."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from pvcore.learn.distributions.distribution import RandomState
from pvcore.learn.settings import check_count
from pvcore.pv.forecast.bounded import Bounded
from pvcore.pv.forecast.copula import Copula
from pvcore.pv.forecast.levels import level_of, score_of, widened
from pvcore.pv.forecast.scenarios import SCENARIOS, Summands
from pvcore.pv.resampling.periods import Periods, Timeline, periods_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SCENARIO_LEVELS = level_of(np.linspace(-2.75, 2.75, 45))


class Forecast:
    """A distribution for each row of the weather, as pandas on the weather's own index.

    Power is in kW and energy in kWh, as `unit` says. A row without weather is NaN.
    `PlantModel.predict` makes one. A threshold is a number, one per row, or a Series.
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
        self._known = ~np.isnan(quantiles).any(axis=1)
        quantiles = np.where(self._known[:, None], quantiles, 0)
        self._distribution = self._in_totals = Bounded(levels, quantiles, top)
        if flicker is not None:
            self._distribution = Bounded(levels, widened(quantiles, flicker, score_of(levels)), top)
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
        """From rows × n equally likely scenarios, none of which can exceed `top`."""
        ordered = np.sort(scenarios, axis=1)
        ranks = np.rint(SCENARIO_LEVELS * (scenarios.shape[1] - 1)).astype(int)
        quantiles = np.where(np.isnan(ordered[:, -1:]), np.nan, ordered[:, ranks])
        tops = np.broadcast_to(np.asarray(top, float), len(scenarios))
        return cls(timeline, SCENARIO_LEVELS, quantiles, tops, scenarios, 0, unit, flicker)

    @property
    def index(self) -> pd.Index:
        return self.timeline.index

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        return f"Forecast in {self.unit}\n{self.to_frame()!r}"

    def mean(self) -> pd.Series:
        """The expected value."""
        return self._series(self._distribution.mean(), "mean")

    def std(self) -> pd.Series:
        """The standard deviation."""
        return self._series(self._distribution.std(), "std")

    def quantile(self, levels: ArrayLike) -> pd.DataFrame | pd.Series:
        """A column for each level, never crossing; a Series for a single number."""
        values = self._distribution.quantile(levels)
        if values.ndim == 1:
            return self._series(values, levels)
        values[~self._known] = np.nan
        return pd.DataFrame(values, self.index, np.asarray(levels), copy=False)

    def interval(self, level: float = 0.9) -> tuple[pd.Series, pd.Series]:
        """The lower and upper bounds of the central interval that holds this probability."""
        lower, upper = self._distribution.interval(level)
        return self._series(lower, "lower"), self._series(upper, "upper")

    def prob_below(self, x: ArrayLike) -> pd.Series:
        """P(value < x)."""
        return self._probability(self._distribution.prob_below, x)

    def prob_above(self, x: ArrayLike) -> pd.Series:
        """P(value > x)."""
        return self._probability(self._distribution.prob_above, x)

    def prob_between(self, a: ArrayLike, b: ArrayLike) -> pd.Series:
        """P(a ≤ value ≤ b)."""
        return self._probability(self._distribution.prob_between, a, b)

    def to_frame(self, level: float = 0.9) -> pd.DataFrame:
        """The mean, the median, and the bounds of the central interval."""
        lower, upper = self.interval(level)
        columns = {
            "mean": self.mean(),
            "lower": lower,
            "median": self.quantile(0.5),
            "upper": upper,
        }
        return pd.DataFrame({name: x.to_numpy() for name, x in columns.items()}, self.index)

    def sample(self, n: int, random_state: RandomState = None) -> pd.DataFrame:
        """Times × n scenarios, whose errors last as long as the plant's past errors did.

        Without `random_state`, the model's own seed gives the same scenarios at every call.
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

    def energy(self, period: str = "D") -> "Forecast":
        """A forecast of the kWh in each local period: "h", "D", "W", "MS" or another of pandas'.

        A period is NaN unless there is weather for all of its daylight.
        """
        if self.unit != "kW":
            raise ValueError("this is a forecast of energy already; ask the forecast of power")
        return self.energy_in(periods_of(self.timeline, period))

    def plot(self, actual: pd.Series | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the median with its 50 % and 90 % bands, and `actual` on the same times."""
        from pvcore.pv.forecast.fan import draw_fan

        return draw_fan(self, actual, ax)

    # What audits, scores and fleets build on.

    @property
    def has_weather(self) -> np.ndarray:
        """For each of the timeline's distinct intervals, whether it has a forecast."""
        return self._known[self.timeline.distinct[1]]

    def energy_in(self, periods: Periods) -> "Forecast":
        """As `energy`, for periods that may count only some of the intervals."""
        hours, rows = periods.hours, self.timeline.distinct[1]
        if isinstance(self._dependence, Copula):
            totals = self.summands(hours).draw(SCENARIOS, np.random.default_rng(self._seed))
        else:
            totals = hours @ self._dependence[rows]
        totals[~periods.whole | (hours @ ~self.has_weather > 0)] = np.nan
        return Forecast.from_scenarios(periods.timeline, totals, hours @ self._top[rows], "kWh")

    def summands(self, weights: csr_array) -> Summands:
        """For scenarios of totals × the distinct intervals. A row without weather counts as 0."""
        rows, table = self.timeline.distinct[1], self._in_totals.table
        drawn = (table[rows, -1] > 0) & (np.bincount(weights.indices, minlength=len(rows)) > 0)
        copula = cast(Copula, self._dependence)[rows[drawn]]
        return Summands(copula, table[rows[drawn]], weights[:, drawn].tocoo())

    def _probability(self, method: Callable[..., np.ndarray], *thresholds: ArrayLike) -> pd.Series:
        """NaN on the rows where a Series of thresholds has no value."""
        missing = np.zeros(len(self), bool)
        matched = [self._matched(x) if isinstance(x, pd.Series) else x for x in thresholds]
        for values in matched:
            if isinstance(values, pd.Series):
                missing |= values.isna().to_numpy()
        if missing.any():
            matched = [np.where(missing, 0, values) for values in matched]
        return self._series(np.where(missing, np.nan, method(*matched)), "probability")

    def _matched(self, values: pd.Series) -> pd.Series:
        if values.index.equals(self.index):
            return values.astype(float)
        if not (values.index.is_unique and self.index.isin(values.index).any()):
            raise ValueError("a Series must be labelled by the forecast's times, each of them once")
        return values.astype(float).reindex(self.index)

    def _series(self, values: np.ndarray, name: object) -> pd.Series:
        return pd.Series(np.where(self._known, values, np.nan), self.index, name=name)
