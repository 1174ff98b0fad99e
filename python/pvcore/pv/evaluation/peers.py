"""What a device's peers say that it should give: who they are, and how it differs from them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter
from scipy.special import ndtri

from pvcore.pv.quality.faults import DEAD
from pvcore.pv.resampling.grids import ratio

SEASON_DAYS = 46
TREND_DAYS = 15
BRIGHT = (0.15, 0.9)  # of the peers' top: under it inverters differ, and over it they clip
SKIES = (0.45, 0.8)  # of the most that an hour gives in its season: dull, broken and clear
ALIKE = 0.03  # the distance between two daily shapes that face the same way
MOST_GROUPS = 12
FEWEST_PEERS = 3
MANY = 5  # devices, whose spread one faulty device does not decide
WEAK = 0.03  # the smallest steady shortfall that is told
SHAPE_MARGIN = 8.0  # times the distance in shape, by which orientation may move the yield
USUAL_SPREAD = 0.02  # between like devices, where they are too few to show it
SIZE_GAP = np.log(1.08)  # between yields: no smaller step is taken for another size


@dataclass(frozen=True)
class Calendar:
    """Where each row falls."""

    day: np.ndarray  # from 0
    hour: np.ndarray  # of the day, without daylight saving
    hours: float  # the length of each
    days: int

    def daily(self, kw: np.ndarray) -> np.ndarray:
        """Each day's kWh."""
        return np.bincount(self.day, kw, self.days) * self.hours


