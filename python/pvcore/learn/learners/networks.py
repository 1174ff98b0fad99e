"""Trained networks of one shape, held as plain arrays and predicted in one pass."""

from dataclasses import dataclass

import numpy as np

from pvcore._arrays import Floats, Integers
from pvcore._core import mlp as core
from pvcore._threads import thread_count
from pvcore.learn.distributions.distribution import Quantiles
from pvcore.learn.learners.laid_out import LaidOut


@dataclass
class Networks(LaidOut[core.Ensemble]):
    """`weights` has a row per member: layer by layer, each unit's weights and then its bias.

    `scaling` holds the centres and then the scales of the inputs, and last of the target.
    `levels` are those of the outputs, or empty for one output that is the mean.
    """

    sizes: Integers
    activation: str
    weights: Floats
    scaling: Floats
    levels: Floats

    def outputs(self, X: Floats, n_jobs: int | None) -> Floats:
        """The members' mean in X's precision: one value a row, or rows × levels, sorted."""
        mean = self._in_core().predict(X, thread_count(n_jobs))
        return np.sort(mean.reshape(len(X), -1)) if len(self.levels) else mean

    def predict(self, X: Floats, n_jobs: int | None) -> Floats:
        """The expected value of each row."""
        outputs = self.outputs(X, n_jobs)
        return Quantiles(self.levels, outputs).mean() if len(self.levels) else outputs

    def mean_and_deviation(self, X: Floats, threads: int) -> tuple[Floats, Floats]:
        """Across the members, for networks with one output."""
        return self._in_core().predict_with_deviation(X, threads)

    def _lay_out(self) -> core.Ensemble:
        return core.Ensemble(self.sizes, self.activation, self.weights, self.scaling)

    def _check_state(self) -> None:
        self.predict(self.scaling[:1, :-1], 1)
        if self.sizes[-1] != max(len(self.levels), 1):
            raise ValueError("the networks do not have one output per level")
        finite = np.isfinite(self.weights).all() and np.isfinite(self.scaling).all()
        if not (finite and (self.scaling[1] >= 0).all()):
            raise ValueError("the networks hold impossible values")
