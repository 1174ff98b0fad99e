"""Forecasts set beside what happened, and their scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pvcore.learn.distributions.scores import pinball_loss
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.quality.findings import Finding
from pvcore.pv.resampling.grids import ratio
from pvcore.pv.resampling.periods import Periods, periods_of
from pvcore.pv.site import Site
from pvcore.pv.solar.sun import sun_over
from pvcore.pv.stamps import DAY, HOUR

LEVELS = np.arange(1, 20) / 20
SEASONS = ["Dec–Feb", "Mar–May", "Jun–Aug", "Sep–Nov"]
MEASURED = 0.9  # of a day's expected energy, for the day to be judged


@dataclass(frozen=True, repr=False)
class Backtest:
    """Forecasts beside what happened. Scores are over daylight rows, without outages and caps.

    `predictions` has, in kW: actual, mean, lower, median and upper (5, 50 and 95 %), persistence
    and physics; then the row's `end`, and whether it is `scored`. `quantiles` has the levels 0.05
    to 0.95 for the same rows, and `daily` the actual, lower, median and upper kWh of each day.
    """

    site: Site
    predictions: pd.DataFrame
    quantiles: pd.DataFrame
    daily: pd.DataFrame
    findings: list[Finding]

    @classmethod
    def of(
        cls, forecast: Forecast, power: pd.Series, physics: np.ndarray | None = None
    ) -> "Backtest":
        """One forecast, against kW that are labelled by the starts of its rows."""
        site = forecast.timeline.site
        spans, rows, _ = forecast.timeline.distinct
        index, step = spans.starts.rename("time"), np.median(spans.hours) * HOUR
        table = forecast.to_frame().iloc[rows].set_axis(index)
        table.insert(0, "actual", power)
        # The tolerance finds a day that had 23 or 25 hours.
        yesterday = power.reindex(index - DAY, method="nearest", tolerance=step / 20)
        table["persistence"] = yesterday.to_numpy()
        table["physics"] = np.nan if physics is None else physics[rows]
        table["end"] = spans.ends
        lit = sun_over(site, index, step).lit
        known = table[["actual", "mean"]].notna().all(axis=1)
        table["scored"] = known & (lit > np.where(spans.hours < 3, 0.5, 0))
        periods = periods_of(forecast.timeline, "D")
        days = forecast.energy_in(periods).to_frame().drop(columns="mean")
        days.insert(0, "actual", measured_energy(periods, *table[["actual", "mean"]].to_numpy().T))
        return cls(site, table, forecast.quantile(LEVELS).iloc[rows].set_axis(index), days, [])

    @property
    def scores(self) -> pd.Series:
        """mae (of the median), rmse and bias (of the mean) and pinball, in kW; the coverage of the
        90 % interval; and the skills, which are the share of each rival's RMSE that is removed.
        """
        return pd.Series(self._score(self.predictions["scored"].to_numpy()))

    @property
    def by_hour(self) -> pd.DataFrame:
        """The scores for each local hour of the day."""
        return self._by(self.predictions.index.hour.to_numpy()).rename_axis("hour")

    @property
    def by_season(self) -> pd.DataFrame:
        """The scores for each three months."""
        table = self._by(self.predictions.index.month.to_numpy() % 12 // 3)
        return table.rename(index=dict(enumerate(SEASONS))).rename_axis("season")

    @property
    def reliability(self) -> pd.Series:
        """For each level, the share of actual values under that quantile; a tie counts half."""
        scored = self.predictions["scored"]
        above = np.sign(self.quantiles[scored].sub(self.predictions["actual"][scored], axis=0))
        return (1 + above.mean()) / 2

    def __repr__(self) -> str:
        scores, (first, last) = self.scores, self.predictions.index[[0, -1]]
        return (
            f"{scores['rows']:,.0f} daylight rows from {first:%Y-%m-%d} to {last:%Y-%m-%d}\n"
            f"MAE {scores['mae']:.4g} kW, RMSE {scores['rmse']:.4g} kW, "
            f"bias {scores['bias']:+.2g} kW, pinball loss {scores['pinball']:.4g} kW\n"
            f"The 90 % interval covers {100 * scores['coverage']:.1f} %\n"
            f"Skill: {100 * scores['skill_persistence']:.0f} % over persistence, "
            f"{100 * scores['skill_physics']:.0f} % over physics alone"
        )

    def _by(self, groups: np.ndarray) -> pd.DataFrame:
        scored = self.predictions["scored"].to_numpy()
        scores = {key: self._score(scored & (groups == key)) for key in np.unique(groups[scored])}
        return pd.DataFrame.from_dict(scores, orient="index")

    def _score(self, rows: np.ndarray) -> dict[str, float]:
        table = self.predictions[rows]
        actual = table["actual"]
        errors = table["mean"] - actual
        scores = {
            "rows": len(table),
            "mae": (table["median"] - actual).abs().mean(),
            "rmse": (errors**2).mean() ** 0.5,
            "bias": errors.mean(),
            "pinball": pinball_loss(actual, self.quantiles[rows], LEVELS),
            "coverage": actual.between(table["lower"], table["upper"]).mean(),
        }
        for rival in ("persistence", "physics"):
            theirs = ((table[rival] - actual) ** 2).sum()
            ours = (errors[table[rival].notna()] ** 2).sum()
            scores[f"skill_{rival}"] = 1 - (ours / theirs) ** 0.5 if theirs > 0 else np.nan
        return scores


def measured_energy(periods: Periods, measured: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The kWh of each period, from the kW measured and expected in its intervals.

    A short gap is taken to have run like the rest of its period, and a long one gives NaN.
    """
    hours, known, expected = periods.hours, np.isfinite(measured), np.nan_to_num(expected)
    total = hours @ expected
    share = np.where(total > 0, ratio(hours @ (expected * known), total), hours @ known > 0)
    return ratio(hours @ np.nan_to_num(measured), share * (periods.whole & (share >= MEASURED)))
