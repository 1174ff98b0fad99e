"""The three ways to learn costs, and the choice among them on held-out decisions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pvcore._arrays import Floats
from pvcore._progress import Progress
from pvcore.transport.learning.space import Space

# In each, the first is the one that serves best when held-out decisions cannot tell.
STRENGTHS = {"perturbed": (0.03, 0.1, 0.01), "logistic": (0.01, 0.1, 1.0), "average": (1.0,)}

_FOLDS = 5
_ENOUGH_HELD_OUT = 200
_PASSES = 30
_LEAST_STEPS, _MOST_EXTRA_STEPS = 2000, 10_000


class Choice(NamedTuple):
    method: str
    strength: float


class Fitter:
    """Fits parameters to a log, under any weights on its decisions."""

    def __init__(self, space: Space, seed: int, threads: int) -> None:
        self.space, self.seed, self.threads = space, seed, threads

    def fit(
        self, choices: list[Choice], weights: Floats, earlier: Floats | None = None
    ) -> Iterator[tuple[Choice, Floats]]:
        """The parameters of each choice.

        Each fit goes on from a logistic one before it, and the first from `earlier` coefficients.
        """
        strengths = {name: [c.strength for c in choices if c.method == name] for name in STRENGTHS}
        if strengths["average"]:
            yield Choice("average", strengths["average"][0]), self._average(weights)
        anchor = STRENGTHS["logistic"][:1] if strengths["perturbed"] else ()
        path = sorted({*strengths["logistic"], *anchor}, reverse=True)
        if not path:
            return
        loss = self.space.core.logistic_loss(weights)
        start: Floats = np.zeros(self.space.core.parameters)
        if earlier is not None:
            start = self.space.direction(earlier)
        for strength in path:
            start = loss.fit(strength * self.space.ridge_scale, start, self.threads)
            if strength in strengths["logistic"]:
                yield Choice("logistic", strength), start
        if strengths["perturbed"]:
            runs = self._perturbed(weights, strengths["perturbed"], start)
            yield from zip(
                (Choice("perturbed", s) for s in strengths["perturbed"]), runs, strict=True
            )

    def choose(
        self, choices: list[Choice], weights: Floats, progress: Progress
    ) -> tuple[Choice, float]:
        """The best choice on held-out decisions, and the share of their amounts that it matches.

        Scores are noisy, so the first choice stands unless another wins by two standard errors.
        """
        count = len(weights)
        if count < 2:
            return choices[0], float("nan")
        folds = min(_FOLDS, count)
        needed = min(folds, -(-_ENOUGH_HELD_OUT * folds // count))
        fold_of = np.random.default_rng(self.seed).permutation(count) % folds
        shares = np.zeros((len(choices), count))
        for fold in range(needed):
            held_out = np.flatnonzero(fold_of == fold)
            for choice, parameters in self.fit(choices, weights * (fold_of != fold)):
                agreement = self.space.core.agreement(parameters, held_out, self.threads)
                shares[choices.index(choice), held_out] = agreement
            if progress:
                progress(fold + 1, needed + 1)
        say = weights * (fold_of < needed) / weights[fold_of < needed].sum()
        scores = (shares * say).sum(axis=1)
        lead = scores - scores[0]
        error = np.sqrt((((shares - shares[0] - lead[:, None]) * say) ** 2).sum(axis=1))
        best = int(np.argmax(np.where(lead > 2 * error, lead, 0)))
        return choices[best], float(scores[best])

    def _average(self, weights: Floats) -> Floats:
        # In the reduced form, an empty cell of the first row or column is a constraint on many
        # variables at once, and its unit normal is shorter on each of them.
        rows, columns = self.space.shape
        normals = np.ones((rows, columns))
        normals[0] /= np.sqrt(max(rows - 2, 1))
        normals[:, 0] /= np.sqrt(max(columns - 2, 1))
        return self.space.core.average(weights, normals)

    def _perturbed(self, weights: Floats, strengths: list[float], start: Floats) -> Floats:
        count = int(np.count_nonzero(weights))
        steps = max(_LEAST_STEPS, min(_PASSES * count, 2 * count + _MOST_EXTRA_STEPS))
        lengths = 1 / np.array(strengths)
        return self.space.core.perturbed(weights, lengths, start, steps, self.seed, self.threads)
