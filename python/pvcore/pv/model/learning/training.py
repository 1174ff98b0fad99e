"""How a new model's learners are trained."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.optimize import nnls

from pvcore.learn.learners.networks import Networks
from pvcore.learn.learners.packed_trees import PackedTrees
from pvcore.learn.learners.training import Trainer
from pvcore.learn.learners.trees import Sample, grow
from pvcore.learn.tables.rows import DistinctRows
from pvcore.pv.forecast.levels import LEVELS
from pvcore.pv.model.inputs.choice import CLOUD_TERM, SHARP, SLOW, TERMS, noise_of
from pvcore.pv.model.inputs.context import POWER_FLOOR
from pvcore.pv.model.inputs.features import Features
from pvcore.pv.model.learning.drift import Drift
from pvcore.pv.model.learning.learners import (
    BASELINE_INDEX,
    DATE,
    Baseline,
    InputRanges,
    Learner,
    Learners,
)
from pvcore.pv.solar.snow import YIELD_UNDER_SNOW


class Recipe(NamedTuple):
    """See `Learner`. Without `min_leaf`, the fewest rows in a leaf, it makes networks."""

    baseline_share: float
    drift_share: float
    record_discount: float
    members: int  # trees or networks
    min_leaf: int | None = None
    most_inputs: int | None = (
        None  # the baseline, the physical model and the sun's height are first
    )
    left_out: tuple[str, ...] = ()


# The learners are made to differ, as no one way is best on every plant: some plants keep their
# last yield, and some bounce back. All was set on the training periods of 15 public plants.
RECIPES = {
    "physics": Recipe(1.0, 0.5, 0.0, 16, min_leaf=20, most_inputs=3),
    "forest on physics": Recipe(
        1.0, 1.0, 0.4, 40, min_leaf=4, left_out=("declination", "sun_north")
    ),
    "forest": Recipe(0.0, 0.0, 0.4, 40, min_leaf=4, left_out=(DATE,)),
    "networks": Recipe(0.5, 0.3, 0.4, 6),
}
MOST_ROWS = 40_000
MOST_IN_A_TREE = 20_000  # rows; more take half as long again, and gain a third of a percent
# A leaf holds at least this part of the rows, which bounds the size of a file.
LEAF_SHARE = 1 / 1400
HIDDEN, BATCH = 64, 64
EPOCHS = 20
MOST_VISITS, MOST_VISITS_IN_A_FOLD = 120_000, 80_000  # rows × epochs
# Spells of snow from which its weather can be learnt; judged. With fewer, part of their rows is
# left out, or the learners would put the loss down to whatever else marked those days.
TELLING_SPELLS = 6
SKEWED = 8  # times as far above the median as below it, as rain is


def train_learners(
    rows: Features, output: np.ndarray, latitude: float, effort: float, seed: int, threads: int
) -> Learners:
    """`effort` is the share of the full number of trees and networks to train."""
    rng = np.random.default_rng(seed)
    snow, spells = _under_snow(rows, output)
    kept = np.flatnonzero(~snow | (rng.random(len(rows)) < spells / TELLING_SPELLS))
    if len(kept) > MOST_ROWS:
        kept = np.sort(rng.choice(kept, MOST_ROWS, replace=False))
    rows, output, snow = rows[kept], output[kept], snow[kept]
    terms = [name for name in [*TERMS, CLOUD_TERM] if name in rows.names]
    mix = _fit_mix(rows.take(terms)[~snow].astype(float), output[~snow])
    baseline = Baseline(terms, mix, POWER_FLOOR)
    expected, scale = baseline.of(rows), baseline.scale(rows)
    noise = {BASELINE_INDEX: SHARP} | noise_of(rows.names) | {DATE: SLOW}
    inputs = baseline.inputs(rows, list(noise))
    # Snow must be learnt from its weather. Known by its date, it would be thought to last.
    dated = np.array([list(noise).index(name) for name in (DATE, "declination")])
    inputs[np.ix_(snow, dated)] = inputs[np.ix_(rng.integers(len(rows), size=snow.sum()), dated)]
    ranges = _ranges(list(noise), inputs)
    inputs = ranges.normalise(inputs)
    # Without irradiance, dull weeks would pass for a low yield.
    drift, log_yields = Drift.fit(rows.days, output, expected, ~snow & ("index" in noise), latitude)
    members = []
    for name, recipe in RECIPES.items():
        usual = output * np.exp(-recipe.drift_share * log_yields)
        target = (usual - recipe.baseline_share * expected) / scale
        names = [x for x in ranges.names[: recipe.most_inputs] if x not in recipe.left_out]
        X, count = ranges.select(inputs, names), round(recipe.members * effort)
        model: PackedTrees | Networks
        if recipe.min_leaf:
            seen = ~snow | ("temp_air" in names)  # one that cannot tell snow is spared it
            model = _grow_forest(
                X[seen], target[seen], scale[seen], count, recipe.min_leaf, rng, threads
            )
        else:
            visits = MOST_VISITS if effort == 1 else MOST_VISITS_IN_A_FOLD
            deviations = _daily_deviation(X, rows.days) * [noise[name] for name in names]
            model = _train_networks(X, target, scale, deviations, count, visits, rng, threads)
        members.append(Learner(name, names, model, *recipe[:3]))
    record = float(np.quantile(output, 0.999))
    return Learners(LEVELS, baseline, ranges, members, drift, record, float(scale.max()))


def _under_snow(rows: Features, output: np.ndarray) -> tuple[np.ndarray, int]:
    """The rows of days that were under snow, unless all were; and the number of such spells."""
    day = np.unique(rows.days, return_inverse=True)[1]
    actual, expected = (np.bincount(day, x) for x in (output, rows.take(["physics"])[:, 0]))
    snow = (np.bincount(day, rows.after_frost) > 0) & (actual < YIELD_UNDER_SNOW * expected)
    snow &= ~snow.all()
    return snow[day], ndimage.label(snow)[1]


def _fit_mix(terms: np.ndarray, output: np.ndarray) -> np.ndarray:
    """The baseline: the mix of terms with the least absolute error, pulled towards physics alone.

    It smooths a forecast that times its clouds badly, and follows output that lags the weather.
    """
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


def _ranges(names: list[str], inputs: np.ndarray) -> InputRanges:
    ordered = np.sort(inputs.T)
    last = np.maximum(np.isfinite(ordered).sum(axis=1) - 1, 0)
    ranks = np.rint(last * np.array([[0.001], [0.5], [0.999]])).astype(int)
    lowest, middle, highest = bounds = np.nan_to_num(ordered[np.arange(len(ordered)), ranks])
    return InputRanges(names, bounds, highest - middle > SKEWED * (middle - lowest))


def _grow_forest(
    inputs: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    trees: int,
    leaf: int,
    rng: np.random.Generator,
    threads: int,
) -> PackedTrees:
    sample = Sample.of(inputs, target, weights)
    left_out = max(1 / 5, 1 - MOST_IN_A_TREE / len(target))
    growth = grow(
        sample,
        n_trees=trees,
        random_splits=True,
        min_leaf=max(leaf, round(LEAF_SHARE * (1 - left_out) * len(target))),
        inputs_tried=max(inputs.shape[1] // 3, 2),
        seed=int(rng.integers(2**31)),
        threads=threads,
        chances=1 - left_out**sample.copies,
    )
    return PackedTrees.of(growth.trees)


def _train_networks(
    inputs: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    deviations: np.ndarray,
    members: int,
    visits: int,
    rng: np.random.Generator,
    threads: int,
) -> Networks:
    """On several copies of the rows, each with its own noise.

    Without it, inputs that hold for a whole day would let the networks learn each day by heart.
    """
    passes = min(visits // len(target), EPOCHS)
    copies = min(MOST_ROWS // len(target), passes)
    noise = rng.random((copies, *inputs.shape), np.float32) - 0.5
    X = (inputs + noise * (np.sqrt(12) * deviations).astype(np.float32)).reshape(
        -1, len(deviations)
    )
    weights = np.tile(weights / weights.mean(), copies)
    copied = DistinctRows(X, np.tile(target, copies), weights, np.arange(len(X)))
    trainer = Trainer(
        hidden=[HIDDEN],
        activation="relu",
        solver="adam",
        max_iter=round(passes / copies),
        batch_size=BATCH,
        early_stopping=False,
        alpha=0.1,
        learning_rate=0.005,
        levels=LEVELS,
    )
    seed = int(rng.integers(2**31))
    networks = trainer.train(copied, np.tile(weights, (members, 1)), seed, threads).networks
    return replace(networks, weights=networks.weights.astype(np.float32))  # as they were trained


def _daily_deviation(inputs: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Each input's deviation, made far smaller for one that varies much within a day."""
    _, firsts, counts = np.unique(days, return_index=True, return_counts=True)
    centred = inputs - inputs.mean(axis=0)
    between = (1 / counts) @ np.add.reduceat(centred, firsts) ** 2
    total = np.einsum("ij,ij->j", centred, centred) + 1e-30
    return np.sqrt(total / len(inputs)) * (between / total) ** 2
