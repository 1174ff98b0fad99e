"""Consumers' demand and the routes' costs, brought onto a forecast's intervals."""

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
from pvcore.transport.sources import read_cost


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


def read_market(timeline: Timeline, label: str, plants: pd.Index, demand: Any, cost: Any) -> Market:
    spans, rows, _ = timeline.distinct
    tables, tariff_at = _tariffs(cost, timeline)
    tables = [table.cost_ if isinstance(table, CostLearner) else table for table in tables]
    demand = _demand(demand, timeline, label, getattr(tables[0], "columns", None))
    consumers = demand.columns.rename("consumer")
    tariffs = np.stack([_matrix(table, plants, consumers) for table in tables])
    index = timeline.index[rows]
    return Market(index, spans.hours, plants, consumers, demand.to_numpy(), tariffs, tariff_at)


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


def _tariffs(cost: Any, timeline: Timeline) -> tuple[list[Any], np.ndarray]:
    """The costs that there are, and which of them holds at the middle of each interval."""
    spans, rows, _ = timeline.distinct
    if not isinstance(cost, Mapping):
        if isinstance(cost, pd.DataFrame | CostLearner) or np.ndim(cost) < 3:
            return [cost], np.zeros(len(spans), int)
        if len(cost) != len(timeline.index):
            raise ValueError(
                f"cost has {len(cost):,} matrices, and the forecast {len(timeline.index):,} rows"
            )
        return list(cost), rows

    middles = from_ticks(spans.middles, timeline.site.tz)
    if cost and all(isinstance(key, Real) and 0 <= float(key) < 24 for key in cost):
        if len(cost) > 1 and (spans.steps >= DAY // TICK).any():
            raise ValueError("cost varies by the hour, but the forecast's rows are whole days")
        hours = sorted(cost)
        # Before the day's first tariff, -1 picks the last of the day before.
        latest = np.searchsorted(hours, middles.hour + middles.minute / 60, side="right") - 1
        return [cost[hour] for hour in hours], latest
    if not isinstance(keys := pd.Index(list(cost)), pd.DatetimeIndex):
        raise ValueError(
            "a dict of costs must be keyed by hours from 0 to 23, or by time stamps; "
            "give the costs of plants × consumers as a DataFrame"
        )
    times = intake.zoned(timeline.site, keys, "cost")
    latest = np.searchsorted(np.sort(ticks(times)), spans.middles, side="right") - 1
    if latest[0] < 0:
        raise ValueError(f"cost starts at {times.min()}, after the forecast's {spans.starts[0]}")
    return list(cost.values()), times.argsort()[latest]


def _matrix(cost: Any, plants: pd.Index, consumers: pd.Index) -> Floats:
    shape = len(plants), len(consumers)
    if isinstance(cost, pd.DataFrame):
        rows = positions(cost.index, plants, "cost", "the fleet")
        cost = cost.iloc[rows, positions(cost.columns, consumers, "cost", "demand")]
    matrix = np.full(shape, float(cost)) if isinstance(cost, Real) else read_cost(cost)
    if matrix.shape != shape:
        raise ValueError(f"cost must be plants × consumers, {shape}, not {matrix.shape}")
    if (wrong := ~(matrix > -np.inf)).any():
        row, column = np.argwhere(wrong)[0]
        raise ValueError(
            f"cost is {matrix[row, column]} from {plants.tolist()[row]!r} to "
            f"{consumers.tolist()[column]!r}; give a number, or inf to forbid the route"
        )
    return matrix
