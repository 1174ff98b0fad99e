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
STANDBY = 0.01  # of the size: the most that a meter shows of a plant that is off, or in the dark
EVIDENCE = 6.0  # hours at full size, over which clouds alone do not explain a factor of three
NOTABLE = 1.2  # a level beyond this factor, either way, is worth a note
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
        rows, days = self._last_days(power)
        # Fog and shade can pass for a wrong clock, but nothing else gives output in the dark.
        dark = self.sun.night[rows] & (np.diff(power, prepend=0)[rows] != 0)
        lit = (dark & (power[rows] > STANDBY * self.size)).sum() * (self.sun.step / HOUR)
        if lit >= max(days, 1) / 2 or (days >= CLOCK_DAYS[0] and self.plant.inputs):
            return self._best_shift(power, rows, 1, 0.4)
        # A few days, or a roof whose direction is only assumed, can show a wrong zone at most.
        return self._best_shift(power, rows, 3, 0.4) if days >= 2 else 0

    def seems_late(self, power: np.ndarray) -> int:
        """Likewise for readings that are too few to be moved."""
        rows, days = self._last_days(power)
        few = days < CLOCK_DAYS[0] and len(rows) * self.sun.step >= 4 * HOUR
        return self._best_shift(power, rows, 1, 0.25) if few and self.plant.inputs else 0

    def _last_days(self, power: np.ndarray) -> tuple[np.ndarray, int]:
        """The rows by which the clock is judged, and on how many days they show output."""
        step, known = self.sun.step, np.flatnonzero(power > DIM * self.size)
        if HOUR % step or not len(known):
            return known[:0], 0
        day = DAY // step
        rows = np.arange(max(known[-1] - CLOCK_DAYS[1] * day, self.borrowed), len(power))
        rows = rows[np.isfinite(power[rows] + self.median[rows])]
        return rows, len(np.unique(np.intersect1d(rows, known) // day))

    def _best_shift(self, power: np.ndarray, rows: np.ndarray, least: int, share: float) -> int:
        """Of `least` hours or more, if it leaves under `share` of the misfit at dawn and dusk."""
        day, hour = DAY // self.sun.step, HOUR // self.sun.step
        seen = np.bincount(rows % day, minlength=day) > 0
        # Where no reading has come yet, a shift still needs to know what is usual.
        others = np.flatnonzero(np.isfinite(self.median) & ~seen[np.arange(len(self.sun)) % day])
        others = others[np.abs(others - rows[-1]) < day]
        actual, usual = (
            np.bincount(at % day, np.minimum(x[at], EDGE * self.size), day)
            / np.bincount(at % day, minlength=day).clip(1)
            for x, at in ((power, rows), (self.median, np.append(rows, others)))
        )
        shifts = [0, *(x for x in range(-11, 13) if abs(x) >= least)]
        moved = np.array([np.roll(usual, x * hour)[seen] for x in shifts])
        moved *= actual.sum() / moved.sum(axis=1, keepdims=True).clip(1e-12)
        misfits = np.abs(moved - actual[seen]).sum(axis=1)
        plain = misfits[0] > EDGE * self.size * hour / 2  # as much as half an hour would leave
        return shifts[np.argmin(misfits)] if plain and misfits.min() < share * misfits[0] else 0

    def off(self, power: np.ndarray) -> np.ndarray:
        """The rows with no output, where some was expected."""
        # A meter's offset shows in bright light, and is then known until the output is back.
        rows, on = np.arange(len(power)), power > STANDBY * self.size
        shown = np.maximum.accumulate(np.where(~on & (power < DIM * self.median), rows, -1))
        idle = (shown > np.maximum.accumulate(np.where(on, rows, -1))) & np.isfinite(power)
        return (idle | (power <= DEAD * self.size)) & (self.median > DIM / 2 * self.size)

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
        high = readings.values > HIGHEST * expected.size
        message = "Measured power is more than the plant can give on {count} ({dates}); left out."
        found += report("spike", message, readings.spans.starts[high].tz_convert(site.tz))
        readings, notes = readings[~high], []
        # The zeros that fill an export's day are no evidence of its clock.
        blank = _unfinished(readings, timing) & (readings.values == 0)
        readings = as_stamped = readings[~blank]
        power = expected.on_rows(readings)
        if late := expected.hours_late(power):
            readings = ClockOffsets.steady(late).undo(readings)
            notes.append(f"Measured power runs {lateness(late)} the sun; moved to its true time.")
        readings = _whole_days(expected, _up_to_now(site, readings, timing, found), notes)
        if readings is not as_stamped:
            power = expected.on_rows(readings)
        top = np.nanmax(expected.quantiles, initial=0)
        capped = find_caps(power, expected.median, top, timing.step)
        off, starts = expected.outages(power), expected.sun.starts
        for rows, what in (off, "shows an outage"), (capped, "is held at a cap"):
            message = f"Measured power {what} on {{count}} ({{dates}}), which is not carried on."
            found += report("outage", message, starts[rows])
        notes += [x.message for x in found if x.end >= starts[0]]
        notes += _reach(expected, readings, power)

        updater = expected.updater(readings, np.where(capped, np.nan, power))
        quantiles = expected.quantiles.copy()
        rows = np.flatnonzero(~np.isnan(quantiles[:, 0]))
        if doubt := 0 if late else expected.seems_late(np.where(off, np.nan, power)):
            rows = rows[expected.sun.dates[rows] <= expected.sun.dates[np.isfinite(power)][-1]]
            notes.append(
                f"Measured power seems to run {lateness(doubt)} the sun, but is too short to "
                "tell: check its zone and label. The next days do not follow it."
            )
        elif not 1 / NOTABLE < (level := updater.level_after(power)) < NOTABLE:
            notes.append(
                f"Measured power puts the plant at {100 * level:.0f} % of its model, and the next "
                "days follow that. If the plant has not changed, check the unit and the column."
            )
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


def _unfinished(readings: Readings, timing: Timing) -> np.ndarray:
    """The rows that are not over yet. An instant is, once its stamp has passed."""
    spans = readings.spans
    slack = (spans.ends - spans.starts) / (2 if timing.label == "instant" else 20)
    return spans.ends - slack > pd.Timestamp.now("UTC")


def _up_to_now(site: Site, readings: Readings, timing: Timing, found: list[Finding]) -> Readings:
    """An export may hold the running hour or day, with what it has so far."""
    starts, unfinished = readings.spans.starts, _unfinished(readings, timing)
    early = unfinished & (starts > pd.Timestamp.now("UTC"))
    message = "Measured power lies in the future on {count} ({dates}); left out. Check its zone."
    found += report("clock", message, starts[early].tz_convert(site.tz))
    return readings[~unfinished]


def _whole_days(expected: Expected, readings: Readings, notes: list[str]) -> Readings:
    """Without a last day's total that is far too low: the file was made before that day's end."""
    if not len(readings) or readings.spans.steps[-1] < DAY // TICK:
        return readings
    known = np.isfinite(expected.median)
    low = np.where(expected.sun.night, 0, expected.quantiles[:, 0])
    usual, least = (
        regrid(Readings(expected.spans[known], x[known]), readings.spans, COVERAGE)
        for x in (expected.median, low)
    )
    level = np.nansum(readings.values[:-1][usual[:-1] > 0]) / max(np.nansum(usual[:-1]), 1e-12)
    if not 0 < readings.values[-1] < min(least[-1], 0.7 * usual[-1]) * (level or 1):
        return readings
    day = readings.spans.starts[-1].tz_convert(expected.sun.site.tz)
    notes.append(f"The total of {day:%Y-%m-%d} is so low that it seems unfinished; left out.")
    return readings[np.arange(len(readings)) < len(readings) - 1]


def _require_kw(expected: Expected, readings: Readings) -> None:
    size, site = expected.size, expected.sun.site
    lit = readings.values[readings.values > 0]
    power = _means(site, readings, expected.spans)
    bright = (expected.median > EDGE * size) & ~expected.frost & np.isfinite(power)
    power, usual = power[bright], expected.median[bright]
    # An inverter that is off reports nothing, or always the same.
    tiny = len(np.unique(power)) > 3 and power.min() > 0 and lit.max() < DEAD * size
    wrong = tiny or (lit > HIGHEST * size).sum() > len(lit) / 3
    if (on := power > STANDBY * size).sum() > 2:
        lower, middle, upper = np.quantile(power[on] / usual[on], [0.25, 0.5, 0.75])
        wrong |= lower > HIGHEST and lit.max() > 1.25 * size
        # Energy that is taken for power is off by the hours of a row.
        hours = np.median(readings.spans.hours)
        if usual[on].sum() * (expected.sun.step / HOUR) > EVIDENCE * size and hours < 0.4:
            wrong |= 0.8 < middle / hours < 1.25 and upper < 2 * hours
    if wrong:
        raise ValueError(
            f"measured power reaches {number(lit.max())}, but the plant gives up to about "
            f"{number(size, 2)} kW: it must be the mean kW of each row. If it is energy in kWh a "
            "row, name the series 'energy'; for a file, give --measured-unit"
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
