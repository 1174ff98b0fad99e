"""A table of named inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pvcore.pv.model.inputs.context import Context
from pvcore.pv.model.inputs.definitions import compute
from pvcore.pv.solar.snow import snow_may_lie


@dataclass(frozen=True)
class Features:
    """Rows for the learners. Output is in shares of the plant's DC capacity."""

    names: list[str]
    values: np.ndarray  # rows × names; NaN where a column has a gap
    clear_power: np.ndarray
    days: np.ndarray  # each row's local date, counted from 1970
    after_frost: np.ndarray  # whether snow may lie; only training heeds it

    @classmethod
    def of(cls, names: list[str], context: Context, rows: np.ndarray) -> "Features":
        values = np.empty((len(names), len(rows)), np.float32)
        for column, name in zip(values, names, strict=True):
            column[:] = compute(name, context)[rows]
        sun = context.sun
        frost = snow_may_lie(context.weather.get("temp_air", np.full(len(sun), np.nan)), sun.step)
        return cls(names, values.T, context.clear_power[rows], sun.dates[rows], frost[rows])

    def __getitem__(self, rows: np.ndarray | slice) -> "Features":
        parts = self.values, self.clear_power, self.days, self.after_frost
        return Features(self.names, *(part[rows] for part in parts))

    def __len__(self) -> int:
        return len(self.days)

    def take(self, names: Sequence[str]) -> np.ndarray:
        """Rows × these inputs."""
        return self.values[:, [self.names.index(name) for name in names]]
