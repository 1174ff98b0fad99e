"""Fitted learners: from named inputs to quantiles of the output. All their constants are fields."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from pvcore.learn.learners.networks import Networks
from pvcore.learn.learners.packed_trees import PackedTrees
from pvcore.learn.learners.trees import Trees
from pvcore.pv.forecast.levels import median_of, widened
from pvcore.pv.model.inputs.features import Features
from pvcore.pv.model.learning.drift import Drift

# Two inputs come from the learners' own fit and rows, and not from the weather.
BASELINE_INDEX, DATE = "baseline_index", "date"


@dataclass
class Baseline:
    """A non-negative mix of estimates of the output."""

    terms: list[str]
    weights: np.ndarray
    scale_floor: float  # added to the clear-sky output, of which the learners learn shares

    def of(self, rows: Features) -> np.ndarray:
        # Not BLAS, whose sums change with its threads: the trees would magnify the last bit.
        return np.einsum("ri,i", rows.take(self.terms), self.weights)

    def scale(self, rows: Features) -> np.ndarray:
        return rows.clear_power + self.scale_floor

    def inputs(self, rows: Features, names: list[str]) -> np.ndarray:
        """Rows × these inputs, which may be `BASELINE_INDEX` and `DATE` too."""
        given = dict(zip(rows.names, rows.values.T, strict=True))
        given |= {BASELINE_INDEX: self.of(rows) / self.scale(rows), DATE: rows.days}
        return np.array([given[name] for name in names], float).T


@dataclass
class InputRanges:
    """What each input was like in training."""

    names: list[str]
    bounds: np.ndarray  # its lowest, middle and highest value
    skewed: np.ndarray  # whether it has a long upper tail, as rain has

    def normalise(self, inputs: np.ndarray) -> np.ndarray:
        """Gaps filled, long tails drawn in, and nothing beyond training, where networks go wild."""
        lowest, middle, highest = self.bounds
        result = np.where(np.isnan(inputs), middle, np.clip(inputs, lowest, highest))
        result[:, self.skewed] = np.cbrt(result[:, self.skewed] - lowest[self.skewed])
        return result

    def select(self, inputs: np.ndarray, names: list[str]) -> np.ndarray:
        return np.ascontiguousarray(inputs[:, [self.names.index(name) for name in names]])

    def _check_state(self) -> None:
        if self.bounds.shape != (3, len(self.names)) or self.skewed.shape != (len(self.names),):
            raise ValueError("the ranges of the model's inputs are malformed")


@dataclass
class Learner:
    """One model of the output's quantiles."""

    name: str
    inputs: list[str]
    model: PackedTrees | Trees | Networks
    baseline_share: float  # of the baseline that it takes as given, learning only the rest
    drift_share: float  # of the yield's drift that it follows
    record_discount: float  # the share of an excess over the plant's record that is not believed

    def predict(self, inputs: np.ndarray, levels: np.ndarray, threads: int) -> np.ndarray:
        """Rows × levels of what it was trained on."""
        if isinstance(self.model, Networks):
            return self.model.outputs(inputs.astype(np.float32), threads)
        return self.model.quantiles(inputs, levels, threads)


@dataclass
class Learners:
    """Fitted together on the same rows."""

    levels: np.ndarray  # symmetric about the median, which is among them
    baseline: Baseline
    ranges: InputRanges
    members: list[Learner]
    drift: Drift
    record: float  # about the highest output in training
    record_scale: float  # the highest scale in training

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    def quantiles(self, rows: Features, threads: int) -> np.ndarray:
        """Learners × rows × levels."""
        baseline, scale = self.baseline.of(rows)[:, None], self.baseline.scale(rows)[:, None]
        inputs = self.ranges.normalise(self.baseline.inputs(rows, self.ranges.names))
        log_yield, yield_deviation = self.drift.ahead(rows.days)
        # Under a higher sun than any in training, the record rises with it.
        top = self.record * np.maximum(scale / self.record_scale, 1)
        found, scores = [], ndtri(self.levels)
        for member in self.members:
            shares = member.predict(self.ranges.select(inputs, member.inputs), self.levels, threads)
            usual = shares * scale + member.baseline_share * baseline
            unseen = self.drift.seasons.deviation(rows.days, usual, self.levels, rows.clear_power)
            deviation = np.hypot(member.drift_share * yield_deviation * median_of(usual), unseen)
            drifted = usual * np.exp(member.drift_share * log_yield)[:, None]
            quantiles = widened(drifted, deviation, scores)
            found.append(quantiles - member.record_discount * np.maximum(quantiles - top, 0))
        return self.drift.seasons.under_a_higher_sun(rows.days, np.array(found), scores)

    def _check_state(self) -> None:
        levels = self.levels
        rising = len(levels) % 2 and (np.diff(levels, prepend=0, append=1) > 0).all()
        if not (rising and np.allclose(levels + levels[::-1], 1) and self.record_scale > 0):
            raise ValueError("the model's learners are malformed")
