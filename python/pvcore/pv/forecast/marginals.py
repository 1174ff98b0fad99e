"""What a forecast says of each of its rows, taken alone."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pvcore.pv.forecast.bounded import Bounded
from pvcore.pv.resampling.periods import Timeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Marginals:
    """A distribution for each row of a timeline, as pandas. A row that is not known is NaN."""

    timeline: Timeline
    unit: str
    _known: np.ndarray
    _distribution: Bounded
    _for_mean: Bounded

    @property
    def index(self) -> pd.Index:
        """The labels of the rows."""
        return self.timeline.index

    def __len__(self) -> int:
        return len(self.index)

    def mean(self) -> pd.Series:
        """The expected value of each row, as a Series in kW, or kWh for energy."""
        return self._series(self._for_mean.mean(), "mean")

    def std(self) -> pd.Series:
        """The standard deviation of each row, as a Series in kW, or kWh for energy."""
        return self._series(self._distribution.std(), "std")

    def quantile(self, levels: ArrayLike) -> pd.DataFrame | pd.Series:
        """The values that are not exceeded with these probabilities. They never cross.

        Parameters
        ----------
        levels
            Between 0 and 1.

        Returns
        -------
        DataFrame or Series
            In kW, or kWh for energy: a column for each level, or a Series for a single number.
        """
        values = self._distribution.quantile(levels)
        if values.ndim == 1:
            return self._series(values, levels)
        values[~self._known] = np.nan
        return pd.DataFrame(values, self.index, np.asarray(levels), copy=False)

    def interval(self, level: float = 0.9) -> tuple[pd.Series, pd.Series]:
        """The central prediction interval.

        Parameters
        ----------
        level
            The probability that it holds the outcome, between 0 and 1.

        Returns
        -------
        lower, upper : Series
            In kW, or kWh for energy.
        """
        lower, upper = self._distribution.interval(level)
        return self._series(lower, "lower"), self._series(upper, "upper")

    def prob_below(self, x: ArrayLike) -> pd.Series:
        """The probability of less than `x`.

        Parameters
        ----------
        x
            In kW, or kWh for energy: a number, one for each row, or a Series matched by label.

        Returns
        -------
        Series
            From 0 to 1.
        """
        return self._at_values(self._distribution.prob_below, x)

    def prob_above(self, x: ArrayLike) -> pd.Series:
        """The probability of more than `x`.

        Parameters
        ----------
        x
            In kW, or kWh for energy: a number, one for each row, or a Series matched by label.

        Returns
        -------
        Series
            From 0 to 1.
        """
        return self._at_values(self._distribution.prob_above, x)

    def prob_between(self, a: ArrayLike, b: ArrayLike) -> pd.Series:
        """The probability of at least `a` and at most `b`.

        Parameters
        ----------
        a, b
            In kW, or kWh for energy: a number, one for each row, or a Series matched by label.

        Returns
        -------
        Series
            From 0 to 1.
        """
        return self._at_values(self._distribution.prob_between, a, b)

    def crps(self, actual: ArrayLike) -> pd.Series:
        """The continuous ranked probability score of each row. Lower is better.

        Parameters
        ----------
        actual
            In kW, or kWh for energy: a number, one for each row, or a Series matched by label.

        Returns
        -------
        Series
            In the forecast's unit; NaN where nothing was measured.
        """
        return self._at_values(self._distribution.crps, actual).rename("crps")

    def to_frame(self, level: float = 0.9) -> pd.DataFrame:
        """The forecast as a table.

        Parameters
        ----------
        level
            The probability of the interval from `lower` to `upper`.

        Returns
        -------
        DataFrame
            The columns `mean`, `lower`, `median` and `upper`, in kW, or kWh for energy.
        """
        lower, upper = self.interval(level)
        columns = {
            "mean": self.mean(),
            "lower": lower,
            "median": self.quantile(0.5),
            "upper": upper,
        }
        return pd.DataFrame({name: x.to_numpy() for name, x in columns.items()}, self.index)

    def plot(self, actual: pd.Series | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the median with its 50 % and 90 % bands.

        Parameters
        ----------
        actual
            What was measured, in the forecast's unit, to draw as dots.
        ax
            Matplotlib's axes to draw on; by default, those of a new figure.

        Returns
        -------
        Axes
            Those that were drawn on.
        """
        from pvcore.pv.forecast.fan import FAN_LEVELS, draw_fan

        measured = None if actual is None else self._matched(actual)
        return draw_fan(
            self.timeline, self.quantile(FAN_LEVELS).to_numpy(), self.unit, measured, ax
        )

    def _at_values(self, method: Callable[..., np.ndarray], *thresholds: ArrayLike) -> pd.Series:
        """The method's result; NaN on the rows where a Series of thresholds has no value."""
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
