"""A forest for quantiles in seven bytes a leaf, where `Trees` takes 44."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pvcore._arrays import Floats
from pvcore.learn.learners.trees import Trees

STEPS = 256  # to which thresholds and targets are rounded


@dataclass
class PackedTrees:
    """Nodes run level by level across all trees, so that no links are stored.

    The roots come first, and then the two children of each split in turn.
    """

    nodes: NDArray[np.unsignedinteger]  # 0 for a leaf; for a split, 1 plus its input
    thresholds: NDArray[np.uint8]  # of each split, in steps of its input's grid
    grids: Floats  # each input's lowest threshold, and its step
    kept: NDArray[np.uint8]  # a row a leaf: positions in `targets`
    targets: Floats  # ascending

    @classmethod
    def of(cls, trees: Trees) -> "PackedTrees":
        """The same forest, to within half a step."""
        count, levels = len(trees.thresholds), [trees.roots]
        while len(parents := levels[-1][levels[-1] < count]):
            levels.append(trees.links[parents, 1:].ravel())
        order = np.concatenate(levels)
        splits, leaves = order[order < count], order[order >= count] - count
        inputs, thresholds = trees.links[splits, 0], trees.thresholds[splits]
        nodes = np.zeros(len(order), np.min_scalar_type(trees.n_inputs))
        nodes[order < count] = inputs + 1

        lowest, highest = np.full((2, trees.n_inputs), np.nan)
        np.fmin.at(lowest, inputs, thresholds)
        np.fmax.at(highest, inputs, thresholds)
        grids = np.nan_to_num([lowest, (highest - lowest) / (STEPS - 1)])
        steps = (thresholds - lowest[inputs]) / np.maximum(grids[1, inputs], 1e-300)

        # Half by rank and half by value: fine where targets are many, and not coarse in the tails.
        ranked = trees.targets
        spread = (ranked - ranked[0]) / max(ranked[-1] - ranked[0], 1e-300)
        places = np.searchsorted(ranked, ranked) / len(ranked) + spread
        codes = np.unique((places * (STEPS / 2)).astype(int), return_inverse=True)[1]
        targets = np.maximum.accumulate(np.bincount(codes, ranked) / np.bincount(codes))
        kept = codes[trees.kept[leaves]].astype(np.uint8)
        return cls(nodes, np.rint(steps).astype(np.uint8), grids, kept, targets)

    def quantiles(self, X: Floats, levels: ArrayLike, threads: int) -> Floats:
        """Of the targets in the leaves that each row reaches: rows × levels."""
        return self._trees.quantiles(X, levels, threads)

    @cached_property
    def _trees(self) -> Trees:
        is_split = self.nodes > 0
        inputs, count = self.nodes[is_split] - 1, np.count_nonzero(is_split)
        numbers = np.where(is_split, is_split.cumsum(), count + (~is_split).cumsum()) - 1
        roots, children = np.split(numbers.astype(np.uint32), [len(numbers) - 2 * count])
        links = np.column_stack([inputs.astype(np.uint32), children.reshape(-1, 2)])
        lowest, step = self.grids[:, inputs]
        means, kept = np.zeros(len(self.kept)), self.kept.astype(np.uint32)
        thresholds = lowest + step * self.thresholds
        return Trees(roots, thresholds, links, means, kept, self.targets, self.grids.shape[1])

    def _check_state(self) -> None:
        self._trees._check_state()
