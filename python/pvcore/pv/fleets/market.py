"""Consumers' demand and the routes' costs and limits, brought onto a fleet's intervals."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pvcore._arrays import Floats
from pvcore.pv.fleets.members import WHOLE
from pvcore.pv.quality import intake
from pvcore.pv.resampling.grids import Spans, overlap, ratio
from pvcore.pv.resampling.periods import Timeline
from pvcore.pv.stamps import DAY, TICK, from_ticks, intervals, ticks
from pvcore.transport.labels import positions
from pvcore.transport.learning.learner import CostLearner
from pvcore.transport.values import numbers


@dataclass(frozen=True)
class Market:
    """On the intervals of a forecast, in order of time."""

    index: pd.Index
    hours: Floats
    plants: pd.Index
    consumers: pd.Index
    demand: Floats  # intervals × consumers of kW; NaN where it is not given
    tariffs: Floats  # any number × plants × consumers, per kWh
    tariff_at: np.ndarray  # the one in force in each interval
    capacities: Floats  # any number × plants × consumers of kW; inf for no limit
    capacity_at: np.ndarray


def read_market(
    timeline: Timeline, label: str, plants: pd.Index, demand: Any, cost: Any, capacity: Any
) -> Market:
    spans, rows, _ = timeline.distinct
    tables, tariff_at = _in_time(cost, timeline, "cost")
    tables = [table.cost_ if isinstance(table, CostLearner) else table for table in tables]
    demand = _demand(demand, timeline, label, getattr(tables[0], "columns", None))
    consumers = demand.columns.rename("consumer")
    tariffs = np.stack([_matrix(table, plants, consumers, "cost") for table in tables])
    tables, capacity_at = _in_time(np.inf if capacity is None else capacity, timeline, "capacity")
    capacities = np.stack([_matrix(table, plants, consumers, "capacity") for table in tables])
    routes = tariffs, tariff_at, capacities, capacity_at
    index = timeline.index[rows]
    return Market(index, spans.hours, plants, consumers, demand.to_numpy(), *routes)


def by_time(demand: Any) -> Any:
    """A DataFrame if the demand has times, and a Series if it is a dict without them."""
    if isinstance(demand, Mapping):
        in_time = any(isinstance(each, pd.Series) for each in demand.values())
        demand = (pd.DataFrame if in_time else pd.Series)(dict(demand))
    if isinstance(demand, pd.Series) and isinstance(demand.index, pd.DatetimeIndex):
        return demand.to_frame()
    return demand


def _demand(demand: Any, timeline: Timeline, label: str, names: pd.Index | None) -> pd.DataFrame:
    """Intervals × consumers. Unlabelled demand takes the cost's `names`, by position."""
    spans, rows, _ = timeline.distinct
    demand = by_time(demand)
    if isinstance(demand, pd.DataFrame):
        table = _amounts(demand)
        if table.index.equals(timeline.index):
            return table.iloc[rows]
        return pd.DataFrame(_regridded(table, timeline, label), columns=table.columns)

    shape = np.shape(demand)
    if len(shape) != 1 and shape[:-1] != (len(timeline.index),):
        raise ValueError(
            "demand must be a table of times × consumers, or one amount for each consumer; "
            f"it has shape {shape}, and the forecast has {len(timeline.index):,} rows"
        )
    names = demand.index if isinstance(demand, pd.Series) else names
    names = names if names is not None and len(names) == shape[-1] else None
    table = _amounts(pd.DataFrame(np.atleast_2d(demand), columns=names))
    if len(shape) == 1 and table.isna().any(axis=None):
        raise ValueError(f"the demand of {table.isna().any().idxmax()!r} is NaN; give 0 for none")
    return table.iloc[rows if len(shape) == 2 else np.zeros(len(spans), int)]


