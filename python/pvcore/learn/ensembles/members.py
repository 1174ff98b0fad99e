"""The default stack's members: what each is, and how it is sized to a table.

The sizes were set on made-up tables of 200 to 100,000 rows and on four UCI sets.
"""

from dataclasses import dataclass, field

import numpy as np
from sklearn.linear_model import RidgeCV

from pvcore._arrays import Floats
from pvcore._core import grnn
from pvcore._threads import one_blas_thread, thread_count
from pvcore.learn.ensembles.blending import LinearBlend
from pvcore.learn.ensembles.committee import Committee, wide_networks
from pvcore.learn.learners.kernel import KernelRows
from pvcore.learn.learners.trees import Sample, Trees, boost, grow
from pvcore.learn.regressors.mlp import MLPRegressor
from pvcore.learn.tables import scaling
from pvcore.learn.tables.folds import MOST_JUDGED, SHORT_TABLE
from pvcore.learn.tables.rows import DistinctRows

_RIDGES = np.logspace(-4, 5, 28)

_MOST_GRNN_ROWS, _MOST_GRNN_INPUTS = 30_000, 30
_GRNN_PAIRS = 4e6

_MOST_LM_INPUTS, _MOST_LM_WEIGHTS = 40, 240
_ROWS_PER_WEIGHT = 15  # with fewer, leaving a row out to first order flatters a network
_LM_WORK, _LM_WORK_IN_A_FOLD = 8e8, 6e7  # members × rows × weights², for an epoch
_LM_TOLERANCE = 1e-3
_LM_EPOCHS = (80, 1000)  # only a target without noise repays the second
_NO_NOISE = 3e-4  # of the target's variance

_ADAM_EPOCHS, _ADAM_RATE, _ADAM_DECAY_ROWS = 150, 0.015, 700

_MOST_TREES, _SLOWEST_RATE, _MOST_IN_A_BAG = 1200, 0.03, 40_000
_MOST_PRUNED_ROWS = 10_000

_ROWS_PER_LEAF_SIZE = 20_000  # keeps the forest under about 70 MB
_FOREST_VISITS = 3e7  # trees × rows × inputs tried


@dataclass
class TreeMean:
    """A forest, or boosted trees, as a member of a stack."""

    trees: Trees
    n_jobs: int | None

    def predict(self, X: Floats) -> Floats:
        """From encoded rows."""
        return self.trees.predict(np.asarray(X), thread_count(self.n_jobs))


@dataclass
class KernelMean:
    """A GRNN as a member of a stack."""

    blocks: Floats
    boxes: Floats
    scaling: Floats
    n_jobs: int | None

    def predict(self, X: Floats) -> Floats:
        """From encoded rows."""
        arranged, threads = (self.blocks, self.boxes, self.scaling), thread_count(self.n_jobs)
        return grnn.mean(*arranged, np.asarray(X), None, threads).ravel()


Member = LinearBlend | Committee | TreeMean | KernelMean


@dataclass
class Candidate:
    """A way to fit one kind of member to a table of this shape."""

    rows: int
    inputs: int
    seed: int
    n_jobs: int | None

    def suits(self) -> bool:
        """Whether it is worth trying."""
        return True

    def fit(self, rows: DistinctRows, held_out: DistinctRows | None) -> Member:
        """On one fold; or, after those and with no rows `held_out`, on all rows."""
        raise NotImplementedError

    def fit_and_judge(self, rows: DistinctRows) -> tuple[Member, Floats] | None:
        """On all rows, with what it would have predicted for each of the first without that row.

        None if only folds can tell.
        """
        return None

    @property
    def threads(self) -> int:
        """As `n_jobs` allows."""
        return thread_count(self.n_jobs)


class Line(Candidate):
    """Ridge regression on standardised inputs, with the penalty of least leave-one-out error."""

    @one_blas_thread()
    def fit(self, rows: DistinctRows, held_out: DistinctRows | None) -> Member:
        centres, scales = measures = scaling.by_deviation(rows.X)
        if len(rows) < 3 or not scales.any():
            return LinearBlend(
                np.zeros(self.inputs), float(np.average(rows.y, weights=rows.weights))
            )
        X = scaling.scaled(rows.X, measures)
        ridge = RidgeCV(_RIDGES).fit(X, rows.y, rows.relative_weights())
        slopes = ridge.coef_ / np.where(scales > 0, scales, np.inf)
        return LinearBlend(slopes, float(ridge.intercept_ - centres @ slopes))


class Neighbours(Candidate):
    """A GRNN with a spread for each input."""

    def suits(self) -> bool:
        return self.rows <= _MOST_GRNN_ROWS and self.inputs <= _MOST_GRNN_INPUTS

    def fit(self, rows: DistinctRows, held_out: DistinctRows | None) -> KernelMean:
        table = KernelRows(rows, self.threads)
        return KernelMean(*table.arranged(table.best_spread(_GRNN_PAIRS)), self.n_jobs)

    def fit_and_judge(self, rows: DistinctRows) -> tuple[Member, Floats]:
        member, first = self.fit(rows, None), slice(MOST_JUDGED)
        arranged = member.blocks, member.boxes, member.scaling
        return member, KernelRows(rows, self.threads).left_out(arranged, first)[:, 0]


