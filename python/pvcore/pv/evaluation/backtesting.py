"""How good a model's forecasts would have been, rolling forward through a plant's history."""

from itertools import pairwise

import numpy as np
import pandas as pd

from pvcore._progress import Progress
from pvcore.learn.settings import check_count
from pvcore.pv.evaluation.scoring import Backtest
from pvcore.pv.model.model import PlantModel
from pvcore.pv.quality.caps import find_caps
from pvcore.pv.quality.checking import all_findings
from pvcore.pv.quality.history import History, prepare_history
from pvcore.pv.quality.values import peak_of
from pvcore.pv.site import Site

FIRST_FIT = (14, 365)  # days: half of the history, within these bounds


def backtest(
    model: PlantModel,
    weather: pd.DataFrame,
    power: pd.Series | pd.DataFrame,
    folds: int = 4,
    start: str | pd.Timestamp | None = None,
    progress: Progress = None,
) -> Backtest:
    """Cut the days from `start` into `folds`, and forecast each from a fit on all that came before.

    `model` gives the settings; it need not be fitted, and is not changed. By default `start`
    leaves half of the history, and at most a year, for the first fit.
    """
    check_count(folds, "folds")
    history = prepare_history(model.site, weather, power, model.label)
    learner = PlantModel(**{**model.get_params(), "label": "start"})
    parts, actual, top = [], history.power.copy(), peak_of(history.power.to_numpy())
    for first, stop in pairwise(_cuts(model.site, history, folds, start)):
        learner.fit(history.weather.iloc[:first], history.power.iloc[:first])
        ahead = history.weather.iloc[first:stop][history.has_weather[first:stop]]
        physics = learner.predict_physics(ahead).to_numpy()
        # A forecast is of what the plant can give, so capped rows are no test of it.
        capped = find_caps(actual[ahead.index].to_numpy(), physics, top, history.step)
        actual[ahead.index[capped]] = np.nan
        parts.append(Backtest.of(learner.predict(ahead), actual, physics))
        if progress:
            progress(len(parts), folds)
    return Backtest(
        model.site,
        pd.concat(part.predictions for part in parts),
        pd.concat(part.quantiles for part in parts),
        pd.concat(part.daily for part in parts),
        all_findings(history),
    )


def _cuts(site: Site, history: History, folds: int, start: str | pd.Timestamp | None) -> list[int]:
    """The first row of each fold, and the end. The folds have equally many days with data."""
    dates = pd.DatetimeIndex(history.sun.dates.astype("M8[D]"))
    days = dates[history.usable].unique()
    if start is None:
        first = int(np.clip(len(days) // 2, *FIRST_FIT))
    else:
        time = pd.Timestamp(start)
        first = days.searchsorted(time.tz_convert(site.tz).tz_localize(None) if time.tz else time)
    if first < FIRST_FIT[0] or len(days) - first < folds:
        raise ValueError(
            f"a backtest needs {FIRST_FIT[0]} days of data for the first fit and a day for each of "
            f"its {folds} folds, but has {min(first, len(days))} and {max(len(days) - first, 0)}"
        )
    firsts = [part[0] for part in np.array_split(days[first:].to_numpy(), folds)]
    return [*dates.searchsorted(firsts), len(dates)]
