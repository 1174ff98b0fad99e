"""A floor or a ceiling on which targets pile up, such as no output or a full one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit

from pvcore._arrays import Floats, Integers
from pvcore.learn.distributions.distribution import Distribution, Node, Quantiles

_FEWEST_IN_A_PILE = 5
_ROWS_FOR_CHANCE, _MOST_CHANCES = 20, 100
_ROWS_FOR_SHIFT, _MOST_SHIFTS = 50, 20
_MARGIN_SHARE = 0.02  # of the targets between the limits lie within the margin of one
_LOGITS = np.linspace(-4.5, 4.5, 25)
_SIDES = np.array([1, -1])  # the way inwards from the floor and from the ceiling


@dataclass
class Bounds:
    """The floor and the ceiling, either of which may be infinite, and how likely each is.

    `chances` has a row of predictions, and rows of the probability of the floor and of the ceiling
    at each. `shifts` has a row of predictions, and one of the mean error of the targets between the
    limits. What would fall beyond a limit is drawn into its margin.
    """

    limits: Floats
    margins: Floats
    chances: Floats
    shifts: Floats

    @classmethod
    def fit(
        cls, targets: Floats, predictions: Floats, actual: Floats, weights: Floats
    ) -> "Bounds | None":
        """From all `targets`, and held-out `predictions` of some. None if nothing piles up."""
        ends = np.array([targets.min(), targets.max()])
        piled = np.array([np.count_nonzero(targets == end) >= _FEWEST_IN_A_PILE for end in ends])
        if ends[0] == ends[1] or not piled.any() or not len(actual):
            return None
        limits = np.where(piled, ends, -_SIDES * np.inf)
        predictions, weights = np.clip(predictions, *limits), weights / weights.mean()
        between = targets[(limits[0] < targets) & (targets < limits[1])]
        nearest = (
            np.quantile(between, [_MARGIN_SHARE, 1 - _MARGIN_SHARE])
            if len(between)
            else ends.mean()
        )
        margins = np.where(piled, np.abs(nearest - ends), 0)

        bins = _bins(predictions, _ROWS_FOR_CHANCE, _MOST_CHANCES)
        chances = np.array(
            [
                _chances(bins, actual == limit, weights, np.mean(targets == limit), rising=side < 0)
                for limit, side in zip(limits, _SIDES, strict=True)
            ]
        )
        total = chances.sum(axis=0)
        chances /= np.maximum(total, 1) if len(between) else total
        chances = np.vstack([_means(bins, predictions, weights), chances])

        inside = (limits[0] < actual) & (actual < limits[1])
        shifts = np.zeros((2, 1))
        if inside.any():
            bins = _bins(predictions[inside], _ROWS_FOR_SHIFT, _MOST_SHIFTS)
            pairs = predictions[inside], (actual - predictions)[inside]
            shifts = np.array([_means(bins, values, weights[inside]) for values in pairs])
        return cls(limits, margins, chances, shifts)

    def holds_inside(self, values: Floats) -> np.ndarray:
        """Whether each value lies strictly between the limits."""
        return (self.limits[0] < values) & (values < self.limits[1])

    def given_inside(self, claimed: Floats | Quantiles) -> Floats | Quantiles:
        """A model's predictions or quantiles, were it known that the target is on neither limit."""
        if not isinstance(claimed, Quantiles):
            prediction = np.clip(claimed, *self.limits)
            return prediction + np.interp(prediction, *self.shifts)
        floor, ceiling = self.chances_at(claimed.mean())[:, :, np.newaxis]
        rest = np.maximum(1 - floor - ceiling, 1e-9)
        logits = np.log((floor + rest * expit(_LOGITS)) / (ceiling + rest * expit(-_LOGITS)))
        return Quantiles(expit(_LOGITS), claimed.at_logits(logits))

    def chances_at(self, predictions: Floats) -> Floats:
        """Two rows: the probability of the floor, and of the ceiling."""
        return np.array([np.interp(predictions, self.chances[0], row) for row in self.chances[1:]])

    def drawn_in(self, values: Floats) -> Floats:
        """A rising map of all numbers into the limits, which moves none beyond the margins."""
        for limit, margin, side in self._piles():
            depth = np.minimum(side * (values - limit), margin)
            values = np.where(depth < margin, limit + side * margin / (2 - depth / margin), values)
        return values

    def let_out(self, values: Floats) -> Floats:
        """The inverse of `drawn_in`. A value on a limit or beyond it goes very far out."""
        for limit, margin, side in self._piles():
            depth = np.clip(side * (values - limit), 1e-100 * margin, margin)
            values = np.where(depth < margin, limit + side * margin * (2 - margin / depth), values)
        return values

    def _piles(self) -> list[tuple[float, float, int]]:
        return [pile for pile in zip(self.limits, self.margins, _SIDES, strict=True) if pile[1] > 0]

    def _check_state(self) -> None:
        shapes = (
            self.limits.shape,
            self.margins.shape,
            self.chances.shape[:-1],
            self.shifts.shape[:-1],
        )
        if shapes != ((2,), (2,), (3,), (2,)) or not (
            self.limits[0] < self.limits[1]
            and np.isfinite([*self.margins, *self.chances.flat, *self.shifts.flat]).all()
            and ((self.chances[1:] >= 0) & (self.chances[1:] <= 1)).all()
        ):
            raise ValueError("the bounds hold impossible values")


