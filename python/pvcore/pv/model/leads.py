"""How a forecast's error grows with its lead time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pvcore.pv.forecast.levels import median_of
from pvcore.pv.model.alignment import AlignedWeather, align_weather
from pvcore.pv.model.inputs.features import Features
from pvcore.pv.model.learning.folds import FIRST_FIT, FOLD_EFFORT
from pvcore.pv.model.learning.training import train_learners
from pvcore.pv.model.plant import Plant
from pvcore.pv.quality.forecast_runs import issue_times, one_run, without_members
from pvcore.pv.quality.history import History
from pvcore.pv.stamps import HOUR, TICK, ticks

USUAL_DAYS = 20  # of held-out errors that the usual growth counts for
LONGEST = 10 * 24  # hours, past which a forecast gets no worse


@dataclass(frozen=True)
class LeadGrowth:
    """The error's variance rises in a straight line, beyond the lead that the model learnt from."""

    lead: float = 24.0  # hours
    per_day: float = 0.15  # as a share of the variance at that lead; assumed, where no runs tell

    @classmethod
    def fit(
        cls,
        weather: pd.DataFrame,
        history: History,
        plant: Plant,
        examples: tuple[Features, np.ndarray],
        seed: int,
        threads: int,
    ) -> "LeadGrowth":
        """Learners of the earlier days forecast the later ones, from runs of several ages."""
        site, (features, output) = history.sun.site, examples
        if issue_times(site, weather) is None:
            return cls()
        weather = without_members(weather)
        oldest = weather.index.value_counts().max() - 1
        if not oldest:
            leads = leads_of(align_weather(site, weather, history.timing, plant.columns, {}))
            return cls(max(float(np.median(leads)), 0.0))
        days, errors, ages = np.unique(features.days), {}, {}
        cut = days[int(FIRST_FIT * len(days))]
        early = features.days < cut
        learners = train_learners(
            features[early], output[early], site.latitude, FOLD_EFFORT, seed, threads
        )
        actual = pd.Series(plant.shares_of(history.power), history.sun.starts)
        for age in np.unique(np.linspace(0, oldest, 4).round().astype(int)):
            runs = one_run(site, weather, age)
            aligned = align_weather(site, runs, history.timing, plant.columns, {})
            rows, ahead = plant.describe(aligned.weather, aligned.sun)
            rows, ahead = rows[ahead.days >= cut], ahead[ahead.days >= cut]
            if len(rows):
                median = median_of(learners.quantiles(ahead, threads)).mean(axis=0)
                errors[age] = (actual.reindex(aligned.sun.starts[rows]) - median).abs()
                ages[age] = pd.Series(leads_of(aligned), aligned.sun.starts)
        paired = pd.DataFrame(errors).dropna()
        if paired.empty or not paired[0].any():
            return cls()
        hours = pd.DataFrame(ages).loc[paired.index].mean().to_numpy()
        later, added = (hours - hours[0]) / 24, (paired.mean() / paired[0].mean()) ** 2 - 1
        weights = later * (days >= cut).sum() / USUAL_DAYS
        growth = (weights @ added + cls.per_day) / (weights @ later + 1)
        return cls(max(float(hours[0]), 0.0), max(float(growth), 0.0))

    def applied(self, quantiles: np.ndarray, leads: np.ndarray, clear: np.ndarray) -> np.ndarray:
        """Rows × levels of kW, widened about their median but not past the `clear` sky's kW."""
        rows = leads > self.lead
        days = (np.minimum(leads[rows], LONGEST) - self.lead).clip(0) / 24
        own, widened = quantiles[rows], quantiles.copy()
        median = median_of(own)[:, None]
        wide = median + (own - median) * np.sqrt(1 + self.per_day * days)[:, None]
        widened[rows] = np.minimum(
            wide, np.maximum(own, np.maximum(clear[rows], own[:, -1])[:, None])
        )
        return widened

    def _check_state(self) -> None:
        if not (np.isfinite(self.lead) and 0 <= self.per_day < np.inf):
            raise ValueError("the growth of the model's error with lead time is impossible")


def leads_of(aligned: AlignedWeather) -> np.ndarray:
    """Hours to each of the model's rows from its issue, or else from now. Below 0 in the past."""
    starts = ticks(aligned.sun.starts)
    if aligned.issued is None:
        now = ticks(pd.DatetimeIndex([pd.Timestamp.now("UTC").floor("h")]))[0]
        return (starts - max(now, starts[0])) / (HOUR // TICK)
    own = ticks(aligned.starts)
    order = np.argsort(own)
    rows = order[(np.searchsorted(own[order], starts, "right") - 1).clip(0)]
    return (starts - ticks(aligned.issued)[rows]) / (HOUR // TICK)