class SmallNetworks(Candidate):
    """Levenberg–Marquardt networks, which find a smooth target more exactly than any other."""

    def suits(self) -> bool:
        return self.inputs <= _MOST_LM_INPUTS

    def fit(self, rows: DistinctRows, held_out: DistinctRows | None) -> Member:
        return self._train(rows, _LM_WORK_IN_A_FOLD, judge=False)[0]

    def fit_and_judge(self, rows: DistinctRows) -> tuple[Member, Floats] | None:
        if len(rows) < _ROWS_PER_WEIGHT * self._units() * (self.inputs + 2):
            return None
        return self._train(rows, _LM_WORK, judge=True)

    def _units(self) -> int:
        weights = min(_MOST_LM_WEIGHTS, self.rows // _ROWS_PER_WEIGHT)
        return int(np.clip(weights // (self.inputs + 2), 10, 20))

    def _train(self, rows: DistinctRows, work: float, judge: bool) -> tuple[Member, Floats]:
        weights = self._units() * (self.inputs + 2)
        used = min(self.rows, max(int(_LM_WORK / weights**2), 2 * MOST_JUDGED))
        members = int(np.clip(work / ((used + weights) * weights**2), 2, 6))
        some = rows.take(slice(used))
        for epochs in _LM_EPOCHS:
            network = MLPRegressor(self._units(), max_iter=epochs, early_stopping=False)
            committee = Committee(network, members, self.seed, self.n_jobs, _LM_TOLERANCE)
            training = committee.train(some, judge=judge)
            closest = min(training.losses, key=lambda losses: losses[-1])
            if len(closest) < epochs or closest[-1] >= _NO_NOISE * some.y.var():
                break
            members = 2
        return committee, training.honest[:, :, 0].mean(axis=0)


class WideNetworks(Candidate):
    """Adam's networks, for long or wide tables. Fewer rows need more weight decay."""

    def suits(self) -> bool:
        return self.rows >= SHORT_TABLE or self.inputs > _MOST_LM_INPUTS

    def fit(self, rows: DistinctRows, held_out: DistinctRows | None) -> Member:
        committee = wide_networks(self.rows, self.n_jobs, _ADAM_EPOCHS)
        decay = float(np.clip(_ADAM_DECAY_ROWS / self.rows, 0.005, 0.5))
        committee.set_params(
            random_state=self.seed, network__alpha=decay, network__learning_rate=_ADAM_RATE
        )
        committee.train(rows)
        return committee


class Forest(Candidate):
    """Extremely randomised trees."""

    def fit(self, rows: DistinctRows, held_out: DistinctRows | None) -> Member:
        return self._grow(rows, judged=0)[0]

    def fit_and_judge(self, rows: DistinctRows) -> tuple[Member, Floats]:
        return self._grow(rows, judged=MOST_JUDGED)

    def _grow(self, rows: DistinctRows, judged: int) -> tuple[Member, Floats]:
        tried = min(self.inputs, max(12, self.inputs // 3))
        trees = int(np.clip(_FOREST_VISITS / (self.rows * tried), 40, 100))
        sample = Sample.of_rows(rows)
        # Only the judged rows need ever be left out, and half the trees then judge each.
        chances = np.where(sample.origins < judged, 0.6 if len(rows) > 4 * judged else 0.8, 1)
        growth = grow(
            sample,
            n_trees=trees,
            random_splits=True,
            min_leaf=1 + self.rows // _ROWS_PER_LEAF_SIZE,
            inputs_tried=tried,
            seed=self.seed,
            threads=self.threads,
            chances=chances,
        )
        first = np.argsort(sample.origins)[:judged]
        honest = growth.of_rows(first).oob_predictions(self.threads)
        return TreeMean(growth.trees, self.n_jobs), np.where(
            np.isnan(honest), rows.y.mean(), honest
        )


@dataclass
class BoostedTrees(Candidate):
    """For targets with steps. All rows get a few more trees than the folds found best."""

    counts: list[int] = field(default_factory=list)

    def fit(self, rows: DistinctRows, held_out: DistinctRows | None) -> Member:
        rate = float(np.clip(_SLOWEST_RATE * np.sqrt(self.rows / 4000), _SLOWEST_RATE, 0.1))
        found = round(1.1 * np.mean(self.counts or [1]))
        trees = boost(
            rows,
            held_out,
            most_trees=found if held_out is None else _MOST_TREES,
            patience=round(1.5 / rate),
            rate=rate,
            min_leaf=1 + self.rows // 5000,
            seed=self.seed,
            **self._shape(),
        )
        self.counts.append(len(trees.roots))
        return TreeMean(trees, self.n_jobs)

    def _shape(self) -> dict[str, float]:
        return {
            "depth": 5 if self.rows < 10_000 else 6,
            "inputs_tried": max(round(0.7 * min(self.inputs, 30)), self.inputs // 3),
            "bag_share": min(0.8, _MOST_IN_A_BAG / self.rows),
            "least_gain": 0,
        }


class PrunedTrees(BoostedTrees):
    """Boosted trees that keep only the splits that noise cannot explain: for idle inputs."""

    def suits(self) -> bool:
        return self.rows < _MOST_PRUNED_ROWS

    def _shape(self) -> dict[str, float]:
        return {"depth": 6, "inputs_tried": self.inputs, "bag_share": 0.7, "least_gain": 12}


def candidates(rows: DistinctRows, seed: int, n_jobs: int | None) -> dict[str, Candidate]:
    """Those that suit a table, by name."""
    kinds = {
        "linear": Line,
        "grnn": Neighbours,
        "small networks": SmallNetworks,
        "wide networks": WideNetworks,
        "forest": Forest,
        "boosted trees": BoostedTrees,
        "pruned trees": PrunedTrees,
    }
    every = {name: kind(len(rows), rows.X.shape[1], seed, n_jobs) for name, kind in kinds.items()}
    return {name: candidate for name, candidate in every.items() if candidate.suits()}
