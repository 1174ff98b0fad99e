"""One device's rows, placed in time."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from pvcore._words import counted
from pvcore.files import Table
from pvcore.pv.quality.codes import is_code
from pvcore.pv.quality.intake import readings_of
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading, headings_of
from pvcore.pv.reading.options import NothingToReadError, TooFewRowsError
from pvcore.pv.reading.times import uneven
from pvcore.pv.resampling.grids import Spans
from pvcore.pv.stamps import DAY, HOUR, MINUTE, TICK, duration, intervals, ticks, usual_step

_MOST_CONFLICTS = 0.25  # of the rows; a few repeated stamps are a logger's slip


@dataclass
class Rows:
    table: Table  # without the columns of the time
    stamps: pd.DatetimeIndex  # with a zone, in the table's order
    label: str = "start"
    dates_only: bool = False
    time_heading: str = ""  # in words
    notes: list[str] = field(default_factory=list)  # on rows that were left out
    coded: dict[str, int] = field(default_factory=dict)  # cells like -9999, by column

    @cached_property
    def headings(self) -> list[Heading]:
        """Those of the columns that hold numbers."""
        return [found for found in headings_of(self.table) if self.table.is_numeric(found.name)]

    @cached_property
    def step(self) -> pd.Timedelta:
        if len(self._sorted) == 1:
            if self.stamps.is_normalized:
                return DAY
            raise TooFewRowsError(
                f"{self.table.source} has one time stamp, which does not show a step"
            )
        step = usual_step(self._sorted)
        if step > DAY:
            raise NothingToReadError(
                f"the rows of {self.table.source} are {counted(step / DAY, 'day')} apart; "
                "export a row a day or more"
            )
        return step

    @cached_property
    def is_uneven(self) -> bool:
        if uneven.is_off_beat(self._sorted, self.step):
            return True
        return (
            len(self.headings) == 1
            and uneven.skips_rows(self._sorted, self.step)
            and self.on_change
        )

    @cached_property
    def on_change(self) -> bool:
        """Whether a row is written only when the value changes."""
        if len(self.headings) != 1:
            return False
        if words.CHANGED.search(self.time_heading):
            return True
        values = self.readings(self.headings[0].name).to_numpy()
        return uneven.never_repeats(values) and (self.step <= 5 * MINUTE or (values == 0).sum() > 1)

    @property
    def pace(self) -> str:
        if self.is_uneven:
            return "uneven steps"
        return "a row a day" if self.step == DAY else f"steps of {duration(self.step)}"

    @property
    def repeats(self) -> int:
        return len(self.stamps) - len(self._sorted)

    def readings(self, name: str, *, whole: bool = False) -> pd.Series:
        """A column on sorted and unique stamps."""
        values = self.table.numbers(name, whole=whole)
        coded = is_code(values)
        if coded.any():
            self.coded[name] = int(coded.sum())
            values[coded] = np.nan
        readings = pd.Series(values, self.stamps, copy=False)
        if self._in_order:
            return readings
        by_stamp = readings.groupby(level=0)
        highest, counts = by_stamp.max(), by_stamp.count()
        differing = counts[highest > by_stamp.min()].sum()
        if differing > max(_MOST_CONFLICTS * counts[highest != 0].sum(), 2):
            advice = "if the rows are of several inverters, name these in a column 'inverter'"
            if not any(heading.electric for heading in self.headings):
                advice += (
                    "; if they are of forecast runs or an ensemble, give the time that each row is "
                    "for, and a column 'issued' or 'member'"
                )
            raise ValueError(
                f"{self.table.source} has different values of {name!r} for the same times; "
                f"{_lack_of(self.stamps)}{advice}"
            )
        return by_stamp.mean()

    def spread(self, readings: pd.Series) -> tuple[pd.Series, np.ndarray]:
        """Rates by the start of their intervals, and the hours of each."""
        if self.is_uneven:
            # Where each row has one sensor's value, a blank is no news.
            sparse = 1 < readings.count() < 0.6 * len(readings) and len(self.headings) > 1
            return uneven.evened(readings.dropna() if sparse else readings, self.on_change)
        return self.spread_amounts(readings)

    def spread_amounts(self, readings: pd.Series) -> tuple[pd.Series, np.ndarray]:
        """Likewise for amounts per row, which must keep their rows."""
        # In a joined table, a column may keep a pace of its own.
        if readings.count() < 0.6 * len(readings):
            spans = Spans(*intervals(readings.index, self.label, self.step))
            own = readings_of(readings.to_frame("own"), self.label, spans)["own"]
            if len(own) and np.median(own.spans.steps) > self.step // TICK:
                return pd.Series(own.values, own.spans.starts), own.spans.hours
        starts, hours = self._intervals
        return readings.set_axis(starts), hours

    @cached_property
    def _in_order(self) -> bool:
        times = ticks(self.stamps)
        return bool((times[1:] > times[:-1]).all())

    @cached_property
    def _sorted(self) -> pd.DatetimeIndex:
        return self.stamps if self._in_order else self.stamps.unique().sort_values()

    @cached_property
    def _intervals(self) -> tuple[pd.DatetimeIndex, np.ndarray]:
        starts, ends = intervals(self._sorted, self.label, self.step)
        return starts, (ticks(ends) - ticks(starts)) / (HOUR // TICK)


def _lack_of(stamps: pd.DatetimeIndex) -> str:
    """Advice on stamps that may repeat because a part of them is missing."""
    if stamps.is_normalized:
        return "if a column has the time of day, head it 'time'; "
    if stamps.hour.min() >= 1 and stamps.hour.max() <= 12:
        return "if the clock has 12 hours, export it with AM and PM; "
    return "" if stamps.minute.any() else "if the times lack their minutes, export them in full; "
