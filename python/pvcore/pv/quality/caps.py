"""Caps and curtailment: output that is held flat, below what the plant gives at other times."""

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from scipy.spatial import KDTree

from pvcore._words import number
from pvcore.pv.quality.findings import Finding, report, runs, within
from pvcore.pv.solar.sun import Sun
from pvcore.pv.stamps import DAY, HOUR

WINDOWS = (1.5, 3.0, 5.0, 7.0)  # hours over which output is tested for flatness
RIPPLE = 0.04  # of the level: the most that a controller lets output move
STILL = 0.06  # likewise, of what the cap holds back
FINEST = 6e-4  # of the plant's top: no meter is trusted to be finer
SWING = (0.03, 0.3)  # of the level: the least and the most that free output is taken to move
EVIDENCE = 9.0  # minus the log of the chance of so flat a window: about once in a few years
HEADROOM = 1.05  # times a cap, which the plant must be seen to give at other times
LOWEST = 0.02  # of the plant's top; under it, the plant is off
NEARBY = 5 * DAY  # over which a cap that was seen is looked for again
DONORS = 40


def find_caps(
    power: np.ndarray, expected: np.ndarray, top: float, step: pd.Timedelta
) -> np.ndarray:
    """The rows on which output was held down. Both arrays are kW on the same regular rows.

    `top` is the kW that the plant is known to reach. Flat output up there is its own limit.
    """
    capped = np.zeros(len(power), bool)
    known = np.isfinite(power) & np.isfinite(expected)
    power, expected = np.where(known, power, 0), np.where(known, expected, 0)
    if step > 2 * HOUR or not power.any():
        return capped
    # Rounding alone makes a coarse meter repeat itself.
    rounding = max(np.diff(np.unique(power)).min(initial=top), FINEST * top) / 3
    hours, ripple = step / HOUR, np.zeros(len(power))
    for size in sorted({max(round(window / hours), 3) for window in WINDOWS}):
        low, high = _extremes(power, size)
        flat = (low > LOWEST * top) & (high - low <= RIPPLE * high) & (HEADROOM * high < top)
        if not flat.any():
            break
        least, most = _extremes(expected, size)
        middles = np.flatnonzero(flat & (least > 0))
        level, moved = high[middles], np.maximum((high - low)[middles], rounding)
        swing = np.clip(1 - least[middles] / most[middles], *SWING) * level
        # Rows under half an hour apart move together, and do not count as further evidence.
        evidence = min(size - 1, 2 * size * hours) * np.log(swing / moved)
        # A tracker is flat on a clear day too, but near what is expected, and never quite still.
        still = moved <= np.maximum(STILL * (most[middles] - level), 3 * rounding)
        held = (evidence > EVIDENCE) & still
        firsts = middles[held] - size // 2
        rows = within(firsts, firsts + size, len(power))
        ripple[rows & ~capped] = np.median(moved[held]) if held.any() else 0
        capped |= rows
    return _with_brief_touches(capped, power, ripple, NEARBY // step, DAY // step)


def _extremes(values: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    return (
        minimum_filter1d(values, size, mode="constant"),
        maximum_filter1d(values, size, mode="constant"),
    )


def _with_brief_touches(
    capped: np.ndarray, power: np.ndarray, ripple: np.ndarray, reach: int, day: int
) -> np.ndarray:
    """Adds the rows that reach a nearby cap too briefly to show it, as between clouds."""
    if not capped.any():
        return capped
    found, ceiling = capped.copy(), maximum_filter1d(power, day // 2)
    for first, stop in zip(*runs(capped), strict=True):
        level, margin = np.median(power[first:stop]), ripple[first:stop].max()
        near = slice(max(first - reach, 0), stop + reach)
        found[near] |= (np.abs(power[near] - level) <= margin) & (ceiling[near] <= level + margin)
    return found


def cap_findings(power: pd.Series, capped: np.ndarray) -> list[Finding]:
    """A sentence on the capped rows of `power`, if there are any."""
    if not capped.any():
        return []
    message = (
        f"Output is capped or curtailed on {{count}} ({{dates}}), typically at "
        f"{number(power[capped].median(), 3)} kW. Forecasts are of what the plant can give."
    )
    return report("cap", message, power.index[capped])


def uncapped(power: np.ndarray, capped: np.ndarray, expected: np.ndarray, sun: Sun) -> np.ndarray:
    """Output with each capped row replaced by that of the likest free row that gave no less.

    To leave capped rows out would keep the dull hours of those days and lose the bright ones.
    A row that has no such match is NaN.
    """
    result = np.where(capped, np.nan, power)
    free = np.flatnonzero(np.isfinite(result + expected) & ~sun.night)
    if not capped.any() or len(free) < DONORS:
        return result
    likeness = np.column_stack([3 * expected / expected[free].max(), sun.east, sun.north, sun.up])
    donors = free[KDTree(likeness[free]).query(likeness[capped], DONORS)[1]]
    enough = power[donors] >= power[capped, None]
    chosen = donors[np.arange(len(donors)), enough.argmax(axis=1)]
    result[capped] = np.where(enough.any(axis=1), power[chosen], np.nan)
    return result
