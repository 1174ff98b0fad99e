"""Many plants, fitted and forecast together."""

import copy
import warnings
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from pvcore._progress import Progress
from pvcore._threads import thread_count
from pvcore.pv.fleets.allocation import Allocation, allocate
from pvcore.pv.fleets.forecast import FleetForecast
from pvcore.pv.fleets.market import read_market
from pvcore.pv.fleets.members import Member
from pvcore.pv.fleets.metered import read_metered
from pvcore.pv.fleets.workers import failures_in_words, run_each
from pvcore.pv.model.model import PlantModel
from pvcore.transport.labels import listed

Tables: TypeAlias = Mapping[Any, Any] | pd.DataFrame


class Fleet:
    """Plants by name. They may differ in history, step, zone, label and weather columns.

    Parameters
    ----------
    models
        A `PlantModel` for each name. If all are fitted already, the fleet can predict at once.
    n_jobs
        Workers; by default every core, or what `joblib.parallel_config` says.
        Results do not depend on it.

    Attributes
    ----------
    models
        A Series of the models by name. `fit` puts fitted copies here.
    failures_
        Why each plant that `fit` could not learn failed, by name.
    """

    def __init__(self, models: Mapping[Any, PlantModel], *, n_jobs: int | None = None) -> None:
        if not isinstance(models, Mapping | pd.Series):
            raise ValueError(f"models must be a dict by name, not {type(models).__name__}")
        self.models = _series(dict(models))
        self.n_jobs = n_jobs
        self.failures_ = _series({})
        self._check_state()

    def __repr__(self) -> str:
        failed = f", of which {len(self.failures_):,} failed" if len(self.failures_) else ""
        return f"Fleet({len(self.models):,} plants{failed})"

    def fit(self, weathers: Tables, powers: Tables, progress: Progress = None) -> Self:
        """Fit every plant. One that fails is named in a warning, and the others are kept.

        Parameters
        ----------
        weathers
            A dict of tables by name, or one table for all plants, as for `PlantModel.fit`.
        powers
            In kW: a dict of Series by name, or a table with a column for each plant.
        progress
            Is called with the number of plants done, and their total.

        Returns
        -------
        Fleet
            This one, fitted.
        """
        weathers, powers = weathers_by_name(self, weathers), by_name(powers, "powers")
        given, failures = dict(self.models), {}
        tasks = (
            (name, partial(_fit, model.get_params(), weathers.get(name), powers.get(name)))
            for name, model in given.items()
        )
        for name, model, failure in run_each(tasks, len(given), self.n_jobs, progress):
            failures[name] = failure
            if failure is None:
                self.models[name] = model
        self.failures_ = _series(reported(failures, given, "fitted"))
        return self

    def predict(
        self, weathers: Tables, progress: Progress = None, *, measured: Tables | None = None
    ) -> FleetForecast:
        """Forecast each plant, and their total.

        Parameters
        ----------
        weathers, progress
            As for `fit`.
        measured
            The power up to now, like `powers` in `fit`; see `PlantModel.predict`. A plant that
            has none is forecast from its weather alone, as the forecast's `notes` then say.

        Returns
        -------
        FleetForecast
            In kW.
        """
        weathers = weathers_by_name(self, weathers)
        models = fitted_models(self)
        powers = measured_by_name(list(self.models.index), measured)
        tasks = (
            (name, partial(_predict, model, weathers.get(name), powers.get(name)))
            for name, model in models.items()
        )
        # Sending a model to another process takes longer than its forecast does.
        outcomes = list(run_each(tasks, len(models), self.n_jobs, progress, in_processes=False))
        failures = reported({x.name: x.failure for x in outcomes}, models, "forecast")
        members = {x.name: x.result for x in outcomes}
        return FleetForecast(
            {name: members[name] for name in models if name not in failures},
            dict(self.failures_) | failures,
        )

    def allocate(
        self,
        powers: Tables,
        demand: Any,
        cost: Any,
        *,
        capacity: Any = None,
        period: str | None = None,
        ties: str = "even",
        progress: Progress = None,
    ) -> Allocation:
        """Share metered output among consumers at least cost, to settle a past period.

        The fleet need not be fitted: its models give each plant's site, and what its stamps mark.

        Parameters
        ----------
        powers
            The metered output in kW, as for `fit`. A Series named "energy" holds kWh a row.
        demand, cost, capacity, ties, progress
            As for `FleetForecast.allocate`: demand and capacities are in kW, and costs are per kWh.
        period
            The local month, day or year to settle, such as "2024-06". By default, the span of the
            demand if it has times, and otherwise that of the output.

        Returns
        -------
        Allocation
            In kWh, at the longest step of any plant or of the demand.
        """
        models = dict(self.models)
        timeline, label, power = read_metered(models, by_name(powers, "powers"), demand, period)
        market = read_market(timeline, label, self.models.index, demand, cost, capacity)
        gaps = np.isnan(power)
        names = listed(self.models.index[gaps.any(axis=1)].tolist())
        lacking = {f"the output of {names} is not known": gaps.any(axis=0)}
        supplies = iter([(slice(0, 1), np.nan_to_num(power)[..., None])])
        return allocate(market, lacking, supplies, 1, ties, self.n_jobs, progress)

    def without(self, *names: Hashable) -> "Fleet":
        """Leave plants out.

        Parameters
        ----------
        *names
            The plants to leave out.

        Returns
        -------
        Fleet
            A new one, with the others' fits.
        """
        if unknown := [name for name in names if name not in self.models.index]:
            raise ValueError(f"the fleet has no plant {unknown[0]!r}")
        rest = Fleet(self.models.drop(list(names)), n_jobs=self.n_jobs)
        rest.failures_ = self.failures_.drop(list(names), errors="ignore")
        return rest

    def _check_state(self) -> None:
        thread_count(self.n_jobs)
        if self.models.empty:
            raise ValueError("a fleet needs at least one plant")
        for name, model in self.models.items():
            if not isinstance(model, PlantModel):
                raise ValueError(f"plant {name!r} must be a PlantModel, not {type(model).__name__}")
        if not (self.models.index.is_unique and self.failures_.index.isin(self.models.index).all()):
            raise ValueError("the names of the fleet's plants do not agree")


