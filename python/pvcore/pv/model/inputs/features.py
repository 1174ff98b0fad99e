"""A table of named inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pvcore.pv.model.inputs.context import Context
from pvcore.pv.model.inputs.definitions import compute


@dataclass(frozen=True)
class Features:
    """Rows for the learners. Output is in shares of the plant's DC capacity."""

    names: list[str]
    values: np.ndarray  # rows × names; NaN where a column has a gap
    clear_power: np.ndarray
    days: np.ndarray  # each row's local date, counted from 1970

    @classmethod
    def of(cls, names: list[str], context: Context, rows: np.ndarray) -> "Features":
        values = np.empty((len(names), len(rows)), np.float32)
        for column, name in zip(values, names, strict=True):
            column[:] = compute(name, context)[rows]
        return cls(names, values.T, context.clear_power[rows], context.sun.dates[rows])

    def __getitem__(self, rows: np.ndarray | slice) -> "Features":
        return Features(self.names, self.values[rows], self.clear_power[rows], self.days[rows])

    def __len__(self) -> int:
        return len(self.days)

    def take(self, names: Sequence[str]) -> np.ndarray:
        """Rows × these inputs."""
        return self.values[:, [self.names.index(name) for name in names]]
