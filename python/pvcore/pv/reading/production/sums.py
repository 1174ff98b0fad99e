"""Adding up columns and devices, and telling a total from its parts."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pvcore.files import is_total
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading
from pvcore.pv.reading.production.measuring import Production
from pvcore.pv.stamps import DAY, HOUR, TICK, duration, ticks, usual_step

# How far a total may lie from the sum of the others, row by row. A meter has losses; but among
# "Inverter 1" to "Inverter 3", one may well be as large as the other two.
_NAMED_TOTAL, _UNNAMED_TOTAL, _NUMBERED_TOTAL = 0.1, 0.01, 0.001


def add_columns(outputs: list[Production]) -> pd.DataFrame:
    """A blank beside a value is no flow. Where a counter tells nothing, the sum is unknown."""
    if len(outputs) == 1:
        return outputs[0].frame
    both = pd.concat([each.frame for each in outputs], axis=1, sort=True)
    total = pd.DataFrame({x: both[x].sum(axis=1, min_count=1) for x in ("power", "energy")})
    for each in outputs:
        if each.kind == "counter":
            total.loc[each.frame.index[each.frame["power"].isna()], "power"] = np.nan
    return total


def add_devices(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The inverters' sum. Its power is unknown while one of them is silent."""
    if len(frames) == 1:
        return next(iter(frames.values()))
    every = _on_one_beat(frames)
    by_time = every.drop(columns="device").groupby("time")
    total = by_time.mean()
    total[["power", "energy"]] = by_time[["power", "energy"]].sum(min_count=1)
    lives = every.dropna(subset="power").groupby("device")["time"].agg(["min", "max"])
    in_service = pd.Index(lives["min"]).sort_values().searchsorted(total.index, "right")
    in_service -= pd.Index(lives["max"]).sort_values().searchsorted(total.index, "left")
    total["power"] = total["power"].where(by_time["power"].count() >= in_service)
    return total


def side_by_side(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each device's power in a column."""
    every = _on_one_beat({name: frame[["power", "energy"]] for name, frame in frames.items()})
    powers = every.pivot(index="time", columns="device", values="power")
    return powers.reindex(columns=range(len(frames))).set_axis(list(frames), axis=1)


def total_among(frames: Mapping[str, pd.DataFrame]) -> str | None:
    """The one that is the sum of the others, if any is."""
    if len(frames) < 2:
        return None
    if labelled := [name for name in frames if is_total(Heading.of(name).words)]:
        return labelled[0]
    powers = side_by_side(frames)
    complete = powers.dropna()  # a silent device makes any sum too small
    powers = complete if (complete.max(axis=1) > 0).sum() >= 3 else powers
    largest = str(powers.sum().idxmax())
    others = powers.drop(columns=largest).sum(axis=1, min_count=1)
    named = [name for name in frames if Heading.of(name).says(words.TOTAL)] == [largest]
    if not named and (powers.sum() > 0).sum() < 3:  # twins are no total and part
        return None
    numbered = len({re.sub(r"\d+", "", name) for name in frames}) == 1 and not largest.isdigit()
    tolerance = _NAMED_TOTAL if named else _NUMBERED_TOTAL if numbered else _UNNAMED_TOTAL
    apart = ((powers[largest] - others).abs() / others)[others > 0.1 * others.max()]
    return largest if apart.quantile(0.7) < tolerance else None


def step_of(frame: pd.DataFrame) -> pd.Timedelta | None:
    return usual_step(frame.index) if len(frame) > 1 else None


def _on_one_beat(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The rows of all, with a `device` number and a `time` at the longest of their steps."""
    every = pd.concat(frames.values(), keys=range(len(frames)), names=["device", "time"])
    every = every.reset_index()
    own = list(map(step_of, frames.values()))
    steps = sorted(filter(None, own))
    if not steps or steps[0] >= DAY:
        return every
    step = max(each for each in steps if each <= HOUR or each == steps[0])
    for (name, frame), its in zip(frames.items(), own, strict=True):
        if its and its > step and len(frame) > 3:
            raise ValueError(
                f"{name!r} has steps of {duration(its)} and other devices of {duration(step)}, "
                "so they cannot be added; export all at the same step"
            )
    times = pd.DatetimeIndex(every["time"])
    if not np.ptp(ticks(times) % (step // TICK)):
        return every
    utc = times.tz_convert("UTC")
    finer = np.array([bool(its and its < step) for its in own])[every["device"]]
    every["time"] = (
        utc.round(step).where(~finer, utc.round(steps[0]).floor(step)).tz_convert(times.tz)
    )
    by_both = every.groupby(["device", "time"])
    return by_both.mean().assign(energy=by_both["energy"].sum(min_count=1)).reset_index()
