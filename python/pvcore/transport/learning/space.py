"""How the core's parameters stand for costs."""

import numpy as np
from numpy.typing import NDArray

from pvcore._arrays import Floats
from pvcore._core import learning as core
from pvcore.transport.learning.log import DecisionLog, bordered

_CENTRING_SWEEPS = 30


class Space:
    """A log as the core takes it.

    Coefficients are a cost for every route, or a weight for every criterion. The core's parameters
    also price what is left over, or weigh criteria that are whitened to make descent even.
    """

    def __init__(
        self,
        log: DecisionLog,
        forbidden: NDArray[np.bool_],
        left_over: tuple[bool, bool] = (False, False),
    ) -> None:
        """`left_over` says whether decisions before these left supply unused, and demand unmet."""
        self.shape = (forbidden.shape[0] + 1, forbidden.shape[1] + 1)
        closed = bordered(forbidden)
        unused, unmet = map(max, log.leaves_over(), left_over)
        self.left_over = unused, unmet
        closed[:, -1], closed[-1] = not unused, not unmet
        closed[-1, -1] = True
        self._open = ~closed
        self._basis: Floats | None = None
        whitened = self._whitened(log.criteria) if log.criteria.size else np.zeros((0, 0))
        self.core = core.Log(log.routes, log.amounts, log.starts, closed, whitened)
        # A ridge should mean the same for a whole cost matrix, however few parameters make it.
        self.ridge_scale = self.core.parameters / closed.size

    def coefficients(self, parameters: Floats) -> Floats:
        if self._basis is not None:
            weights = self._basis @ parameters
            return weights / (np.abs(weights).sum() or 1)
        cells = _centred(parameters.reshape(self.shape), self._open)
        # Leaving an amount over costs nothing, so what that was learnt to cost moves to the routes.
        cost = cells[:-1, :-1] - cells[:-1, -1:] - cells[-1:, :-1]
        on_open = cost[self._open[:-1, :-1]]
        return (cost - on_open.min()) / (np.ptp(on_open) or 1)

    def parameters(self, coefficients: Floats) -> Floats:
        if self._basis is None:
            return bordered(coefficients).ravel()
        return np.linalg.pinv(self._basis) @ coefficients

    def direction(self, coefficients: Floats) -> Floats:
        """Parameters without offsets, which a ridge would have to work off."""
        parameters = self.parameters(coefficients)
        if self._basis is not None:
            return parameters
        return _centred(parameters.reshape(self.shape), self._open).ravel()

    def _whitened(self, given: Floats) -> Floats:
        criteria = np.where(self._open[:-1, :-1], given, np.nan)
        criteria -= np.nanmean(criteria, axis=(2, 3), keepdims=True)
        size = np.nanmax(np.abs(criteria), axis=(0, 2, 3))
        size[size == 0] = 1
        padded = bordered(criteria / size[:, None, None])
        centred = _centred(padded, self._open).reshape(*criteria.shape[:2], -1)
        variances, axes = np.linalg.eigh(np.einsum("dic,djc->ij", centred, centred) / len(centred))
        heard = variances > 1e-9 * centred.shape[2]
        if not heard.any():
            raise ValueError("the criteria differ only by row and by column, so explain no choice")
        axes = axes[:, heard] / np.sqrt(variances[heard])
        self._basis = axes / size[:, None]
        return np.einsum("dkc,kj->djc", centred, axes).reshape(len(centred), -1)


def _centred(cells: Floats, open_cells: NDArray[np.bool_]) -> Floats:
    """Without the offsets of rows and columns, which no decision reveals; 0 in closed cells."""
    cells = np.where(open_cells, cells, 0)
    whole = open_cells.sum() == open_cells.any(axis=0).sum() * open_cells.any(axis=1).sum()
    for _ in range(1 if whole else _CENTRING_SWEEPS):
        for axis in (-1, -2):
            count = np.maximum(open_cells.sum(axis, keepdims=True), 1)
            cells -= open_cells * (cells.sum(axis, keepdims=True) / count)
    return cells