def fitted_models(fleet: Fleet) -> dict[Any, PlantModel]:
    """The plants that did not fail, by name."""
    models = dict(fleet.models.drop(fleet.failures_.index))
    if not any(hasattr(model, "timing_") for model in models.values()):
        raise ValueError("this Fleet is not fitted yet: call fit(weathers, powers) first")
    return models


def weathers_by_name(fleet: Fleet, weathers: Tables) -> Tables:
    """One table stands for every plant's weather."""
    if isinstance(weathers, pd.DataFrame) and weathers.columns.nlevels == 1:
        return dict.fromkeys(fleet.models.index, weathers)
    return by_name(weathers, "weathers")


def measured_by_name(names: list[Any], measured: Tables | None) -> dict[Any, Any]:
    """Each plant's readings, which are empty if it has none."""
    if measured is None:
        return {}
    measured = by_name(measured, "measured")
    if not any(name in measured for name in names):
        raise ValueError(f"measured power is not given for any of the plants, {listed(names)}")
    return {name: measured.get(name, pd.Series(dtype=float)) for name in names}


def _series(values: dict[Any, Any]) -> pd.Series:
    names = pd.Index(list(values), name="plant", tupleize_cols=False)
    return pd.Series(list(values.values()), names, dtype=object)


def by_name(tables: Tables, what: str) -> Tables:
    if not isinstance(tables, Mapping | pd.DataFrame):
        raise ValueError(f"{what} must be a dict by name or a table, not {type(tables).__name__}")
    return tables


def _fit(settings: dict[str, Any], weather: Any, power: Any, threads: int) -> PlantModel:
    if weather is None or power is None:
        raise ValueError(f"{'weathers' if weather is None else 'powers'} has no such name")
    fitted = PlantModel(**settings)
    fitted.n_jobs = threads
    fitted.fit(weather, power).n_jobs = settings["n_jobs"]
    return fitted


def _predict(model: PlantModel, weather: Any, measured: Any, threads: int) -> Member:
    if weather is None:
        raise ValueError("weathers has no such name")
    model = copy.copy(model)
    model.n_jobs = threads
    return Member.of(model, weather, measured)


def reported(outcomes: dict[Any, str | None], order: Mapping[Any, Any], verb: str) -> dict:
    """The failures in the plants' order. They are a warning, or an error if nothing is left."""
    failures = {name: why for name in order if (why := outcomes[name]) is not None}
    if len(failures) == len(order):
        raise ValueError(f"no plant could be {verb}: {failures_in_words(failures)}")
    if failures:
        count = f"{len(failures):,} of {len(order):,} plants could not be {verb}"
        warnings.warn(f"{count}: {failures_in_words(failures)}", stacklevel=3)
    return failures