class Piled(Distribution):
    """A share of probability on each limit, and the rest between them as `inside` has it."""

    def __init__(self, inside: Distribution, bounds: Bounds, predictions: Floats) -> None:
        self._inside = inside
        self._bounds = bounds
        self._floor, self._ceiling = bounds.chances_at(predictions)
        self._rest = np.maximum(1 - self._floor - self._ceiling, 0)

    def __len__(self) -> int:
        return len(self._rest)

    def mean(self) -> Floats:
        mean = sum(mass * values for _, values, mass in self._nodes())
        return np.clip(mean, *self._bounds.limits)

    def std(self) -> Floats:
        mean = self.mean()
        return np.sqrt(sum(mass * (values - mean) ** 2 for _, values, mass in self._nodes()))

    def _nodes(self) -> Iterator[Node]:
        piles = (self._floor / 2, self._floor), (1 - self._ceiling / 2, self._ceiling)
        for limit, (level, mass) in zip(self._bounds.limits, piles, strict=True):
            if np.isfinite(limit):
                yield level, np.full(len(self), limit), mass
        for level, values, mass in self._inside._nodes():
            yield self._floor + self._rest * level, self._bounds.drawn_in(values), self._rest * mass

    def _value(self, scores: Floats) -> Floats:
        below = expit(scores) - self._floor[:, np.newaxis]
        above = expit(-scores) - self._ceiling[:, np.newaxis]
        logits = np.log(np.maximum(below, 1e-308)) - np.log(np.maximum(above, 1e-308))
        values = self._bounds.drawn_in(self._inside._value(logits))
        floor, ceiling = self._bounds.limits
        return np.where(below <= 0, floor, np.where(above <= 0, ceiling, values))

    def _score(self, x: Floats, inclusive: bool) -> Floats:
        floor, ceiling = self._bounds.limits
        logits = self._inside._score(self._bounds.let_out(x), inclusive)
        logits = np.where(x <= floor, -np.inf, np.where(x >= ceiling, np.inf, logits))
        with np.errstate(divide="ignore"):
            below = np.log(self._floor + self._rest * expit(logits))
            scores = below - np.log(self._ceiling + self._rest * expit(-logits))
        under, over = (x < floor, x >= ceiling) if inclusive else (x <= floor, x > ceiling)
        return np.where(under, -np.inf, np.where(over, np.inf, scores))


def _bins(values: Floats, rows_in_each: int, most: int) -> Integers:
    """Numbers for ranges that hold about as many values each. Equal values share one."""
    count = np.clip(len(values) // rows_in_each, 2, most)
    edges = np.quantile(values, np.arange(1, count) / count)
    return np.unique(np.searchsorted(edges, values), return_inverse=True)[1]


def _means(bins: Integers, values: Floats, weights: Floats) -> Floats:
    return np.bincount(bins, weights * values) / np.bincount(bins, weights)


def _chances(bins: Integers, hits: Floats, weights: Floats, usual: float, rising: bool) -> Floats:
    """By isotonic regression. One row's worth of the `usual` share keeps them off 0 and 1."""
    sizes = np.bincount(bins, weights)
    fit = isotonic_regression(_means(bins, hits, weights), weights=sizes, increasing=bool(rising))
    pooled = np.repeat(np.add.reduceat(sizes, fit.blocks[:-1]), np.diff(fit.blocks))
    return (pooled * fit.x + usual) / (pooled + 1)
