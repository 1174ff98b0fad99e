"""Costs that are the distances between two sets of points."""

from typing import Any, Literal

import numpy as np

from pvcore._arrays import Floats
from pvcore._core import transport as core
from pvcore.transport.labels import Labels, is_frame, names, positions
from pvcore.transport.values import numbers

Metric = Literal["sqeuclidean", "euclidean", "cityblock", "greatcircle"]

_METRICS = ("sqeuclidean", "euclidean", "cityblock", "greatcircle")  # In the core's order.


class Distances:
    """The distances from each point of `x` to each of `y`, in place of a matrix of costs.

    They are worked out as the solver needs them, in memory linear in the points.

    Parameters
    ----------
    x, y : array or DataFrame, points by axes
        The rows' points and the columns'. A vector holds points on a line. An index labels the
        points, and the axes of two DataFrames are matched by name.
    metric : "sqeuclidean", "euclidean", "cityblock" or "greatcircle"
        The first three are as in SciPy, in the points' own unit. "greatcircle" takes latitude and
        longitude in degrees, in that order unless a DataFrame names them otherwise, and gives km
        on a sphere of the Earth's mean radius.

    Attributes
    ----------
    shape : tuple of int
        That of the matrix which it stands for.
    """

    def __init__(self, x: Any, y: Any, metric: Metric = "sqeuclidean") -> None:
        self.metric = str(metric).replace("-", "").replace("_", "")
        if self.metric not in _METRICS:
            raise ValueError(f"metric must be one of {', '.join(_METRICS)}, not {metric!r}")
        if is_frame(x) and is_frame(y) and not y.columns.equals(x.columns):
            y = y.take(positions(y.columns, x.columns, "y", "x"), axis=1)
        self._labels = Labels(*(side.index if hasattr(side, "iloc") else None for side in (x, y)))
        self._x = self._read(x, self._labels.rows, "x")
        self._y = self._read(y, self._labels.columns, "y")
        if self._x.shape[1] != self._y.shape[1]:
            raise ValueError(
                "x and y must have a row for each point and the same axes, "
                f"but have shapes {self._x.shape} and {self._y.shape}"
            )
        self.shape = (len(self._x), len(self._y))

    def toarray(self) -> Floats:
        """The whole matrix, rows by columns, to the last digit as the solver sees it."""
        return self._source().matrix()

    def __repr__(self) -> str:
        return f"Distances({self.shape[0]:,} × {self.shape[1]:,} points, metric={self.metric!r})"

    def _source(self) -> core.Source:
        return core.Source.points(self._x, self._y, _METRICS.index(self.metric))

    def _read(self, given: Any, labels: Any, name: str) -> Floats:
        points = np.array(numbers(given, name), np.float64, order="C")
        if points.ndim == 1:
            points = points[:, None]
        if points.ndim != 2 or points.shape[1] == 0:
            raise ValueError(f"{name} must be points by axes, not of shape {points.shape}")

        def refuse(faulty: Any, advice: str) -> None:
            if faulty.any():
                place = faulty.argmax()
                raise ValueError(
                    f"{name} is {points[place].tolist()} at point "
                    f"{names(labels, [place])[0]!r}; {advice}"
                )

        refuse(~np.isfinite(points).all(axis=1), "coordinates must be finite")
        if self.metric != "greatcircle":
            return points
        if points.shape[1] != 2:
            raise ValueError(f"{name} must have two axes, latitude and longitude, for greatcircle")
        if is_frame(given) and "lat" in str(given.columns[1]).lower():
            points = points[:, ::-1]
        refuse(
            (np.abs(points) > (90, 360)).any(axis=1), "give latitude, then longitude, in degrees"
        )
        latitude, longitude = np.radians(points.T)
        ring = np.cos(latitude)
        return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], 1)
