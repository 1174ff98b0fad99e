"""One probability distribution per row."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from functools import lru_cache
from operator import index
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from pvcore._arrays import Floats
from pvcore._core import distribution as core
from pvcore.learn.distributions.levels import check_levels

RandomState = int | np.random.Generator | np.random.RandomState | None
Node = tuple[Any, Floats, Any]
"""A level, each row's value at it, and the probability that it stands for."""

_LEVELS = expit(np.linspace(-14, 14, 281))
_MASSES = _LEVELS * (1 - _LEVELS) / np.sum(_LEVELS * (1 - _LEVELS))


class Distribution(ABC):
    """One probability distribution per row, in the target's unit, as `predict_distribution` gives.

    Each is a rising map from a standard variable, the score, to the row's value. The score is
    symmetric about 0, so both tails keep their digits.
    """

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def mean(self) -> Floats:
        """The expected value of each row."""

    @abstractmethod
    def std(self) -> Floats:
        """The standard deviation of each row."""

    @abstractmethod
    def _value(self, scores: Floats) -> Floats:
        """Rows × k values, for scores of shape (k,) or (rows, k)."""

    @abstractmethod
    def _score(self, x: Floats, inclusive: bool) -> Floats:
        """The score whose level is P(value < x), or P(value ≤ x) if `inclusive`."""

    def _level_of(self, scores: Floats) -> Floats:
        return expit(scores)

    def _score_of(self, levels: Floats) -> Floats:
        return logit(levels)

    def _draw(self, rng: np.random.Generator, n: int) -> Floats:
        return self._value(self._score_of(rng.uniform(1e-300, 1, (len(self), n))))

    def quantile(self, levels: ArrayLike) -> Floats:
        """The value below which each level of probability lies.

        Parameters
        ----------
        levels
            A number or a list of numbers, strictly between 0 and 1.

        Returns
        -------
        Rows × levels, never crossing; one value a row for a single number.
        """
        wanted = check_levels(levels)
        if wanted.ndim > 1:
            raise ValueError("levels must be a number or a flat list of numbers")
        values = self._value(self._score_of(wanted.ravel()))
        return values if wanted.ndim else values[:, 0]

    def interval(self, level: float = 0.9) -> tuple[Floats, Floats]:
        """The central interval of each row.

        Parameters
        ----------
        level
            The probability that it holds, as 0.9 for 90 %.

        Returns
        -------
        The lower bounds and the upper bounds.
        """
        score = self._score_of((1 - check_levels(level, "level")) / 2)
        lower, upper = self._value(np.array([score, -score])).T
        return lower, upper

    def sample(self, n: int, random_state: RandomState = None) -> Floats:
        """Independent draws for each row.

        Parameters
        ----------
        n
            How many a row.
        random_state
            A seed or a generator, for repeatable draws.

        Returns
        -------
        Rows × n.
        """
        if index(n) < 0:
            raise ValueError(f"n must not be negative, but is {n}")
        return self._draw(np.random.default_rng(random_state), n)

    def prob_below(self, x: ArrayLike) -> Floats:
        """P(value < x).

        Parameters
        ----------
        x
            A threshold in the target's unit, or one per row.

        Returns
        -------
        One probability a row.
        """
        return self._level_of(self._score(self._thresholds(x), inclusive=False))

    def prob_above(self, x: ArrayLike) -> Floats:
        """P(value > x).

        Parameters
        ----------
        x
            A threshold in the target's unit, or one per row.

        Returns
        -------
        One probability a row.
        """
        return self._level_of(-self._score(self._thresholds(x), inclusive=True))

    def prob_between(self, a: ArrayLike, b: ArrayLike) -> Floats:
        """P(a ≤ value ≤ b).

        Parameters
        ----------
        a, b
            The lower and the upper threshold in the target's unit: each one number, or one per row.

        Returns
        -------
        One probability a row.
        """
        low, high = self._thresholds(a), self._thresholds(b)
        if (low > high).any():
            raise ValueError("prob_between(a, b) needs a ≤ b")
        first, last = self._score(low, inclusive=False), self._score(high, inclusive=True)
        side = np.where(first > 0, -1, 1)  # subtract within the nearer tail
        return np.abs(self._level_of(side * last) - self._level_of(side * first))

    def crps(self, actual: ArrayLike) -> Floats:
        """The continuous ranked probability score: the mean absolute error of a distribution.

        It is twice the pinball loss, averaged over all levels. Lower is better.

        Parameters
        ----------
        actual
            What came true, one value a row.

        Returns
        -------
        One score a row, in the target's unit, good to about three digits.
        """
        outcomes, score = self._thresholds(actual, "actual"), np.zeros(len(self))
        for level, values, mass in self._nodes():
            errors = outcomes - values
            score += 2 * mass * errors * (level - (errors < 0))
        return score

    def _nodes(self) -> Iterator[Node]:
        """Points at which to integrate over the levels."""
        for levels, masses in zip(
            np.array_split(_LEVELS, 20), np.array_split(_MASSES, 20), strict=True
        ):
            yield from zip(levels, self._value(self._score_of(levels)).T, masses, strict=True)

    def _thresholds(self, x: ArrayLike, name: str = "a threshold") -> Floats:
        values = np.asarray(x, np.float64)
        if values.shape not in ((), (1,), (len(self),)):
            raise ValueError(f"{name} must be a number, or {len(self):,} of them: one per row")
        if np.isnan(values).any():
            row = np.isnan(values).argmax()
            raise ValueError(f"{name} must be a number, but is NaN in row {row}")
        return np.full(len(self), values)


