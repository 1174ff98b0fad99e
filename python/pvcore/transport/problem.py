"""Turns what the caller passed into the arrays that the core takes."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from pvcore._arrays import Floats
from pvcore.transport.labels import Labels, labels_of, positions

Ties = Literal["any", "even"]

_MOST_CELLS = 2**31
_LARGEST_EXACT = 2**53
_UNLABELLED = Labels()
_FLOAT = np.dtype(np.float64)


class Problem(NamedTuple):
    """Float64 arrays in the order of the labels. A batch has further axes in front."""

    cost: Floats
    supply: Floats
    demand: Floats
    labels: Labels
    integers: bool  # Whether the amounts came as integers, and so the plan should.


def read_problem(cost: Any, supply: Any, demand: Any, *, batch: bool = False) -> Problem:
    """Check the shapes. The core checks the values, and `mistakes` words what it finds."""
    if (
        type(cost) is type(supply) is type(demand) is np.ndarray
        and cost.dtype is supply.dtype is demand.dtype is _FLOAT
        and supply.ndim == demand.ndim == 1
        and cost.shape == (len(supply), len(demand))
        and cost.size <= _MOST_CELLS
    ):  # Reading these would take longer than solving a small problem does.
        return Problem(cost, supply, demand, _UNLABELLED, False)
    rows, columns = labels_of(cost)
    supply, rows = match(supply, rows, "supply")
    demand, columns = match(demand, columns, "demand")
    cost = read_cost(cost, batch=batch)
    supply, integer_supply = _read_amounts(supply, cost.shape[-2], "supply", "row", batch)
    demand, integer_demand = _read_amounts(demand, cost.shape[-1], "demand", "column", batch)
    return Problem(cost, supply, demand, Labels(rows, columns), integer_supply and integer_demand)


def match(amounts: Any, labels: Any, name: str) -> tuple[Any, Any]:
    """Put a Series, a dict or a DataFrame's columns in the order of `labels`, which may be None.

    Returns the amounts and the labels that now hold. Unlabelled amounts go by position.
    """
    if isinstance(amounts, Mapping):
        import pandas as pd

        amounts = pd.Series(amounts)
    if not hasattr(amounts, "iloc"):
        return amounts, labels
    own = amounts.axes[-1]
    if labels is None or own.equals(labels):
        return amounts, own
    return _numbers(amounts, name)[..., positions(own, labels, name)], labels


def read_cost(cost: Any, *, batch: bool = False) -> Floats:
    cost = _numbers(cost, "cost")
    if cost.ndim != 2:
        if cost.shape == (0,):
            cost = cost.reshape(0, 0)
        elif cost.ndim < 2 or not batch:
            raise ValueError(f"cost must be a matrix, rows by columns, not of shape {cost.shape}")
    if cost.size > _MOST_CELLS and cost.shape[-2] * cost.shape[-1] > _MOST_CELLS:
        raise ValueError(f"cost has shape {cost.shape}, past the limit of 2^31 cells")
    return np.asarray(cost, np.float64)


def is_even(ties: Ties) -> bool:
    if ties not in ("any", "even"):
        raise ValueError(f"ties must be 'any' or 'even', not {ties!r}")
    return ties == "even"


def _read_amounts(given: Any, count: int, name: str, side: str, batch: bool) -> tuple[Floats, bool]:
    if given is None:
        return np.ones(count), True
    amounts = _numbers(given, name)
    if (amounts.shape[-1:] if batch else amounts.shape) != (count,):
        raise ValueError(
            f"{name} must hold one amount for each of cost's {count} {side}s, "
            f"but has shape {amounts.shape}"
        )
    integers = amounts.dtype.kind != "f"
    if integers and amounts.size and amounts.max() > _LARGEST_EXACT:
        raise ValueError(f"{name} holds an integer past the limit of 2^53; pass floats instead")
    return np.asarray(amounts, np.float64), integers


def _numbers(values: Any, name: str) -> Any:
    """An array of floats or integers. What is masked or missing becomes NaN."""
    if type(values) is np.ndarray and values.dtype.kind in "fiub":
        return values
    try:
        labelled = hasattr(values, "iloc")
        if not labelled and hasattr(values, "filled"):
            return values.astype(float).filled(np.nan)
        array = values.to_numpy() if labelled else np.asarray(values)
        if array.dtype.kind in "fiub":
            return array
        if array.dtype.kind != "O":
            raise TypeError(f"it holds values of type {array.dtype}")
        return (values.to_numpy(object, na_value=np.nan) if labelled else array).astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a dense array of real numbers: {error}") from None
