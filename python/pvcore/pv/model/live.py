"""Measured power at predict time: read, checked against what the model expects, and followed."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pvcore._words import counted, number
from pvcore.pv.forecast.copula import Autocorrelation
from pvcore.pv.forecast.levels import median_of
from pvcore.pv.forecast.updating import DIM, Measured, Updater
from pvcore.pv.model.plant import Plant
from pvcore.pv.quality import intake, values
from pvcore.pv.quality.caps import find_caps
from pvcore.pv.quality.clocks.offsets import ClockOffsets, lateness
from pvcore.pv.quality.coverage import COVERAGE, require_one_device
from pvcore.pv.quality.faults import DEAD, SHORTEST_OUTAGE
from pvcore.pv.quality.findings import Finding, report, runs, within
from pvcore.pv.quality.history import Timing
from pvcore.pv.resampling.grids import COARSER, Readings, Spans, overlap, regrid
from pvcore.pv.resampling.periods import Timeline
from pvcore.pv.site import Site
from pvcore.pv.solar.snow import snow_may_lie
from pvcore.pv.solar.sun import Sun, sun_over
from pvcore.pv.stamps import DAY, HOUR, TICK, intervals

HIGHEST = 2.0  # times the plant's size; a higher reading is a spike, and many are another unit
LEAD_IN = 4 * HOUR  # before the weather begins, in which readings still show the sky
CLOCK_DAYS = (5, 10)  # the fewest that can show a clock to be an hour off, and the most looked at
EDGE = 0.15  # of the size: output up to it rises and sets with the sun, whatever the clouds do
STALE = 6  # hours of daylight since the last reading, which are worth a note
WITHOUT_WEATHER = (
    "The weather does not reach back over the measured days, so the plant's recent level is not "
    "followed. Begin the weather some weeks earlier."
)


def read_measured(
    site: Site, power: pd.Series | pd.DataFrame, timing: Timing, size: float, found: list[Finding]
) -> Readings:
    """In kW, each row judged by itself alone. There may be one reading, or none."""
    table = intake.power_table(power)
    if len(table):
        table = table.set_axis(intake.zoned(site, table.index, "measured power"))
        require_one_device(site, table.iloc[:, 0])
        table = intake.in_order(values.without_codes(site, table, found))
    index = table.index if len(table) else pd.DatetimeIndex([], tz="UTC")
    step = intake.step_of(index, "measured power") if len(index) > 1 else timing.step
    spans = Spans(*intervals(index, timing.label, step))
    [(name, readings)] = intake.readings_of(table, timing.label, spans).items()
    kw = readings.values / (readings.spans.hours if name == "energy" else 1)
    return Readings(readings.spans, np.where(kw > -DIM * size, np.maximum(kw, 0), kw))


@dataclass(frozen=True)
class Expected:
    """What a model says of regular rows, before it knows of any reading."""

    plant: Plant
    autocorrelation: Autocorrelation
    sun: Sun
    levels: np.ndarray
    quantiles: np.ndarray  # kW; NaN without sun or weather
    temp_air: np.ndarray | None
    borrowed: int = 0  # the first rows, which have no weather of their own

    @cached_property
    def spans(self) -> Spans:
        return Spans(*intervals(self.sun.starts, step=self.sun.step))

    @cached_property
    def median(self) -> np.ndarray:
        return np.where(self.sun.night, 0, median_of(self.quantiles))

    @cached_property
    def frost(self) -> np.ndarray:
        if self.temp_air is None:
            return np.zeros(len(self.sun), bool)
        return snow_may_lie(self.temp_air, self.sun.step)

    @property
    def size(self) -> float:
        return self.plant.physics.size

    def with_lead_in(self) -> "Expected":
        """Weather that begins in daylight is taken to have been the same for some hours before."""
        count, sun = LEAD_IN // self.sun.step, self.sun
        if not (count and self.median[0] > 0):
            return self
        before = pd.date_range(sun.starts[0] - count * sun.step, periods=count, freq=sun.step)
        sun = sun_over(sun.site, before.as_unit("us").append(sun.starts), sun.step)
        clear = self.plant.clear(sun)[: count + 1, None] + DEAD * self.size
        quantiles = np.vstack([clear[:-1] / clear[-1] * self.quantiles[0], self.quantiles])
        air = None if self.temp_air is None else np.pad(self.temp_air, (count, 0), "edge")
        return replace(self, sun=sun, quantiles=quantiles, temp_air=air, borrowed=count)

    def on_rows(self, readings: Readings) -> np.ndarray:
        """The mean kW of each row, without what the plant cannot give."""
        possible = (readings.values >= 0) & (readings.values <= HIGHEST * self.size)
        return _means(self.sun.site, readings[possible], self.spans)

    def hours_late(self, power: np.ndarray) -> int:
        """The whole hours by which the last days' stamps are off. `power` is on the first rows."""
        step, known = self.sun.step, np.flatnonzero(power > DIM * self.size)
        if HOUR % step or not len(known):
            return 0
        day, hour = DAY // step, HOUR // step
        rows = np.arange(max(known[-1] - CLOCK_DAYS[1] * day, self.borrowed), len(power))
        rows = rows[np.isfinite(power[rows] + self.median[rows])]
        days = len(np.unique(np.intersect1d(rows, known) // day))
        if days < 2:
            return 0
        actual, usual = (
            np.bincount(rows % day, np.minimum(x[rows], EDGE * self.size), day)
            / np.bincount(rows % day, minlength=day).clip(1)
            for x in (power, self.median)
        )
        usual *= actual.sum() / max(usual.sum(), 1e-12)
        # A few days, or a roof whose direction is only assumed, can show a wrong zone at most.
        least = 1 if days >= CLOCK_DAYS[0] and self.plant.inputs else 3
        shifts = [0, *(x for x in range(-11, 13) if abs(x) >= least)]
        misfits = [np.abs(np.roll(actual, -x * hour) - usual).sum() for x in shifts]
        return shifts[np.argmin(misfits)] if min(misfits) < 0.4 * misfits[0] else 0

    def off(self, power: np.ndarray) -> np.ndarray:
        """The rows with no output, where some was expected."""
        return (power <= DEAD * self.size) & (self.median > DIM / 2 * self.size)

    def outages(self, power: np.ndarray) -> np.ndarray:
        """The rows that are `off` for long enough to be no dusk or storm, and not after frost."""
        firsts, stops = runs(self.off(power) & ~self.frost)
        lost = np.append(0, np.nancumsum(self.median)) * (self.sun.step / HOUR) / self.size
        long = 1000 * (lost[stops] - lost[firsts]) > SHORTEST_OUTAGE
        return within(firsts[long], stops[long], len(power))

    def updater(self, readings: Readings, power: np.ndarray) -> Updater:
        """Follows `power`, which is `readings` on these rows. No row is judged by a later one."""
        off, site = self.off(power), self.sun.site
        # A meter that repeats itself under the plant's limit is stuck, or the plant is held down.
        limit = min(self.plant.physics.limit or np.inf, site.capacity or np.inf, self.size)
        held = (np.diff(power, prepend=np.nan) == 0) & (power < 0.9 * limit) & ~off
        sound = np.where(held | np.isnan(median_of(self.quantiles)), np.nan, power)
        long = readings.spans.steps > COARSER * (self.sun.step // TICK)
        coarse = overlap(readings.spans, self.spans) @ long > 0
        low = self.quantiles[:, np.searchsorted(self.levels, 0.1)]
        snow = self.frost & (power < np.minimum(self.median / 2, low))  # it says nothing of dirt
        level = np.where(off | snow | (np.arange(len(power)) < self.borrowed), np.nan, sound)
        sky = np.where((off & ~self.frost) | coarse, np.nan, sound)
        return Updater(
            self.levels,
            self.quantiles,
            self.plant.clear(self.sun),
            Measured(level, sky),
            self.autocorrelation,
            self.sun.step / HOUR,
            self.size,
        )


@dataclass(frozen=True)
class Update:
    """A forecast on a model's rows, given all the readings."""

    quantiles: np.ndarray
    readings: Readings
    notes: list[str]

    @classmethod
    def of(cls, expected: Expected, measured: pd.Series | pd.DataFrame, timing: Timing) -> "Update":
        site, found = expected.sun.site, list[Finding]()
        readings = read_measured(site, measured, timing, expected.size, found)
        if not len(readings):
            return cls(expected.quantiles, readings, _told(["Measured power has no values."]))
        expected = expected.with_lead_in()
        _require_kw(expected, readings)
        readings = values.unstuck(
            site, "Power", values.possible_power(site, readings, found), found
        )
        readings = readings[readings.values <= HIGHEST * expected.size]
        power, notes = expected.on_rows(readings), []
        if late := expected.hours_late(power):
            readings = ClockOffsets.steady(late).undo(readings)
            power = expected.on_rows(readings)
            notes.append(f"Measured power runs {lateness(late)} the sun; moved to its true time.")
        top = np.nanmax(expected.quantiles, initial=0)
        capped = find_caps(power, expected.median, top, timing.step)
        off, starts = expected.outages(power), expected.sun.starts
        for rows, what in (off, "shows an outage"), (capped, "is held at a cap"):
            message = f"Measured power {what} on {{count}} ({{dates}}), which is not carried on."
            found += report("outage", message, starts[rows])
        notes += [x.message for x in found if x.end >= starts[0]] + _reach(
            expected, readings, power
        )

        updater = expected.updater(readings, np.where(capped, np.nan, power))
        quantiles = expected.quantiles.copy()
        rows = np.flatnonzero(~np.isnan(quantiles[:, 0]))
        quantiles[rows] = updater.ahead(rows - 1, rows, quantiles[rows])
        return cls(quantiles[expected.borrowed :], readings, _told(notes))

    def fill_in(
        self, timeline: Timeline, quantiles: np.ndarray, top: np.ndarray, flicker: np.ndarray | None
    ) -> None:
        """Makes the caller's rows of daylight certain, where they were measured."""
        spans, _, interval = timeline.distinct
        power = np.append(_means(timeline.site, self.readings, spans), np.nan)[interval]
        rows = np.isfinite(power) & (quantiles[:, -1] != 0)
        quantiles[rows], top[rows] = power[rows, None], np.maximum(top, power)[rows]
        if flicker is not None:
            flicker[rows] = 0


def _told(notes: list[str]) -> list[str]:
    for text in notes:
        logging.getLogger("pvcore").warning(text)
    return notes


def _means(site: Site, readings: Readings, spans: Spans) -> np.ndarray:
    if not len(readings):
        return np.full(len(spans), np.nan)
    ended = spans.ends <= readings.spans.ends[-1] + (spans.ends - spans.starts) / 20
    return np.where(ended, regrid(readings, spans, COVERAGE, site), np.nan)


def _require_kw(expected: Expected, readings: Readings) -> None:
    size, site = expected.size, expected.sun.site
    lit = readings.values[readings.values > 0]
    power = _means(site, readings, expected.spans)
    bright = power[(expected.median > EDGE * size) & ~expected.frost & np.isfinite(power)]
    # An inverter that is off reports nothing, or always the same.
    tiny = len(np.unique(bright)) > 3 and bright.min() > 0 and lit.max() < DEAD * size
    if tiny or (lit > HIGHEST * size).sum() > len(lit) / 3:
        raise ValueError(
            f"measured power reaches {number(lit.max())}, but the plant gives up to about "
            f"{number(size, 2)} kW: it must be the mean kW of each row. If it is energy in kWh a "
            "row, name the series 'energy'."
        )


def _reach(expected: Expected, readings: Readings, power: np.ndarray) -> list[str]:
    """Says what the readings are too old or too early for."""
    spans, sun = expected.spans, expected.sun
    if not len(readings):
        return []
    first, last = readings.spans.starts[0], readings.spans.ends[-1].tz_convert(sun.site.tz)
    if np.isnan(power).all() and not spans.starts[0] - DAY < last < spans.ends[-1]:
        return [
            f"Measured power ends at {last:%Y-%m-%d %H:%M} and does not meet the weather, so the "
            "forecast does not follow it."
        ]
    notes = [WITHOUT_WEATHER] * (first + 2 * DAY < spans.starts[0] > last - 2 * DAY)
    now = pd.Timestamp.now("UTC")
    missed = ((spans.starts >= last) & (spans.ends <= now) & ~sun.night).sum() * (sun.step / HOUR)
    if now < spans.ends[-1] and missed > STALE:
        age = counted(round((now - last) / HOUR), "hour")
        notes.append(f"Measured power ends {age} ago, so the next hours do not follow it.")
    return notes