def _amounts(table: pd.DataFrame) -> pd.DataFrame:
    if table.columns.empty or table.columns.has_duplicates:
        raise ValueError("demand must name at least one consumer, and each of them once")
    values = [intake.floats(column, "demand") for _, column in table.items()]
    table = pd.DataFrame(np.transpose(values), table.index, table.columns)
    wrong = ((table < 0) | (table == np.inf)).to_numpy()
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        when = f" at {table.index[row]}" if len(table) > 1 else ""
        raise ValueError(
            f"the demand of {table.columns.tolist()[column]!r}{when} is "
            f"{table.iloc[row, column]:g}; it must be finite and not negative"
        )
    return table


def _regridded(table: pd.DataFrame, timeline: Timeline, label: str) -> Floats:
    """Means over the forecast's intervals; NaN where the table does not cover one."""
    spans = timeline.distinct[0]
    table = intake.in_order(table.set_axis(intake.zoned(timeline.site, table.index, "demand")))
    step = intake.step_of(table.index, "demand") if len(table) > 1 else spans.steps[0] * TICK
    shares = overlap(Spans(*intervals(table.index, label, step)), spans)
    covered = shares.sum(axis=1)[:, None]
    return ratio(shares @ table.to_numpy(), np.where(covered < WHOLE, 0, covered))


def _in_time(given: Any, timeline: Timeline, name: str) -> tuple[list[Any], np.ndarray]:
    """The costs or capacities that there are, and which holds at the middle of each interval."""
    spans, rows, _ = timeline.distinct
    if not isinstance(given, Mapping):
        if isinstance(given, pd.DataFrame | CostLearner) or np.ndim(given) < 3:
            return [given], np.zeros(len(spans), int)
        if len(given) != len(timeline.index):
            raise ValueError(
                f"{name} has {len(given):,} matrices, for {len(timeline.index):,} rows"
            )
        return list(given), rows

    middles = from_ticks(spans.middles, timeline.site.tz)
    if given and all(isinstance(key, Real) and 0 <= float(key) < 24 for key in given):
        if len(given) > 1 and (spans.steps >= DAY // TICK).any():
            raise ValueError(f"{name} varies by the hour, but the rows are whole days")
        hours = sorted(given)
        # Before the day's first tariff, -1 picks the last of the day before.
        latest = np.searchsorted(hours, middles.hour + middles.minute / 60, side="right") - 1
        return [given[hour] for hour in hours], latest
    if not isinstance(keys := pd.Index(list(given)), pd.DatetimeIndex):
        raise ValueError(
            f"{name} as a dict must be keyed by hours from 0 to 23, or by time stamps; "
            "give one of plants × consumers as a DataFrame"
        )
    times = intake.zoned(timeline.site, keys, name)
    latest = np.searchsorted(np.sort(ticks(times)), spans.middles, side="right") - 1
    if latest[0] < 0:
        raise ValueError(
            f"{name} starts at {times.min()}, after the first interval's {spans.starts[0]}"
        )
    return list(given.values()), times.argsort()[latest]


def _matrix(given: Any, plants: pd.Index, consumers: pd.Index, name: str) -> Floats:
    shape = len(plants), len(consumers)
    if isinstance(given, pd.DataFrame):
        rows = positions(given.index, plants, name, "the fleet")
        given = given.iloc[rows, positions(given.columns, consumers, name, "demand")]
    matrix = np.full(shape, float(given)) if isinstance(given, Real) else numbers(given, name)
    if matrix.shape != shape:
        raise ValueError(f"{name} must be plants × consumers, {shape}, not {matrix.shape}")
    if (wrong := ~(matrix > -np.inf if name == "cost" else matrix >= 0)).any():
        row, column = np.argwhere(wrong)[0]
        advice = (
            "a number, or inf to forbid the route" if name == "cost" else "kW, or inf for no limit"
        )
        raise ValueError(
            f"{name} is {matrix[row, column]} from {plants.tolist()[row]!r} to "
            f"{consumers.tolist()[column]!r}; give {advice}"
        )
    return np.asarray(matrix, np.float64)
