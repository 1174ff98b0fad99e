"""An audit's books: expected energy is actual, plus losses, plus scatter, plus the unjudged."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

CAUSES = ("outage", "cap", "snow", "drop", "dip")
SMALLEST_LOSS = 0.02  # of a usual day's energy; a smaller loss is never flagged
Z90 = 1.645  # deviations from the middle of a 90 % interval to its ends
DULL_SPELL = 4  # days on which a cap may not bind, and yet be the same cap


class Loss(NamedTuple):
    """Each day's kWh that one cause took, with the two parts of its standard error."""

    kwh: np.ndarray
    scatter: np.ndarray | float  # differs from day to day
    bias: np.ndarray | float  # is the same way on each day of a run


def ledger(
    index: pd.Index,
    expected: np.ndarray,
    actual: np.ndarray,
    losses: Mapping[str, Loss],
    missed: np.ndarray | float = 0.0,
) -> pd.DataFrame:
    """A row for each consecutive day. A day's losses are all put down to the largest of them.

    `missed` is further expected energy, on rows of the day that were not measured.
    """
    judged = np.isfinite(expected + actual)
    amounts = np.where(judged, np.nan_to_num([loss.kwh for loss in losses.values()]), 0)
    lost = amounts.sum(axis=0)
    flagged = lost > 0
    cause = np.where(flagged, np.array(list(losses))[amounts.argmax(axis=0)], "")
    run = _runs(cause, judged)[flagged]
    variance = sum(np.square(loss.scatter) for loss in losses.values()) + np.zeros(len(lost))
    bias = sum(loss.bias for loss in losses.values()) + np.zeros(len(lost))
    # Each day gets its share of its run's margin, so that the bounds add up as the kWh do.
    total, variance, bias = (np.bincount(run, x[flagged])[run] for x in (lost, variance, bias))
    margin = np.zeros(len(lost))
    margin[flagged] = Z90 * np.sqrt(variance + bias**2) / total
    lost = np.where(judged, lost, np.nan)
    columns = {
        "expected": expected + missed,
        "actual": np.where(judged, actual, np.nan),
        "flagged": flagged,
        "lost": lost,
        "cause": cause,
        "lost_lower": lost * (1 - margin).clip(0),
        "lost_upper": lost * (1 + margin),
        "scatter": expected - actual - lost,
        "unjudged": np.where(judged, 0, expected) + missed,
    }
    return pd.DataFrame(columns, index.rename("day"))


def _runs(cause: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """A number for each run of one cause, which only a sound day ends; -1 on days with no loss."""
    ends = judged & (cause == "")
    sound = np.cumsum(ends)
    run = np.full(len(cause), -1)
    for name in dict.fromkeys(cause[cause != ""].tolist()):
        days = np.flatnonzero(cause == name)
        new = np.diff(sound[days]) > DULL_SPELL * (name == "cap")
        if name in ("outage", "snow", "dip"):  # two of these within a drop are two
            new |= np.diff(np.cumsum(judged)[days]) > 1
        run[days] = run.max() + 1 + np.append(0, np.cumsum(new))
    return run


def losses(days: pd.DataFrame) -> pd.DataFrame:
    """The runs of losses in an audit, each with its cause.

    Parameters
    ----------
    days
        The result of `audit`, or of `audit_devices` with `by_day=True`.

    Returns
    -------
    DataFrame
        A row for each run, in order of time: its `first` and `last` day, how many flagged `days`
        it has, their `expected`, `actual` and `lost` kWh, the `cause`, and the 90 % interval of
        the loss, `lost_lower` to `lost_upper`. For several plants or devices, the first column
        names them.
    """
    _require_audit(days)
    flagged, several = days["flagged"].to_numpy(bool), days.index.nlevels > 1
    cause = np.where(flagged, days["cause"].to_numpy(str), "")
    judged, run = days["actual"].notna().to_numpy(), np.full(len(days), -1)
    for rows in days.groupby(level=0).indices.values() if several else [np.arange(len(days))]:
        run[rows] = _runs(cause[rows], judged[rows])
    table = days[flagged].reset_index(names=[*days.index.names[:-1], "day"])
    sums = {name: (name, "sum") for name in ("expected", "actual", "lost")}
    bounds = {name: (name, "sum") for name in ("lost_lower", "lost_upper")}
    found = table.groupby([*days.index.names[:-1], run[flagged]], sort=False).agg(
        first=("day", "first"),
        last=("day", "last"),
        days=("day", "size"),
        **sums,
        cause=("cause", "first"),
        **bounds,
    )
    return (found.reset_index(0) if several else found).reset_index(drop=True)


def balance(days: pd.DataFrame, by: str | None = None) -> pd.Series | pd.DataFrame:
    """The books of an audit: `expected` = `actual` + `lost` + `scatter` + `unjudged`.

    Parameters
    ----------
    days
        The result of `audit`, or of `audit_devices` with `by_day=True`.
    by
        None for the whole; "month" or "year" for a row each; or "plant" or "device" for a row
        each, the one that lost the largest share first.

    Returns
    -------
    Series or DataFrame
        Those five in kWh, and the parts of `lost`: `outage`, `cap`, `snow`, `drop`, `dip`, and for
        devices `weak`. On the days that were judged, `ratio` is actual over expected, and
        `availability` is the share of the expected energy that no outage took. `days`,
        `days_flagged` and `days_unjudged` count the rows.
    """
    _require_audit(days)
    causes = [*CAUSES, "weak"] if "device" in days.index.names else CAUSES
    table = days[["expected", "actual", "lost"]].assign(
        **{name: days["lost"].where(days["cause"] == name, 0) for name in causes},
        scatter=days["scatter"],
        unjudged=days["unjudged"],
        days=1,
        days_flagged=days["flagged"],
        days_unjudged=days["actual"].isna(),
    )
    if by in ("month", "year"):
        dates = days.index.get_level_values(-1).tz_localize(None)
        books = table.groupby(dates.to_period(by[0].upper()).rename(by)).sum()
    elif by is None or by in days.index.names[:-1]:
        books = table.groupby(by or np.zeros(len(table)), sort=False).sum()
    else:
        choices = ", ".join(map(repr, [*days.index.names[:-1], "month", "year"]))
        raise ValueError(f"by must be {choices} or None, not {by!r}")
    judged = (books["expected"] - books["unjudged"]).where(books["days"] > books["days_unjudged"])
    books.insert(2, "ratio", books["actual"] / judged)
    books.insert(3, "availability", (1 - books["outage"] / judged).clip(lower=0))
    if by in days.index.names[:-1]:
        order = (books["lost"] / judged).to_numpy()
        return books.iloc[np.lexsort([books["ratio"], -order])]
    return books if by else books.iloc[0].rename("books")


def _require_audit(days: pd.DataFrame) -> None:
    needed = {"expected", "actual", "flagged", "lost", "cause", "scatter", "unjudged"}
    if not isinstance(days, pd.DataFrame) or not needed <= set(days) or days.empty:
        raise ValueError("days must be a table of days from pv.audit, with at least one row")
