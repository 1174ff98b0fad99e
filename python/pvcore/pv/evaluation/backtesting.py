"""How good a model's forecasts would have been, rolling forward through a plant's history."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from pvcore._progress import Progress
from pvcore.learn.settings import check_count
from pvcore.pv.evaluation.replay import Records, Schedule, replay
from pvcore.pv.evaluation.scoring import Backtest
from pvcore.pv.model.model import PlantModel
from pvcore.pv.quality.caps import find_caps
from pvcore.pv.quality.checking import all_findings
from pvcore.pv.quality.history import History, prepare_history
from pvcore.pv.quality.values import peak_of
from pvcore.pv.resampling.grids import Spans
from pvcore.pv.site import Site
from pvcore.pv.stamps import intervals

FIRST_FIT = (14, 365)  # days: half of the history, within these bounds


def backtest(
    model: PlantModel,
    weather: pd.DataFrame,
    power: pd.Series | pd.DataFrame,
    folds: int = 4,
    start: str | pd.Timestamp | None = None,
    progress: Progress = None,
    *,
    gate: str | None = None,
    lead: str | pd.Timedelta | None = None,
) -> Backtest:
    """Cut a history's later days into folds, and forecast each from a fit on all that came before.

    With `gate` or `lead`, each forecast is a live one. It follows the measured power, and neither
    it nor its fit nor their repairs know of anything that came after it was issued.

    Parameters
    ----------
    model
        Gives the site and the settings. It need not be fitted, and is not changed.
    weather, power
        As for `PlantModel.fit`; power is in kW.
    folds
        How many times to fit and forecast.
    start
        The first day to forecast. By default the first fit gets half of the history, and at most
        a year.
    progress
        Called with the folds done and the folds in all.
    gate
        The time on the site's clock, such as "12:00", at which the whole next day is forecast.
    lead
        How long before its end each row is forecast, such as "1h". At a lead of one step, the row
        before is known.

    Returns
    -------
    Backtest
        The forecasts beside what happened, and their scores.
    """
    check_count(folds, "folds")
    schedule = Schedule.of(gate, lead)
    history = prepare_history(model.site, weather, power, model.label)
    every = Spans(*intervals(history.sun.starts, step=history.step))
    learner = PlantModel(**model.get_params())
    learner.label = model.label if schedule else "start"  # raw tables, or the history's rows
    parts, actual, top = [], history.power.copy(), peak_of(history.power.to_numpy())
    for first, stop in pairwise(_cuts(model.site, history, folds, start)):
        live = {}
        if schedule:
            records, spans = Records(model, weather, power), every[first:stop]
            issued = schedule.issued(spans)
            learner.fit(*records.history(issued[0]))
            forecast, physics, persistence = replay(learner, records, spans, issued)
            live = {"persistence": persistence, "issued": issued}
        else:
            learner.fit(history.weather.iloc[:first], history.power.iloc[:first])
            ahead = history.weather.iloc[first:stop][history.has_weather[first:stop]]
            forecast, physics = learner.predict(ahead), learner.predict_physics(ahead).to_numpy()
        # A forecast is of what the plant can give, so capped rows are no test of it.
        capped = find_caps(actual[forecast.index].to_numpy(), physics, top, history.step)
        actual[forecast.index[capped]] = np.nan
        part = Backtest.of(forecast, actual, physics)
        parts.append(replace(part, predictions=part.predictions.assign(**live)))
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
