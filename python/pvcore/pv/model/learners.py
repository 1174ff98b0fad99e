"""The physical model made probable, two forests and a set of networks, each giving quantiles."""

from dataclasses import dataclass

import numpy as np

from pvcore.learn.learners.networks import Networks
from pvcore.learn.learners.training import Trainer
from pvcore.learn.learners.trees import Sample, Trees, grow
from pvcore.learn.tables.rows import DistinctRows
from pvcore.pv.forecast.levels import LEVELS, MIDDLE, widened
from pvcore.pv.model.drift import Drift
from pvcore.pv.model.features import SCALE_FLOOR, SHARP, SLOW, Features

# The learners are made to differ, as no one way is best on every plant.
NAMES = ("physics", "forest on physics", "forest", "networks")
# The share of the baseline that each takes as given, learning only the rest.
LEANS = np.array([1.0, 1.0, 0.0, 0.5])
# The share of the drift that each follows. Some plants keep their last level; some bounce back.
FOLLOWS = np.array([0.5, 1.0, 0.0, 0.3])
# For each forest: how many of the inputs it sees, its trees, and the fewest rows in a leaf. Physics
# sees the baseline, the physical model and the sun's height; the plain forest, all but the date.
FORESTS = ((3, 24, 20), (None, 72, 4), (-1, 72, 4))

MOST_ROWS = 40_000
MOST_IN_A_TREE = 20_000  # rows; more take half as long again, and gain a third of a percent
NETWORKS = 6
HIDDEN = 64
EPOCHS = 40
MOST_VISITS = 160_000  # rows × epochs
RECORD_DOUBT = 0.7  # the share of an excess over the plant's record that is not believed
SKEWED = 8  # times as far above the median as below it, as rain is


@dataclass
class Learners:
    """Fitted together on the same rows."""

    mix: np.ndarray  # the weight of each term in the baseline
    bounds: np.ndarray  # the lowest, middle and highest value of each input in training
    record: float  # about the highest output in training
    brightest: float  # the highest scale in training
    drift: Drift
    forests: list[Trees]
    networks: Networks

    @classmethod
    def fit(
        cls,
        rows: Features,
        output: np.ndarray,
        latitude: float,
        effort: float,
        seed: int,
        threads: int,
    ) -> "Learners":
        """`effort` is the share of the full number of trees and networks to train."""
        rng = np.random.default_rng(seed)
        if len(rows) > MOST_ROWS:
            kept = np.sort(rng.choice(len(rows), MOST_ROWS, replace=False))
            rows, output = rows[kept], output[kept]
        mix = _fit_mix(rows.terms.astype(float), output)
        baseline = np.einsum("ri,i", rows.terms, mix)
        inputs = _inputs(rows, baseline)
        bounds = _bounds(inputs)
        inputs = _tamed(inputs, bounds)
        drift, levels = Drift.fit(rows.days, output, baseline, latitude)
        steady = output * np.exp(-FOLLOWS[:, None] * levels)
        targets = (steady - LEANS[:, None] * baseline) / rows.scale
        forests = [
            _grow_forest(
                inputs[:, :seen], target, rows.scale, round(trees * effort), leaf, rng, threads
            )
            for (seen, trees, leaf), target in zip(FORESTS, targets[:-1], strict=True)
        ]
        members = round(NETWORKS * effort)
        networks = _train_networks(inputs, targets[-1], rows, members, rng, threads)
        record, brightest = float(np.quantile(output, 0.999)), float(rows.scale.max())
        return cls(mix, bounds, record, brightest, drift, forests, networks)

    def quantiles(self, rows: Features, threads: int) -> np.ndarray:
        """Learners × rows × levels."""
        baseline = rows.terms @ self.mix
        inputs = _tamed(_inputs(rows, baseline), self.bounds)
        shares = [
            forest.quantiles(np.ascontiguousarray(inputs[:, : forest.n_inputs]), LEVELS, threads)
            for forest in self.forests
        ]
        shares.append(self.networks.outputs(inputs.astype(np.float32), threads))
        steady = np.array(shares) * rows.scale[:, None] + LEANS[:, None, None] * baseline[:, None]
        level, doubt = FOLLOWS[:, None] * np.array(self.drift.ahead(rows.days))[:, None]
        median = steady[..., MIDDLE]
        unseen = self.drift.seasons.doubt(rows.days, steady, rows.scale - SCALE_FLOOR)
        quantiles = widened(steady * np.exp(level)[..., None], np.hypot(doubt * median, unseen))
        # Only physics may promise much more than the plant has ever given under as high a sun.
        top = self.record * np.maximum(rows.scale / self.brightest, 1)[:, None]
        quantiles[1:] -= RECORD_DOUBT * np.maximum(quantiles[1:] - top, 0)
        return quantiles

    def _check_state(self) -> None:
        kinds = [Drift, *[Trees] * len(FORESTS), Networks]
        parts = [self.drift, *self.forests, self.networks]
        if list(map(type, parts)) != kinds or not np.array_equal(self.networks.levels, LEVELS):
            raise ValueError("the model does not hold the learners that it should")
        if self.bounds.shape != (3, self.networks.sizes[0]) or not self.brightest > 0:
            raise ValueError("the ranges of the model's inputs are malformed")


