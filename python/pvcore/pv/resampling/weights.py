"""A sparse matrix that only multiplies. scipy.sparse would double the time of a short forecast."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Weights:
    """Entries of targets × sources, in order of target. Each is a weighted sum of a few sources."""

    targets: np.ndarray
    sources: np.ndarray
    values: np.ndarray
    shape: tuple[int, int]

    def __matmul__(self, amounts: np.ndarray) -> np.ndarray:
        """From a value, or a row of them, for each source, to the same for each target."""
        if amounts.ndim == 1:
            return self._add_up(self.values * amounts[self.sources])
        entries = amounts[self.sources] * self.values[:, None]
        firsts = np.flatnonzero(np.diff(self.targets, prepend=-1))
        sums = np.zeros((self.shape[0], amounts.shape[1]))
        alone = len(firsts) == len(entries)
        sums[self.targets[firsts]] = entries if alone else np.add.reduceat(entries, firsts)
        return sums

    def totals(self) -> np.ndarray:
        """The sum of each target's weights."""
        return self._add_up(self.values)

    def transposed(self) -> "Weights":
        """For weights whose sources are in order too."""
        return Weights(self.sources, self.targets, self.values, (self.shape[1], self.shape[0]))

    def where(self, kept: np.ndarray) -> "Weights":
        """Only the entries whose sources the mask keeps."""
        used = kept[self.sources]
        return Weights(self.targets[used], self.sources[used], self.values[used], self.shape)

    def from_sources(self, kept: np.ndarray) -> "Weights":
        """Likewise, with those sources numbered afresh."""
        rest, shape = self.where(kept), (self.shape[0], int(kept.sum()))
        return Weights(rest.targets, (np.cumsum(kept) - 1)[rest.sources], rest.values, shape)

    def _add_up(self, entries: np.ndarray) -> np.ndarray:
        return np.bincount(self.targets, entries, self.shape[0]).astype(float, copy=False)