@dataclass(frozen=True)
class Comparison:
    """Devices against the one in the middle."""

    reference: np.ndarray  # for each row, what the middle device gives, as a share of its top
    cell: np.ndarray  # for each row: a number for its season, hour and sky
    levels: np.ndarray  # for each device: its kW over the reference, in its better weeks
    shapes: np.ndarray  # devices × cells: its usual factor on that, by its orientation and shade
    swings: np.ndarray  # for each device: how far its level moves with the seasons, as a share
    discord: np.ndarray  # for each day: the deviation among the devices, as under broken cloud
    weights: np.ndarray  # of the cells, in a distance between shapes

    @classmethod
    def of(cls, power: np.ndarray, tops: np.ndarray, calendar: Calendar) -> "Comparison":
        """From devices × rows of kW, and the kW that each reaches."""
        reference = _middle(power, tops, tops)
        sunny = reference * _bright(reference)
        levels = np.array([_level(x, sunny, calendar)[0] for x in power])
        reference = _middle(power, tops, np.where(levels > 0, levels, tops))

        sunny = reference * _bright(reference)
        slot = calendar.day // SEASON_DAYS * 24 + calendar.hour
        best = pd.Series(reference).groupby(slot).transform("max").to_numpy()
        sky = np.searchsorted(SKIES, np.nan_to_num(ratio(reference, best)))
        cell = np.unique(slot * (len(SKIES) + 1) + sky, return_inverse=True)[1]
        lit = np.flatnonzero(reference > 0)
        factors = np.empty((len(lit), len(power)), np.float32, order="F")
        swings, strays = np.zeros(len(power)), []
        for device, kw in enumerate(power):
            levels[device], trend, daily = _level(kw, sunny, calendar)
            strays.append(ratio(daily, trend))
            swings[device] = _swing(trend)
            factors[:, device] = _factors(kw, tops[device], reference * trend[calendar.day])[lit]
        shapes = pd.DataFrame(factors, copy=False).groupby(cell[lit]).median()
        shapes = shapes.reindex(range(cell.max() + 1)).to_numpy(float).T
        low, high = np.quantile(np.nan_to_num(strays, nan=1), [0.25, 0.75], axis=0)
        discord = 0.74 * (high - low) * (len(power) >= MANY)
        return cls(reference, cell, levels, shapes, swings, discord, np.bincount(cell, sunny))

    def standing(self, kw: np.ndarray, top: float, calendar: Calendar) -> tuple[float, np.ndarray]:
        """One device's level, and its factor on each row, from those of its rows that are known."""
        level, trend, _ = _level(kw, self.reference * _bright(self.reference), calendar)
        factors = pd.Series(_factors(kw, top, self.reference * trend[calendar.day]))
        return level, factors.groupby(self.cell).transform("median").to_numpy()

    def ratios(self, power: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Each device's yield over the middle one's, on the rows that it was measured."""
        lit = self.reference > 0
        sums = np.array(
            [(np.nansum(kw[lit], dtype=float), self.reference @ ~np.isnan(kw)) for kw in power]
        )
        yields = ratio(sums[:, 0] / sizes, sums[:, 1])
        return yields / np.quantile(yields[yields > 0], 0.5, method="higher")

    def distances(self, shape: np.ndarray | float = 1.0, swing: float = 0.0) -> np.ndarray:
        """Of each device's shape from this one: the weighted root mean square."""
        squares = (self.shapes - shape) ** 2
        mean = ratio(np.nan_to_num(squares) @ self.weights, np.isfinite(squares) @ self.weights)
        return np.sqrt(np.nan_to_num(mean) + (self.swings - swing) ** 2)

    def groups(self) -> list[np.ndarray]:
        """The sets of devices that face the same way, as far as each has enough to compare."""
        left, found = np.arange(len(self.levels)), []
        for _ in range(MOST_GROUPS):
            if len(left) < FEWEST_PEERS:
                break
            middle = pd.DataFrame(self.shapes[left]).quantile(0.5, interpolation="lower")
            leader = left[self.distances(middle.to_numpy())[left].argmin()]
            near = self.distances(self.shapes[leader], self.swings[leader])[left] < ALIKE
            found += [left[near]] if near.sum() >= FEWEST_PEERS else []
            left = left[~near]
        return found


def _factors(kw: np.ndarray, top: float, due: np.ndarray) -> np.ndarray:
    return ratio(np.where(kw > DEAD * top, kw, np.nan), due)


def _middle(power: np.ndarray, tops: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The median of the devices that work, each over its size; of two, the higher."""
    shares = power / np.where(sizes > 0, sizes, np.inf).astype(np.float32)[:, None]
    working = power > (DEAD * tops)[:, None]
    count, present = working.sum(axis=0), np.isfinite(power).sum(axis=0)
    shares[~working] = np.inf
    shares.sort(axis=0)
    middle = shares[(count // 2).clip(max=len(power) - 1), np.arange(len(count))]
    # One meter that glows at night does not make all the others dead.
    enough = (present > 1) & (count >= np.maximum(np.minimum(present - 1, 2), present / 10))
    return np.where(enough, middle, 0).astype(float)


def _bright(reference: np.ndarray) -> np.ndarray:
    top = reference.max()
    bright = (reference > BRIGHT[0] * top) & (reference < BRIGHT[1] * top)
    return bright if bright.sum() > 0.2 * np.count_nonzero(reference) else reference > 0


def _level(
    kw: np.ndarray, reference: np.ndarray, calendar: Calendar
) -> tuple[float, np.ndarray, np.ndarray]:
    """A device's kW over the reference: in its better weeks, around each day, and on each day."""
    rows = (reference > 0) & (kw > 0)
    daily = ratio(calendar.daily(np.where(rows, kw, 0)), calendar.daily(reference * rows))
    days = np.flatnonzero(np.isfinite(daily))
    if not len(days):
        return 0.0, np.zeros(len(daily)), daily
    trend = median_filter(daily[days], TREND_DAYS, mode="reflect")
    return float(np.quantile(trend, 0.85)), np.interp(np.arange(len(daily)), days, trend), daily


def _swing(trend: np.ndarray) -> float:
    """The usual change in a season. A median, so that one sudden drop does not count."""
    if len(trend) < 3 * SEASON_DAYS or not trend.all():
        return 0.0
    logs = np.log(trend)
    return float(np.median(np.abs(logs[SEASON_DAYS:] - logs[:-SEASON_DAYS])))


def steady_shortfalls(
    yields: np.ndarray, distances: np.ndarray, sizes_known: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The share by which each yield lies under its peers', where that is beyond doubt, or else 0.

    Also gives its standard error: the spread among those peers.
    """
    shortfalls, errors = np.zeros((2, len(yields)))
    working = np.flatnonzero(yields > 0)
    logs = np.log(yields[working])
    for members in [np.arange(len(logs))] if sizes_known else _of_one_size(logs):
        devices, many = working[members], len(members) >= MANY
        if len(members) < 2:
            continue
        below = np.quantile(logs[members], 0.5, method="higher") - logs[members]
        spread = max(
            1.4826 * np.quantile(np.abs(below), 0.5, method="lower"), USUAL_SPREAD * (not many)
        )
        # The distance that most devices have is noise, or else shows in the spread.
        apart = distances[devices] ** 2 - many * np.median(distances[devices]) ** 2
        margin = np.hypot(
            max(WEAK, -ndtri(0.1 / len(members)) * spread),
            SHAPE_MARGIN * (np.sqrt(apart.clip(0)) - ALIKE / 2).clip(0),
        )
        shortfalls[devices], errors[devices] = -np.expm1(-below) * (below > margin), spread
    return shortfalls, errors


def _of_one_size(logs: np.ndarray) -> list[np.ndarray]:
    """Sets of devices that yield so nearly the same that they must have been built alike."""
    order = np.argsort(logs)
    sets = np.split(order, np.flatnonzero(np.diff(logs[order]) > SIZE_GAP) + 1)
    return [members for members in sets if len(members) >= FEWEST_PEERS]