class Quantiles(Distribution):
    """Given by rows × levels `values`, and linear in logit(level) between and beyond them.

    The tails are therefore exponential. Values that cross are sorted.

    Parameters
    ----------
    levels
        Two or more rising probabilities, strictly between 0 and 1.
    values
        Rows × levels: each row's quantiles.
    """

    def __init__(self, levels: ArrayLike, values: ArrayLike) -> None:
        scores = logit(check_levels(levels))
        self._values = core.tabulate(scores, np.asarray(values, np.float64))
        self._scores = np.concatenate([scores[:1] - 1, scores, scores[-1:] + 1])

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, rows: slice | np.ndarray) -> "Quantiles":
        some = copy(self)
        some._values = self._values[rows]
        return some

    def mean(self) -> Floats:
        first = self._values[:, 0]
        return first + np.einsum("ik,k->i", self._values - first[:, None], self._moments()[0])

    def std(self) -> Floats:
        centred = self._values - self.mean()[:, np.newaxis]
        _, squares, neighbours = self._moments()
        variance = np.einsum("ik,ik,k->i", centred, centred, squares)
        variance += np.einsum("ik,ik,k->i", centred[:, :-1], centred[:, 1:], neighbours)
        return np.sqrt(np.maximum(variance, 0))

    def logits_around(self, x: Floats) -> tuple[Floats, Floats]:
        """Where a value lies in each row, however far out in a tail.

        Parameters
        ----------
        x
            One value a row.

        Returns
        -------
        The logits of P(value < x), and those of P(value ≤ x).
        """
        return self._score(x, inclusive=False), self._score(x, inclusive=True)

    def at_logits(self, logits: Floats) -> Floats:
        """As `quantile`, for levels given by their logits.

        Parameters
        ----------
        logits
            k logits for all rows, or rows × k.

        Returns
        -------
        Rows × k values.
        """
        return self._value(logits)

    def _moments(self) -> tuple[Floats, Floats, Floats]:
        return _moments_of_shares(self._scores.tobytes())

    def _value(self, scores: Floats) -> Floats:
        return core.values_at(self._scores, self._values, np.atleast_2d(scores))

    def _score(self, x: Floats, inclusive: bool) -> Floats:
        return core.scores_of(self._scores, self._values, x, inclusive)


class ScaledErrors(Distribution):
    """A prediction plus past errors: one `shape` of error, stretched to each row's `width`."""

    def __init__(self, prediction: Floats, width: Floats, shape: Quantiles) -> None:
        self._prediction = np.asarray(prediction, np.float64)
        self._width = width
        self._shape = shape

    def __len__(self) -> int:
        return len(self._prediction)

    def mean(self) -> Floats:
        """The model's own prediction."""
        return self._prediction.copy()

    def std(self) -> Floats:
        return self._width * self._shape.std()

    def _value(self, scores: Floats) -> Floats:
        return stretched(self._shape._value(scores), self._width, self._prediction)

    def _draw(self, rng: np.random.Generator, n: int) -> Floats:
        knots, seed = (self._shape._scores, self._shape._values), int(rng.integers(2**63))
        return core.draw(*knots, self._prediction, self._width, n, seed)

    def _score(self, x: Floats, inclusive: bool) -> Floats:
        return self._shape._score((x - self._prediction) / self._width, inclusive)


def stretched(scores: Floats, scale: Floats, centre: Floats) -> Floats:
    """Rows × k values, for one scale and centre a row."""
    return scale[:, np.newaxis] * scores + centre[:, np.newaxis]


@lru_cache(maxsize=32)
def _moments_of_shares(packed_knots: bytes) -> tuple[Any, Any, Any]:
    """The mean of each knot's share in a value, of its square, and of neighbours' product."""
    knots, scores = np.frombuffer(packed_knots), np.linspace(-25, 25, 2001)
    mass = expit(scores) * expit(-scores)
    mass /= mass.sum()
    knot = np.searchsorted(knots[1:-1], scores, side="right")
    share = (scores - knots[knot]) / np.diff(knots)[knot]

    def expect(power: int) -> Any:
        lower = np.bincount(knot, mass * (1 - share) ** power, len(knots))
        return lower + np.bincount(knot + 1, mass * share**power, len(knots))

    return expect(1), expect(2), np.bincount(knot, 2 * mass * share * (1 - share), len(knots) - 1)
