"""What was found wrong with a plant's data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pvcore._words import counted

MOST_NAMED = 3  # periods in one sentence


@dataclass(frozen=True)
class Finding:
    """One kind of fault: a sentence on it, its first and last row, and how many it touches."""

    kind: str
    message: str
    start: pd.Timestamp
    end: pd.Timestamp
    rows: int

    def _check_state(self) -> None:
        kinds = (str, str, pd.Timestamp, pd.Timestamp, int)
        values = (self.kind, self.message, self.start, self.end, self.rows)
        if not all(map(isinstance, values, kinds)):
            raise ValueError("a finding on the training data is malformed")


class DataError(ValueError):
    """A fault that cannot be put right without its owner. `check` reports it; `fit` raises it."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        return self.finding.message


def describe(kind: str, message: str, stamps: pd.DatetimeIndex) -> Finding:
    """A finding on the sorted rows `stamps`; `message` may name their {count} and their {dates}."""
    count = counted(len(stamps), "row")
    message = message.replace("{count}", count).replace("{dates}", dates(stamps))
    return Finding(kind, message, stamps[0], stamps[-1], len(stamps))


def report(kind: str, message: str, stamps: pd.DatetimeIndex) -> list[Finding]:
    """`describe`, or nothing if there are no such rows."""
    return [describe(kind, message, stamps)] if len(stamps) else []


def dates(stamps: pd.DatetimeIndex, bridged: int = 0) -> str:
    """The days of sorted stamps, in words: the longest periods, and how many more there are.

    A period runs on over holes of up to `bridged` days.
    """
    days = pd.unique(stamps.tz_localize(None).to_numpy().astype("M8[D]"))
    periods = np.split(days, np.flatnonzero(np.diff(days).astype(int) > 1 + bridged) + 1)
    longest = sorted(sorted(periods, key=len, reverse=True)[:MOST_NAMED], key=lambda p: p[0])
    names = [f"{p[0]} to {p[-1]}" if len(p) > 1 else f"{p[0]}" for p in longest]
    others = len(days) - sum(map(len, longest))
    if others:
        names.append(counted(others, "other day"))
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def runs(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of true values begins, and where it has ended."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def within(firsts: np.ndarray, stops: np.ndarray, length: int) -> np.ndarray:
    """The mask that is true in the given runs."""
    change = np.bincount(firsts, minlength=length + 1) - np.bincount(stops, minlength=length + 1)
    return np.cumsum(change[:-1]) > 0