def _fit_mix(terms: np.ndarray, output: np.ndarray) -> np.ndarray:
    """The baseline: the mix of terms with the least absolute error, pulled towards physics alone.

    It smooths a forecast that times its clouds badly, and follows output that lags the weather.
    """
    from scipy.optimize import nnls

    physics = np.eye(terms.shape[1])[0]
    weights = np.ones(len(output))
    for _ in range(5):
        weighted = terms * weights[:, None]
        # Not BLAS, whose long sums change with its threads: the trees would magnify the last bit.
        gram, moments = np.einsum("ri,rj", weighted, terms), np.einsum("r,ri", output, weighted)
        pull = 0.05 * np.trace(gram) / len(output) + 1e-12
        root = np.linalg.cholesky(gram + pull * np.eye(len(gram)))
        mix, _ = nnls(root.T, np.linalg.solve(root, moments + pull * physics))
        weights = 1 / np.maximum(np.abs(output - np.einsum("ri,i", terms, mix)), 0.01)
    return mix


def _inputs(rows: Features, baseline: np.ndarray) -> np.ndarray:
    return np.column_stack([baseline / rows.scale, rows.inputs, rows.days])


def _bounds(inputs: np.ndarray) -> np.ndarray:
    ordered = np.sort(inputs.T)
    last = np.maximum(np.isfinite(ordered).sum(axis=1) - 1, 0)
    ranks = np.rint(last * np.array([[0.001], [0.5], [0.999]])).astype(int)
    return np.nan_to_num(ordered[np.arange(len(ordered)), ranks])


def _tamed(inputs: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Gaps filled, long tails drawn in, and nothing beyond training, where networks go wild."""
    lowest, middle, highest = bounds
    tamed = np.where(np.isnan(inputs), middle, np.clip(inputs, lowest, highest))
    skewed = highest - middle > SKEWED * (middle - lowest)
    tamed[:, skewed] = np.cbrt(tamed[:, skewed] - lowest[skewed])
    return tamed


def _grow_forest(
    inputs: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    trees: int,
    leaf: int,
    rng: np.random.Generator,
    threads: int,
) -> Trees:
    sample = Sample.of(inputs, target, weights)
    left_out = max(1 / 5, 1 - MOST_IN_A_TREE / len(target))
    return grow(
        sample,
        n_trees=trees,
        random_splits=True,
        min_leaf=leaf,
        inputs_tried=max(inputs.shape[1] // 3, 2),
        seed=int(rng.integers(2**31)),
        threads=threads,
        chances=1 - left_out**sample.copies,
    ).trees


def _train_networks(
    inputs: np.ndarray,
    target: np.ndarray,
    rows: Features,
    members: int,
    rng: np.random.Generator,
    threads: int,
) -> Networks:
    """On several copies of the rows, each with its own noise.

    Without it, inputs that hold for a whole day would let the networks learn each day by heart.
    """
    passes = min(MOST_VISITS // len(target), EPOCHS)
    copies = min(MOST_ROWS // len(target), passes)
    deviations = np.array([SHARP, *rows.jitter, SLOW]) * _daily_deviation(inputs, rows.days)
    noise = rng.random((copies, *inputs.shape), np.float32) - 0.5
    X = (inputs + noise * (np.sqrt(12) * deviations).astype(np.float32)).reshape(
        -1, len(deviations)
    )
    weights = np.tile(rows.scale / rows.scale.mean(), copies)
    copied = DistinctRows(X, np.tile(target, copies), weights, np.arange(len(X)))
    trainer = Trainer(
        hidden=[HIDDEN],
        activation="relu",
        solver="adam",
        max_iter=round(passes / copies),
        batch_size=128,
        early_stopping=False,
        alpha=0.1,
        learning_rate=0.005,
        levels=LEVELS,
    )
    seed = int(rng.integers(2**31))
    return trainer.train(copied, np.tile(weights, (members, 1)), seed, threads).networks


def _daily_deviation(inputs: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Each input's deviation, made far smaller for one that varies much within a day."""
    _, firsts, counts = np.unique(days, return_index=True, return_counts=True)
    centred = inputs - inputs.mean(axis=0)
    between = (1 / counts) @ np.add.reduceat(centred, firsts) ** 2
    total = np.einsum("ij,ij->j", centred, centred) + 1e-30
    return np.sqrt(total / len(inputs)) * (between / total) ** 2
