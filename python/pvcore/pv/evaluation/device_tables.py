"""The caller's table of devices, checked and cleaned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pvcore.pv.evaluation.peers import Calendar
from pvcore.pv.quality.findings import runs, within
from pvcore.pv.quality.intake import floats, in_order, step_of
from pvcore.pv.quality.values import SPIKE, peak_of
from pvcore.pv.stamps import HOUR, usual_step

Powers: TypeAlias = pd.DataFrame | Mapping[Any, pd.Series]

LONGEST_FLAT = 16 * HOUR  # no sun feeds one value for longer
MOST_YEARS = 50


@dataclass(frozen=True)
class Devices:
    """Every device's output on the same rows: those on which any has some."""

    names: pd.Index
    power: np.ndarray  # devices × rows of kW; NaN in gaps
    tops: np.ndarray  # the kW that each reaches
    step: pd.Timedelta
    calendar: Calendar
    dates: pd.DatetimeIndex  # the start of each day, from the first to the last

    @classmethod
    def of(cls, powers: Powers) -> "Devices":
        table = _on_one_step(_checked(powers))
        index, step = table.index, step_of(table.index, "powers")
        power = np.empty(table.shape[::-1], np.float32)
        tops = np.empty(len(power))
        for at, (name, column) in enumerate(table.items()):
            power[at], tops[at] = _cleaned(floats(column, f"the device {name!r}"), step)
        lit = (power > 0).any(axis=0)  # the night says nothing, and is half of the work
        if not lit.any():
            raise ValueError("no two devices have output at the same time: powers is never above 0")
        index = index[lit]
        local = index.tz_localize(None).normalize()
        day = (local - local[0]).days.to_numpy()
        hour = (index if index.tz is None else index.tz_convert("UTC")).hour.to_numpy()
        calendar = Calendar(day, hour * (step < 12 * HOUR), step / HOUR, day[-1] + 1)
        dates = pd.date_range(local[0], local[-1], name="day").tz_localize(
            index.tz, ambiguous=np.ones(day[-1] + 1, bool), nonexistent="shift_forward"
        )
        names = pd.Index(list(table.columns), name="device", tupleize_cols=False)
        return cls(names, power.compress(lit, axis=1), tops, step, calendar, dates)


def _checked(powers: Powers) -> pd.DataFrame:
    table = pd.DataFrame(dict(powers)) if isinstance(powers, Mapping) else powers
    if not isinstance(table, pd.DataFrame) or table.shape[1] < 2:
        raise ValueError("powers must be a table with a column for each of at least two devices")
    if not isinstance(table.index, pd.DatetimeIndex):
        raise ValueError("powers must be indexed by time stamps (a pandas DatetimeIndex)")
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"powers has more than one column named {name!r}")
    table = in_order(table[table.index.notna()] if table.index.hasnans else table)
    if table.empty:
        raise ValueError("powers has no rows")
    if (last := table.index[-1]).year - (first := table.index[0]).year > MOST_YEARS:
        raise ValueError(
            f"powers runs from {first:%Y-%m-%d} to {last:%Y-%m-%d}; the limit is {MOST_YEARS} years"
        )
    return table


def _on_one_step(table: pd.DataFrame) -> pd.DataFrame:
    """Loggers that stamp at different times or steps are averaged over the longest step."""
    step = step_of(table.index, "powers")
    given = (column.notna().to_numpy() for _, column in table.items())
    steps = [usual_step(table.index[rows]) for rows in given if 20 < rows.sum() < 0.7 * len(rows)]
    longest = min(max(steps, default=step), HOUR)
    if longest <= step:
        return table
    index = table.index if table.index.tz is None else table.index.tz_convert("UTC")
    means = table.groupby(index.floor(longest)).mean()
    return means if table.index.tz is None else means.tz_convert(table.index.tz)


def _cleaned(kw: np.ndarray, step: pd.Timedelta) -> tuple[np.ndarray, float]:
    """With gaps for codes, spikes, stuck values and a frozen counter; and its top kW."""
    kw = np.where(np.isfinite(kw), kw, np.nan)
    top = peak_of(kw)
    spike = kw > SPIKE * top
    firsts, stops = runs(kw[:-1] <= 0)
    frozen = within(firsts[spike[stops]], stops[spike[stops]], len(kw))
    firsts, lasts = runs((kw[1:] == kw[:-1]) & (kw[1:] > 0.02 * top))
    long = lasts - firsts >= max(LONGEST_FLAT / step, 3)
    stuck = within(firsts[long], lasts[long] + 1, len(kw))
    return np.where(spike | frozen | stuck | (kw < -0.2 * top), np.nan, kw.clip(0)), top
