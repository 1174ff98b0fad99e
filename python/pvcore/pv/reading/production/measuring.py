"""One column as power and energy, whether it holds power, amounts or a running counter."""

from dataclasses import dataclass, replace

import pandas as pd

from pvcore._units import Unit, parse_unit
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading
from pvcore.pv.reading.production import counters, evidence
from pvcore.pv.reading.times import uneven
from pvcore.pv.reading.times.rows import Rows
from pvcore.pv.stamps import DAY

_KINDS = {"power": "power", "energy": "energy per row", "counter": "a running counter"}


class UnclearCounterError(ValueError):
    """A column of energy could be a running total or each row's amount."""


@dataclass(frozen=True)
class Production:
    heading: Heading
    unit: Unit
    kind: str  # "power", "energy" or "counter"
    frame: pd.DataFrame  # power in kW and energy in kWh

    def __str__(self) -> str:
        return f"{self.heading.name!r} as {_KINDS[self.kind]} in {self.unit.symbol}"

    @property
    def total(self) -> float:
        return self.frame["energy"].sum()


def measure(rows: Rows, heading: Heading, unit: Unit | None, counter: bool | None) -> Production:
    unit = unit or stated_unit(rows, heading)
    if unit is None:
        other = f", as {heading.unit.symbol} is none of power or energy" if heading.unit else ""
        raise ValueError(
            f"{rows.table.source} does not plainly give the unit of {heading.name!r}"
            f"{'' if heading.electric else other}; "
            "say which with --unit (unit= in Python): W, kW, MW, Wh, kWh or MWh"
        )
    readings = rows.readings(heading.name, whole=unit.size <= 1) * unit.size / 1000
    if uneven.has_two_beats(readings[:2000].dropna().index):
        raise ValueError(
            f"the rows of {rows.table.source} come in pairs, as if from two inverters; name these "
            "in a column 'inverter', or put each in a file of its own"
        )
    if _counts_down(readings):
        readings, unit = -readings, replace(unit, symbol=f"{unit.symbol}, with its sign reversed")
    if counter and not unit.is_energy:
        raise ValueError(f"a counter holds energy, but {heading.name!r} is in {unit.symbol}")
    if not unit.is_energy:
        values, hours = rows.spread(readings)
        frame = pd.DataFrame({"power": values, "energy": values * hours}, copy=False)
        return Production(heading, unit, "power", frame)
    counter = is_counter(rows, heading, readings) if counter is None else counter
    if counter is None:
        raise UnclearCounterError(
            f"{heading.name!r} in {rows.table.source} mostly rises, so it may be a running total "
            "or each row's energy; say which with --counter or --no-counter (counter= in Python)"
        )
    if counter and (change := evidence.change_of_unit(readings)):
        raise ValueError(
            f"{heading.name!r} in {rows.table.source} changes its unit by a factor of 1,000 at "
            f"{change:%Y-%m-%d %H:%M}; put the rows from then on in a file of their own, with "
            "their unit in the heading"
        )
    if counter:
        return Production(heading, unit, "counter", increments(rows, readings))
    values, hours = rows.spread_amounts(readings)
    frame = pd.DataFrame({"power": values / hours, "energy": values}, copy=False)
    return Production(heading, unit, "energy", frame)


def is_counter(rows: Rows, heading: Heading, readings: pd.Series) -> bool | None:
    named = True if heading.says(words.LIFETIME) else None
    if heading.says(words.TODAY):
        named = rows.step < DAY
    return evidence.is_counter(readings, rows.step, named)


def increments(rows: Rows, readings: pd.Series) -> pd.DataFrame:
    """A counter beside a date, or beside the start of an interval, is read when that is over."""
    is_start = words.START.search(rows.time_heading) and not words.END.search(rows.time_heading)
    if rows.step == DAY and (rows.dates_only or is_start):
        readings = readings.set_axis(counters.start_of_day(readings.index, days_later=1))
    elif is_start and not rows.is_uneven:
        readings = readings.set_axis(readings.index + rows.step.as_unit("us"))
    return counters.increments(readings, rows.step, rows.is_uneven)


def stated_unit(rows: Rows, heading: Heading) -> Unit | None:
    # Beside pvlib's names for the weather, these two are pvcore's own.
    own = {"power": "kW", "energy": "kWh"}.get(heading.name.lower())
    if own and not heading.unit and rows.table.find("ghi", "poa_global"):
        return parse_unit(own)
    return heading.electric if heading.electric and not heading.electric.is_ambiguous else None


def _counts_down(readings: pd.Series) -> bool:
    """Whether a meter counts generation as negative, and a little standby draw as positive."""
    if readings.sum() >= 0 or readings.index[-1] - readings.index[0] < DAY / 2:
        return False
    return -readings.quantile(0.1) > 20 * max(readings.max(), 0) and readings.nunique() > 10
