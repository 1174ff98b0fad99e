"""Reads `capacity` and `minimum` into a value for each place of the costs, or one for all."""

from typing import Any

import numpy as np

from pvcore._arrays import Floats
from pvcore.transport.labels import Labels
from pvcore.transport.sources import MOST_CELLS, Entries, Source, is_sparse, read_sparse
from pvcore.transport.values import match_matrix, numbers

_NO_LIMIT = {"capacity": np.inf, "minimum": 0.0}


def read_limit(
    given: Any, name: str, cost: Source, labels: Labels, batch: bool
) -> tuple[Floats | None, Labels]:
    """Returns None if it limits nothing; and the labels that now hold."""
    if given is None:
        return None, labels
    free, shape = _NO_LIMIT[name], cost.shape[-2:]
    limit: Floats | Entries
    if is_sparse(given):
        limit = read_sparse(given, name, free, batch=batch)
        fits = limit.shape[-2:] == shape
    else:
        given, labels = match_matrix(given, labels, name)
        limit = np.asarray(numbers(given, name), np.float64)
        limit = limit.reshape(1, 1) if limit.ndim == 0 else limit
        fits = (limit.ndim == 2 or (batch and limit.ndim > 2)) and all(
            size in (1, wanted) for size, wanted in zip(limit.shape[-2:], shape, strict=True)
        )
    if not fits:
        raise ValueError(
            f"{name} must be one number or a matrix of cost's shape {shape}, "
            f"but has shape {limit.shape}"
        )
    values = _by_place(limit, cost, name)
    if name == "minimum" and isinstance(cost, Entries) and limit.shape[-2:] == shape:
        _check_routes_exist(limit, cost)
    return (None if values.ndim == 1 and (values == free).all() else values), labels


def _by_place(limit: Floats | Entries, cost: Source, name: str) -> Floats:
    front, (rows, columns) = limit.shape[:-2], cost.shape[-2:]
    if isinstance(limit, np.ndarray) and limit.shape[-2:] == (1, 1):
        return limit.reshape(*front, 1)
    if isinstance(cost, Entries):
        if isinstance(limit, Entries):
            return limit.at(cost.cells(), _NO_LIMIT[name])
        return np.broadcast_to(limit, (*front, rows, columns))[..., *divmod(cost.cells(), columns)]
    if rows * columns > MOST_CELLS:
        raise ValueError(f"past 2^31 routes, {name} must be one number for all of them")
    if isinstance(limit, np.ndarray):
        return np.broadcast_to(limit, (*front, rows, columns)).reshape(*front, rows * columns)
    values = np.full((*front, rows * columns), _NO_LIMIT[name])
    values[..., limit.cells()] = limit.values
    return values


def _check_routes_exist(minimum: Floats | Entries, cost: Entries) -> None:
    if isinstance(minimum, Entries):
        cells = minimum.cells()[np.nonzero(minimum.values)[-1]]
    else:
        cells = np.flatnonzero(minimum) % (cost.shape[-2] * cost.shape[-1])
    if len(missing := cells[~np.isin(cells, cost.cells())]):
        row, column = divmod(missing[0], cost.shape[-1])
        raise ValueError(f"minimum is not 0 at row {row}, column {column}, where cost has no route")
