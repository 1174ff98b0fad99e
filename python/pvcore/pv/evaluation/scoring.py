"""Forecasts set beside what happened, and their scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pvcore._words import number
from pvcore.learn.distributions.scores import pinball_loss
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.quality.findings import Finding
from pvcore.pv.quality.values import peak_of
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

    Parameters
    ----------
    site
        Where the plant stands.
    predictions
        By each row's start, in kW: actual, mean, lower, median and upper (5, 50 and 95 %),
        persistence and physics. Then the row's `end`, whether it is `scored`, and, with a gate or
        a lead, when it was `issued`.
    quantiles
        The levels 0.05 to 0.95 for the same rows, in kW.
    daily
        The actual, lower, median and upper kWh of each day.
    findings
        What was wrong with the data, as `check` reports it.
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
        """Score one forecast.

        Parameters
        ----------
        forecast
            Of power.
        power
            What happened, in kW, labelled by the starts of the forecast's rows.
        physics
            A rival's kW for each row of the forecast, for `skill_physics`.

        Returns
        -------
        Backtest
            With no findings.
        """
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
        nmae, nrmse and npinball are shares of `capacity`.
        """
        return pd.Series(self._score(self.predictions["scored"].to_numpy()))

    @cached_property
    def capacity(self) -> float:
        """In kW: the site's capacity, or else its kwp, or else the peak of the actual power."""
        return self.site.capacity or self.site.kwp or peak_of(self.predictions["actual"].to_numpy())

    @property
    def by_lead(self) -> pd.DataFrame:
        """The scores by the hours from a forecast's issue to the end of its row."""
        if "issued" not in self.predictions:
            raise ValueError("scores by lead time need a backtest with a gate or a lead")
        hours = ((self.predictions["end"] - self.predictions["issued"]) / HOUR).to_numpy()
        return self._by(hours if np.ptp(hours) == 0 else np.ceil(hours)).rename_axis("lead")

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
            f"As shares of {number(self.capacity)} kW: MAE {100 * scores['nmae']:.1f} %, "
            f"RMSE {100 * scores['nrmse']:.1f} %\n"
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
        for name in ("mae", "rmse", "pinball"):
            scores[f"n{name}"] = scores[name] / (self.capacity or np.nan)
        return scores


def measured_energy(periods: Periods, measured: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The kWh of each period, from the kW measured and expected in its intervals.

    A short gap is taken to have run like the rest of its period, and a long one gives NaN.
    """
    hours, known, expected = periods.hours, np.isfinite(measured), np.nan_to_num(expected)
    total = hours @ expected
    share = np.where(total > 0, ratio(hours @ (expected * known), total), hours @ known > 0)
    return ratio(hours @ np.nan_to_num(measured), share * (periods.whole & (share >= MEASURED)))
