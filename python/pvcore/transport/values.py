"""Reads numbers as callers hold them, and puts labelled ones in a given order."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pvcore.transport.labels import Labels, is_frame, positions


def numbers(values: Any, name: str) -> Any:
    """An array of floats or integers. What is masked or missing becomes NaN."""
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


def match(amounts: Any, labels: Any, name: str) -> tuple[Any, Any]:
    """Put a Series, a dict or a DataFrame's columns in the order of `labels`, which may be None.

    So with each of them in a list. Returns the amounts and the labels that now hold. Unlabelled
    amounts go by position.
    """
    if _holds_labels(amounts):
        parts = []
        for part in amounts:
            matched, labels = match(part, labels, name)
            parts.append(numbers(matched, name))
        return parts, labels
    if isinstance(amounts, Mapping):
        import pandas as pd

        amounts = pd.Series(amounts)
    if not hasattr(amounts, "iloc"):
        return amounts, labels
    own = amounts.axes[-1]
    if labels is None or own.equals(labels):
        return amounts, own
    return numbers(amounts, name)[..., positions(own, labels, name)], labels


def match_matrix(matrix: Any, labels: Labels, name: str) -> tuple[Any, Labels]:
    """As `match`, for both axes of a DataFrame, or of each DataFrame in a list."""
    if _holds_labels(matrix):
        parts = []
        for part in matrix:
            matched, labels = match_matrix(part, labels, name)
            parts.append(numbers(matched, name))
        return parts, labels
    if isinstance(matrix, Mapping):
        return matrix, labels
    rows = labels.rows
    if is_frame(matrix):
        if rows is None or matrix.index.equals(rows):
            rows = matrix.index
        else:
            matrix = matrix.take(positions(matrix.index, rows, name))
    matrix, columns = match(matrix, labels.columns, name)
    return matrix, Labels(rows, columns)


def _holds_labels(values: Any) -> bool:
    if not isinstance(values, list | tuple) or not values or np.isscalar(values[0]):
        return False
    return any(
        hasattr(part, "iloc") or isinstance(part, Mapping) or _holds_labels(part) for part in values
    )
