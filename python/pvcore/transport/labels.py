"""Matches labelled input by label, and puts the labels back on output.

pandas is imported only once something labelled has been seen.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pvcore._arrays import Floats

_LISTED = 6


class Labels(NamedTuple):
    """A pandas Index for the rows and for the columns, or None where there are no labels."""

    rows: Any = None
    columns: Any = None

    def __bool__(self) -> bool:
        return self.rows is not None or self.columns is not None

    def on_matrix(self, values: Floats) -> Any:
        if not self:
            return values
        import pandas as pd

        return pd.DataFrame(values, self.rows, self.columns, copy=False)


def is_frame(values: Any) -> bool:
    return hasattr(values, "columns") and hasattr(values, "iloc")


def labels_of(matrix: Any) -> Labels:
    return Labels(matrix.index, matrix.columns) if is_frame(matrix) else Labels()


def positions(own: Any, wanted: Any, name: str, other: str = "cost") -> Any:
    """Where each wanted label stands among `own`. Both must hold the same labels, once each."""
    for labels, owner in ((own, name), (wanted, other)):
        if labels.has_duplicates:
            repeated = listed(labels[labels.duplicated()].unique().tolist())
            raise ValueError(f"{owner} has {repeated} more than once; labels must be unique")
    found = own.get_indexer(wanted)
    faults = []
    if (found < 0).any():
        faults.append(f"{name} lacks {listed(wanted[found < 0].tolist())}")
    if len(own) > np.count_nonzero(found >= 0):
        faults.append(f"{other} lacks {listed(own[~own.isin(wanted)].tolist())}")
    if faults:
        raise ValueError(f"{name} and {other} are matched by label, but {' and '.join(faults)}")
    return found


def names(labels: Any, places: Any) -> list[Any]:
    """The labels at these places, or the places themselves if there are no labels."""
    places = np.asarray(places, dtype=np.intp)
    return list((places if labels is None else labels[places]).tolist())


def listed(items: Sequence[Any]) -> str:
    shown = ", ".join(repr(item) for item in items[:_LISTED])
    return shown if len(items) <= _LISTED else f"{shown} and {len(items) - _LISTED} more"


def on_amounts(values: Floats, labels: Any, problems: Any = None) -> Any:
    """Label one value a node as a Series, or one row a problem as a DataFrame."""
    if (labels is None and problems is None) or values.ndim > 2:
        return values
    import pandas as pd

    return pd.Series(values, labels) if values.ndim == 1 else pd.DataFrame(values, problems, labels)
