"""Plants' metered output, brought onto the intervals in which a community settles."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pvcore._arrays import Floats
from pvcore.pv.fleets.market import by_time
from pvcore.pv.fleets.members import WHOLE, timeline_of
from pvcore.pv.fleets.workers import failures_in_words
from pvcore.pv.model.model import PlantModel
from pvcore.pv.quality import intake
from pvcore.pv.quality.clocks.offsets import GROSS_SHIFT, lateness
from pvcore.pv.quality.clocks.verdicts import history_clocks
from pvcore.pv.quality.findings import Finding, dates, describe, report
from pvcore.pv.quality.values import possible_power, without_codes
from pvcore.pv.resampling.grids import Readings, Spans, grid_over, overlap, regrid
from pvcore.pv.resampling.periods import Timeline
from pvcore.pv.site import Site
from pvcore.pv.stamps import DAY, TICK, intervals, ticks

MOST_IN_THE_DARK = 0.02  # of a plant's energy; twilight gives far less
HIGHEST = 2.0  # times the other readings' highest; the edge of a cloud adds up to about half
DUSK = 30.0  # W/m² of clear sky, in which an inverter may be asleep; not tuned


class Metered(NamedTuple):
    timeline: Timeline
    label: str
    power: Floats  # plants × intervals of kW; NaN where it is not known


def read_metered(
    models: Mapping[Any, PlantModel], powers: Any, demand: Any, period: str | None
) -> Metered:
    """On the longest step of any meter, as nothing shows what happened within it."""
    readings, failures = {}, {}
    for name, model in models.items():
        try:
            readings[name] = _readings(name, model, powers.get(name))
        except ValueError as mistake:
            failures[name] = str(mistake)
    if failures:
        raise ValueError(failures_in_words(failures))

    labels = {model.label for model in models.values()}
    label, site = labels.pop() if len(labels) == 1 else "start", next(iter(models.values())).site
    meters = [each.spans for each in readings.values()]
    if isinstance(table := by_time(demand), pd.DataFrame):
        stamps = intake.zoned(site, table.index, "demand").dropna().unique().sort_values()
        meters.append(_spans(stamps, label, "demand"))
    whole = _span_of(period, site) if period else _reach(meters[len(models) :] or meters)
    steps = [int(np.quantile(each.steps, 0.5, method="lower")) for each in meters]
    coarsest = meters[np.argmax(steps)]
    grid = grid_over(whole, max(steps) * TICK, coarsest.starts[len(coarsest) // 2])
    power = np.array([_on_grid(readings[name], grid, x.site) for name, x in models.items()])
    return Metered(timeline_of(site, grid, label), label, power)


def _readings(name: Any, model: PlantModel, power: Any) -> Readings:
    if power is None:
        raise ValueError("powers has no such name")
    site, found = model.site, list[Finding]()
    table = intake.power_table(power)
    table = without_codes(site, table.set_axis(intake.zoned(site, table.index, "power")), found)
    table = intake.tidy(site, table, "power", found)
    spans = _spans(table.index, model.label, "power")
    ((quantity, readings),) = intake.readings_of(table, model.label, spans).items()
    if not len(readings):
        raise ValueError("its power has no values")
    if quantity == "energy":
        readings = Readings(readings.spans, readings.values / readings.spans.hours)
    readings = _billable(site, readings, found)
    found += _clock_doubts(site, readings)
    if (dark := _share_in_the_dark(site, readings)) > MOST_IN_THE_DARK:
        raise ValueError(
            f"{dark:.0%} of its energy comes while the sun is down; "
            "check that it is this plant's output, and the time zone of its stamps"
        )
    for finding in found:
        warnings.warn(f"plant {name!r}: {finding.message.rstrip('.')}", stacklevel=4)
    return readings


def _clock_doubts(site: Site, power: Readings) -> list[Finding]:
    """A bill rests on the meter's own stamps: the sun may speak against them, but moves none."""
    clock = history_clocks(site, {}, power, [])[1]
    starts = power.spans.starts.tz_convert(site.tz)
    shifts, doubts = clock.hours[clock.period(ticks(starts))], []
    for hours in np.unique(shifts[shifts != 0]):
        rows = starts[shifts == hours]
        off = f"{lateness(hours)} the sun ({dates(rows, bridged=30)})"
        advice = "check the time zone of its stamps, and whether they mark starts or ends (label)"
        if abs(hours) >= GROSS_SHIFT:
            raise ValueError(f"its power runs {off}; {advice}")
        message = f"Power seems to run {off}, and is settled as stamped; {advice}."
        doubts.append(describe("clock", message, rows))
    return doubts


def _billable(site: Site, power: Readings, found: list[Finding]) -> Readings:
    """A bright quarter hour may be too odd to learn from, but its energy was delivered."""
    usual = possible_power(site, power, [])
    if len(usual) == len(power):
        return usual
    kept = np.isin(ticks(power.spans.starts), ticks(usual.spans.starts))
    kept |= (power.values > 0) & (power.values <= HIGHEST * usual.values.max(initial=0))
    message = "Power cannot be what the plant gave on {count} ({dates}); left out."
    found += report("impossible", message, power.spans.starts[~kept].tz_convert(site.tz))
    return Readings(power.spans, np.maximum(power.values, 0))[kept]


def _share_in_the_dark(site: Site, power: Readings) -> float:
    """Of the energy, to half a percent: the sun is asked about 200 equal parts of it."""
    energy = np.cumsum(power.values * power.spans.hours)
    if not energy[-1]:
        return 0.0
    rows = np.searchsorted(energy, energy[-1] * (np.arange(200) + 0.5) / 200)
    return float(np.mean(power.spans[rows].sunshine(site) == 0))


def _spans(stamps: pd.DatetimeIndex, label: str, what: str) -> Spans:
    return Spans(*intervals(stamps, label, intake.step_of(stamps, what)))


def _reach(meters: list[Spans]) -> Spans:
    first, last = min(x.starts[0] for x in meters), max(x.ends[-1] for x in meters)
    return Spans(pd.DatetimeIndex([first]), pd.DatetimeIndex([last]))


def _span_of(period: str, site: Site) -> Spans:
    try:
        named = pd.Period(period)
        edges = pd.DatetimeIndex([named.start_time, (named + 1).start_time]).as_unit("us")
    except (TypeError, ValueError, AttributeError):
        raise ValueError(
            f"period must be a month, a day or a year, such as '2024-06', not {period!r}"
        ) from None
    edges = edges.tz_localize(site.tz, ambiguous=np.ones(2, bool), nonexistent="shift_forward")
    return Spans(edges[:1], edges[1:])


def _on_grid(readings: Readings, grid: Spans, site: Site) -> Floats:
    """Only what was metered counts. A logger may sleep in the dark, on and around its days."""
    known = ~np.isnan(regrid(readings, grid, WHOLE, site))
    first, last = ticks(readings.spans.starts)[0], ticks(readings.spans.ends)[-1]
    near = (grid.middles > first - DAY // TICK) & (grid.middles < last + DAY // TICK)
    if (gaps := np.flatnonzero(~known & near)).size:
        known[gaps] = grid[gaps].sunshine(site) < DUSK
    return np.where(known, overlap(readings.spans, grid) @ readings.values, np.nan)
