"""From a table as it comes to the finite, evenly spread numbers that a learner needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pvcore._arrays import Floats, Integers
from pvcore._threads import one_blas_thread
from pvcore.learn.tables import columns, scaling
from pvcore.learn.tables.categories import Categories, fit_categories
from pvcore.learn.tables.numbers import Numbers, fit_numbers
from pvcore.learn.tables.rows import DistinctRows


@dataclass
class Encoding:
    """A form for each column. The first number that one makes stays in the column's place, and
    any further ones follow the table. `labels` are those of a DataFrame's columns, as text.
    """

    forms: list[Numbers | Categories]
    labels: list[str] | None

    @classmethod
    @one_blas_thread()
    def fit(
        cls, rows: DistinctRows, levels: columns.Levels, labels: list[str] | None, rescale: bool
    ) -> tuple["Encoding", Floats]:
        """The encoding of rows from `columns.as_floats`, and those rows ready to learn from."""
        numeric = [place for place in range(rows.X.shape[1]) if place not in levels]
        numbers = fit_numbers(rows.X[:, numeric] if levels else rows.X, rows.y, rescale)
        forms: dict[int, Numbers | Categories] = dict(zip(numeric, numbers, strict=True))
        if not levels:
            encoding = cls(list(numbers), labels)
            return encoding, encoding.encode(rows.X)
        parts = {place: forms[place].encode(rows.X[:, place]) for place in numeric}
        others = np.hstack([rows.X[:, :0], *parts.values()])
        fitted = fit_categories(
            rows.X[:, list(levels)], list(levels.values()), others, rows.y, rows.relative_weights()
        )
        for place, (form, part) in zip(levels, fitted, strict=True):
            forms[place], parts[place] = form, part
        return cls([forms[place] for place in sorted(forms)], labels), _joined(rows.X, parts)

    @cached_property
    def levels(self) -> columns.Levels:
        """Those of each column of categories, by its place."""
        return {k: form.levels for k, form in enumerate(self.forms) if isinstance(form, Categories)}

    @cached_property
    def sources(self) -> Integers:
        """For each encoded column, the place of the one that it was made from."""
        places = np.arange(len(self.forms))
        return np.append(places, np.repeat(places, [form.width - 1 for form in self.forms]))

    def encode(self, values: Floats) -> Floats:
        """From `columns.as_floats`. A table that needs no change is not copied."""
        lowest, highest = scaling.column_ranges(values)
        changed = np.flatnonzero(
            ~((self._untouched[0] <= lowest) & (highest <= self._untouched[1]))
        )
        if not len(changed):
            return values
        columns.refuse_infinity(values, self.labels)
        return _joined(values, {k: self.forms[k].encode(values[:, k]) for k in changed.tolist()})

    @cached_property
    def _untouched(self) -> Floats:
        """The range within which each column passes as it is; NaN if there is none."""
        ranges = [
            form.fences
            if isinstance(form, Numbers) and form.width == 1 and not len(form.knots)
            else np.full(2, np.nan)
            for form in self.forms
        ]
        return np.nan_to_num(np.transpose(ranges), nan=np.nan)

    def _check_state(self) -> None:
        if not all(isinstance(form, Numbers | Categories) for form in self.forms):
            raise ValueError("the encoding holds something other than the forms of columns")
        if self.labels is not None and len(set(self.labels)) != len(self.forms):
            raise ValueError("the encoding does not have one label per column")


def _joined(values: Floats, parts: dict[int, Floats]) -> Floats:
    further = [parts[place][:, 1:] for place in sorted(parts)]
    joined = np.hstack([values, *further], dtype=values.dtype)
    for place, part in parts.items():
        joined[:, place] = part[:, 0]
    return joined
