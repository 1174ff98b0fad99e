"""The three sources of costs: a matrix, the entries of a sparse one, and distances.

Each numbers its routes row by row. That number is a route's place.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pvcore._arrays import Floats, Integers
from pvcore._core import transport as core
from pvcore.transport.distances import Distances
from pvcore.transport.labels import Labels
from pvcore.transport.values import match_matrix, numbers

MOST_CELLS = 2**31


class Entries(NamedTuple):
    """Sparse matrices of one pattern, in compressed rows. A batch has further axes in front."""

    values: Floats
    starts: Integers
    columns: Integers
    shape: tuple[int, ...]

    def cells(self) -> Integers:
        """Where each entry would stand in the flattened matrix, in rising order."""
        first = np.arange(self.shape[-2], dtype=np.int64) * self.shape[-1]
        return np.repeat(first, np.diff(self.starts)) + self.columns

    def at(self, cells: Integers, otherwise: float) -> Floats:
        """The values at these cells of the flattened matrix."""
        own = np.append(self.cells(), np.iinfo(np.int64).max)
        found = np.searchsorted(own, cells)
        values = np.insert(self.values, len(self.columns), otherwise, axis=-1)
        return values[..., np.where(own[found] == cells, found, -1)]


Source = Floats | Entries | Distances


def read_source(cost: Any, *, batch: bool = False) -> tuple[Source, Labels]:
    if isinstance(cost, Distances):
        return cost, cost._labels
    if isinstance(cost, Entries):
        return cost, Labels()
    if is_sparse(cost):
        return read_sparse(cost, "cost", np.inf, batch=batch), Labels()
    cost, labels = match_matrix(cost, Labels(), "cost")
    return read_cost(cost, batch=batch), labels


def read_cost(cost: Any, *, batch: bool = False) -> Floats:
    """A dense matrix."""
    cost = numbers(cost, "cost")
    if cost.ndim != 2:
        if cost.shape == (0,):
            cost = cost.reshape(0, 0)
        elif cost.ndim < 2 or not batch:
            raise ValueError(f"cost must be a matrix, rows by columns, not of shape {cost.shape}")
    if cost.shape[-2] * cost.shape[-1] > MOST_CELLS:
        raise ValueError(
            f"cost has shape {cost.shape}, past the limit of 2^31 cells; "
            "pass a sparse matrix or Distances"
        )
    return np.asarray(cost, np.float64)


def is_sparse(values: Any) -> bool:
    """Whether it is a scipy.sparse matrix, or a list of them."""
    parts = values if isinstance(values, list | tuple) else [values]
    return len(parts) > 0 and all(hasattr(part, "tocsr") for part in parts)


def read_sparse(matrix: Any, name: str, otherwise: float, *, batch: bool) -> Entries:
    """The matrices of a list get each other's entries, with the value `otherwise`."""
    if not isinstance(matrix, list | tuple):
        return _entries(matrix, name)
    parts = [_entries(part, name) for part in matrix]
    rows, columns = shape = parts[0].shape
    if not batch or any(part.shape != shape for part in parts):
        raise ValueError(f"{name} must be one sparse matrix, or for solve_many a list of one shape")
    cells = np.unique(np.concatenate([part.cells() for part in parts]))
    values = np.stack([part.at(cells, otherwise) for part in parts])
    starts = np.searchsorted(cells, np.arange(rows + 1) * columns)
    return Entries(values, starts, cells % max(columns, 1), (len(parts), *shape))


def _entries(matrix: Any, name: str) -> Entries:
    if matrix.ndim != 2:
        raise ValueError(f"{name} must be a matrix, rows by columns, not of shape {matrix.shape}")
    if matrix.format != "csr" or not matrix.has_canonical_format:
        listed = matrix.tocoo()
        matrix = listed.tocsr()
        if matrix.nnz < listed.nnz:  # SciPy has added them up, which is wrong for costs.
            pairs, counts = np.unique([listed.row, listed.col], axis=1, return_counts=True)
            row, column = pairs[:, counts.argmax()]
            raise ValueError(
                f"{name} has {counts.max()} entries at row {row}, column {column}; keep one"
            )
        matrix.sort_indices()
    values = np.asarray(numbers(matrix.data[: matrix.nnz], name), np.float64)
    return Entries(values, matrix.indptr, matrix.indices[: matrix.nnz], matrix.shape)


def by_place(cost: Source) -> Floats:
    """The stored costs along the last axis. Distances store none."""
    if isinstance(cost, Distances):
        return np.empty(0)
    if isinstance(cost, Entries):
        return cost.values
    return cost.reshape(*cost.shape[:-2], cost.shape[-2] * cost.shape[-1])


def routes_at(cost: Source, places: Any) -> tuple[Any, Any]:
    """The rows and columns of the routes at these places."""
    return np.divmod(cost.cells()[places] if isinstance(cost, Entries) else places, cost.shape[-1])


def for_core(cost: Source) -> core.Source:
    """Of a batch, the core needs only the pattern."""
    if isinstance(cost, Distances):
        return cost._source()
    first = (0,) * (len(cost.shape) - 2)
    some = math.prod(cost.shape[:-2]) > 0
    if isinstance(cost, Entries):
        return core.Source.sparse(cost.values[first], cost.starts, cost.columns, cost.shape[-1])
    return core.Source.dense(cost[first] if some else np.zeros(cost.shape[-2:]))
