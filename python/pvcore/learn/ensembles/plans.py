"""How a stack gets its members, and their opinions of rows that they did not train on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pvcore._arrays import Floats, Integers
from pvcore._progress import Progress
from pvcore.learn.ensembles.blending import fit_blend
from pvcore.learn.ensembles.members import Candidate
from pvcore.learn.tables.folds import (
    ROWS_TO_SPARE,
    SHORT_TABLE,
    Fold,
    held_out_rows,
    leading_folds,
    split_rows,
)
from pvcore.learn.tables.rows import DistinctRows

_ROWS_TO_DROP_ON = 150  # held-out rows that it takes to tell that a member adds nothing
_LEAST_WEIGHT = 0.02


@dataclass
class Opinions:
    """The members, and what their like predicted for `judged` rows: rows × members."""

    members: dict[str, Any]
    values: Floats
    judged: Integers
    weights: Floats


class Steps:
    """Counts fits for a caller's `progress`."""

    def __init__(self, progress: Progress, total: int) -> None:
        self.progress, self.done, self.total = progress, 0, total
        self.advance(0)

    def advance(self, count: int = 1) -> None:
        """Fits that are done, or no longer needed."""
        self.done = min(self.done + count, self.total)
        if self.progress:
            self.progress(self.done, self.total)


def ask(members: dict[str, Any], table: Any) -> Floats:
    """Rows × members."""
    opinions = np.column_stack([member.predict(table) for member in members.values()])
    broken = ~np.isfinite(opinions).all(axis=0)
    if broken.any():
        raise ValueError(f"the member {list(members)[broken.argmax()]!r} predicted NaN or inf")
    return opinions.astype(np.float64, copy=False)


@dataclass
class EveryFold:
    """Every member in every fold of the caller's own rows, in their order and with their repeats.

    `fit(name, train, test)` gives a member, and `table` makes encoded rows ready for one.
    """

    names: list[str]
    fit: Callable[[str, Integers, Integers | None], Any]
    table: Callable[[Floats], Any]
    rows: DistinctRows
    weights: Floats

    def run(self, folds: list[Fold], progress: Progress) -> Opinions:
        """Rows without weight take no part."""
        used = self.weights > 0
        folds = [(train[used[train]], test[used[test]]) for train, test in folds]
        folds = [(train, test) for train, test in folds if len(train) and len(test)]
        everything = np.flatnonzero(used)
        if not folds and len(self.rows) > 1:
            raise ValueError("no fold of cv has rows of some weight both to train and to test on")
        folds = folds or [(everything, everything)]  # one row can only be repeated
        steps = Steps(progress, len(self.names) * (len(folds) + 1))
        values, tested = self._held_out(folds, steps), held_out_rows(folds)
        members = self._members(everything, None, steps)
        return Opinions(members, values, self.rows.position[tested], self.weights[tested])

    def on_halves(self, names: list[str]) -> tuple[Floats, Floats]:
        """The opinions from two folds, and the targets of their rows."""
        folds = self.as_given(split_rows(len(self.rows), 2))
        actual = self.rows.y[self.rows.position[held_out_rows(folds)]]
        return self._held_out(folds, Steps(None, 0)), actual

    def as_given(self, folds: list[Fold]) -> list[Fold]:
        """Folds of distinct rows as folds of the caller's."""
        places = [[np.flatnonzero(np.isin(self.rows.position, side)) for side in f] for f in folds]
        return [(train, test) for train, test in places]

    def _held_out(self, folds: list[Fold], steps: Steps) -> Floats:
        opinions = []
        for train, test in folds:
            table = self.table(self.rows.X[self.rows.position[test]])
            opinions.append(ask(self._members(train, test, steps), table))
        return np.vstack(opinions)

    def _members(self, train: Integers, test: Integers | None, steps: Steps) -> dict[str, Any]:
        members = {}
        for name in self.names:
            members[name] = self.fit(name, train, test)
            steps.advance()
        return members


class Race:
    """The default members on shuffled rows. Those that add nothing drop out after any fold.

    On all but a short table, a member that can judge itself is fitted once and needs no folds.
    """

    def __init__(self, candidates: dict[str, Candidate], rows: DistinctRows) -> None:
        self.candidates, self.rows = candidates, rows

    def run(self, count: int, progress: Progress) -> Opinions:
        """With at most `count` folds."""
        rows, only = self.rows, np.zeros(1, np.intp)
        folds = leading_folds(len(rows), count) or [(only, only)]  # one row can only be repeated
        refit, judged = len(rows) < ROWS_TO_SPARE or len(folds) > 1, held_out_rows(folds)
        fits = len(folds) + refit
        steps = Steps(progress, len(self.candidates) * fits)
        opinions: dict[str, Floats] = {name: np.empty(len(judged)) for name in self.candidates}
        members, settled = {}, set()
        for name, candidate in self.candidates.items():
            if len(rows) >= SHORT_TABLE and (found := candidate.fit_and_judge(rows)):
                members[name], opinions[name] = found[0], found[1][judged]
                settled.add(name)
                steps.advance(fits)

        for number, (train, test) in enumerate(folds, 1):
            for name in [name for name in opinions if name not in settled]:
                members[name] = self._fit(name, train, test)
                opinions[name][test] = members[name].predict(rows.X[test])
                steps.advance()
            if (seen := test[-1] + 1) >= min(_ROWS_TO_DROP_ON, len(judged)):
                idle = self._idle({name: values[:seen] for name, values in opinions.items()})
                for name in idle - (settled if number < len(folds) else set()):
                    del opinions[name]
                    steps.advance(0 if name in settled else fits - number)

        for name in [name for name in opinions if refit and name not in settled]:
            members[name] = self.candidates[name].fit(rows, None)
            steps.advance()
        kept = {name: members[name] for name in opinions}
        return Opinions(kept, np.column_stack([*opinions.values()]), judged, rows.weights[judged])

    def on_halves(self, names: list[str]) -> tuple[Floats, Floats]:
        """The opinions of some members from two folds, and the targets of their rows."""
        opinions = [
            ask({name: self._fit(name, train, test) for name in names}, self.rows.X[test])
            for train, test in split_rows(len(self.rows), 2)
        ]
        return np.vstack(opinions), self.rows.y

    def _fit(self, name: str, train: Integers, test: Integers) -> Any:
        return self.candidates[name].fit(self.rows.take(train), self.rows.take(test))

    def _idle(self, opinions: dict[str, Floats]) -> set[str]:
        table = np.column_stack([*opinions.values()])
        rows = replace(self.rows.take(slice(len(table))), X=table)
        weights = fit_blend("ridge", rows).coef_
        least = min(_LEAST_WEIGHT, weights.max())
        return {name for name, weight in zip(opinions, weights, strict=True) if weight < least}
