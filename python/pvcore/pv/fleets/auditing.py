"""The audit of a plant, or of each plant in a fleet."""

import copy
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from pvcore._progress import Progress
from pvcore.pv.evaluation.auditing import audit_plant
from pvcore.pv.fleets.fleet import Fleet, Tables, by_name, fitted_models, reported, weathers_by_name
from pvcore.pv.fleets.workers import run_each
from pvcore.pv.model.model import PlantModel


def audit(
    model: PlantModel | Fleet,
    weather: Tables,
    power: pd.Series | Tables,
    level: float = 0.05,
    progress: Progress = None,
) -> pd.DataFrame:
    """Set each local day's energy against what a fitted model expects of that day's weather.

    Parameters
    ----------
    model
        A plant or a fleet, fitted on a healthy period.
    weather, power
        As for its `fit`: the weather's columns, and kW.
    level
        A day with no plainer cause is flagged if a healthy plant gives so little this seldom.
    progress
        For a fleet, called with the number of plants done and their total.

    Returns
    -------
    DataFrame
        A row a day, in kWh; for a fleet, indexed by plant and day. `expected` is the median, and
        `lower` to `upper` its 90 % interval. `probability` is that of so low an `actual` from a
        healthy plant. A `flagged` day has `lost` energy and a `cause`: "outage", "cap", "snow",
        "drop" (lasting) or "dip" (brief). Over a run of such days, `lost_lower` and `lost_upper`
        add up to the 90 % interval of its loss. What is left of `expected` is `scatter`. A day
        with a gap has NaN for these, is never flagged, and its expected energy is `unjudged`.
        `attrs["notes"]` says which rows of the data were moved or left out.

    See Also
    --------
    balance, losses
    """
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, not {level!r}")
    if isinstance(model, PlantModel):
        return audit_plant(model, weather, power, level)
    if not isinstance(model, Fleet):
        raise ValueError(f"model must be a PlantModel or a Fleet, not {type(model).__name__}")
    models = fitted_models(model)
    weathers, powers = weathers_by_name(model, weather), by_name(power, "powers")
    tasks = (
        (name, partial(_audit, plant, weathers.get(name), powers.get(name), level))
        for name, plant in models.items()
    )
    done = {x.name: x for x in run_each(tasks, len(models), model.n_jobs, progress, False)}
    failures = reported({name: x.failure for name, x in done.items()}, models, "audited")
    audits = {name: done[name].result for name in models if name not in failures}
    return joined(audits, dict(model.failures_) | failures)


def joined(audits: Mapping[Any, pd.DataFrame], failures: Mapping[Any, str]) -> pd.DataFrame:
    """The plants' days in one table. If their zones differ, its days are plain local dates."""
    zones = sorted({str(days.index.tz) for days in audits.values()})
    tables = [days if len(zones) == 1 else days.tz_localize(None) for days in audits.values()]
    table = pd.concat(tables)
    names = pd.Index(list(audits), name="plant", tupleize_cols=False)
    table.index = pd.MultiIndex.from_arrays([names.repeat(list(map(len, tables))), table.index])
    table.attrs = {
        "zones": zones,
        "notes": [f"{name}: {x}" for name, days in audits.items() for x in days.attrs["notes"]],
        "left_out": {str(name): why for name, why in failures.items()},
    }
    return table


def _audit(model: PlantModel, weather: Any, power: Any, level: float, threads: int) -> pd.DataFrame:
    if weather is None or power is None:
        raise ValueError(f"{'weathers' if weather is None else 'powers'} has no such name")
    model = copy.copy(model)
    model.n_jobs = threads
    return audit_plant(model, weather, power, level)
