"""Lasting drops in a plant's daily yield, told apart from scatter and from the slow wander.

The ratio of actual to expected energy is taken as a Gaussian process plus a few box-shaped shifts.
Every span of days is tested as such a box by generalised least squares, which weighs both how low
the span lies and how sharp its edges are.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import inv
from scipy.ndimage import median_filter

SHORTEST_SHIFT, SHORTEST_DROP = 4, 7  # days that tell
SMALLEST_DROP, FURTHER = 0.03, 0.02
SPELL_DAYS, WANDER_DAYS, SEASON_DAYS = 1.5, 30.0, 75.0
SPELL, WANDER = 0.5, 0.25  # of a day's scatter: what lasts for a spell of weather, and for weeks
SOILING = 0.012  # the wander of even a well-measured plant
# The squared standard errors that a shift needs, and the further ones for each edge that is free
# to lie anywhere. Plants seldom gain, so a rise needs more. Set so that the test periods of eight
# public plants show no drop.
EVIDENCE, FOR_AN_EDGE, FOR_A_RISE = 4.0, 4.5, 5.0
TAILS = 4  # degrees of freedom of a day's scatter
MOST_SHIFTS = 24
MOST_POINTS = 800  # more days than this are pooled, as the work grows with the cube


@dataclass(frozen=True)
class Yields:
    """For each day, as shares of its expected energy."""

    healthy: np.ndarray  # what the plant would have given without a drop
    drop: np.ndarray  # what a lasting drop took; 0 outside one
    error: np.ndarray  # the standard error of `drop`
    scatter: np.ndarray  # the deviation of an ordinary day from its neighbours


def find_drops(
    ratio: np.ndarray,
    width: np.ndarray,
    bias: np.ndarray | float,
    soiling: float = SOILING,
    offset: float = 0.0,
    clearance: float = 0.0,
) -> Yields:
    """From each consecutive day's actual over expected energy, NaN where it does not tell.

    `width` is a first guess at each ratio's deviation; the data settle its scale. `bias` is the
    deviation of the expectation's own error over a season, and `soiling` that over some weeks.
    `offset` is that of an error which never changes. A drop lies at least `clearance` under the
    days around it.
    """
    count, none = len(ratio), np.zeros(len(ratio))
    days = np.flatnonzero(np.isfinite(ratio) & np.isfinite(width) & (width > 0))
    if len(days) < SHORTEST_DROP:
        return Yields(np.ones(count), none, none, width)
    scale = _scale(ratio[days], width[days])
    values, scatter = ratio[days] - 1, scale * width[days]
    weekly = median_filter(values, SHORTEST_DROP, mode="mirror")
    if np.ptp(np.append(weekly, 0)) < SMALLEST_DROP:  # so steady that no span needs a test
        return Yields(np.full(count, 1 + np.median(values)), none, none, scale * width)
    # Student's t, as weights: one bad day must not pass for a bad week.
    odd = (values - weekly) / scatter
    weights = (TAILS + 1) / (TAILS + odd**2) / scatter**2

    point = np.arange(len(days)) // -(-len(days) // MOST_POINTS)
    precision = np.bincount(point, weights)
    time, values, scatter, bias = (
        np.bincount(point, weights * x) / precision
        for x in (days, values, scatter, np.broadcast_to(bias, count)[days])
    )
    apart, both = np.abs(time - time[:, None]), np.outer(scatter, scatter)
    usual = median_filter(scatter, 2 * SHORTEST_DROP + 1, mode="mirror")
    slow = (soiling**2 + WANDER**2 * np.outer(usual, usual)) * np.exp(-apart / WANDER_DAYS)
    slow += np.outer(bias, bias) * (1 + np.exp(-((apart / SEASON_DAYS) ** 2) / 2)) / 2
    slow += offset**2
    quick = SPELL**2 * both * np.exp(-np.minimum(apart / SPELL_DAYS, 50))
    inverse = inv(slow + quick + np.diag(1 / precision))

    spans = _shifts(inverse, values, _may_fall(len(values), offset))
    boxes = _boxes(spans, len(values))
    covariance = inv(boxes.T @ inverse @ boxes) if spans else np.zeros((0, 0))
    shifts = covariance @ boxes.T @ inverse @ values
    counted = boxes * _part_of_a_drop(spans, shifts, values - boxes @ shifts, clearance)
    # A rise is no loss, but the healthy level follows it.
    healthy = 1 + slow @ (inverse @ (values - counted @ shifts))
    drop, error = -counted @ shifts, np.sqrt(((counted @ covariance) * counted).sum(axis=1))
    # A plant that comes down from above what is expected of it must fall further.
    smallest = SMALLEST_DROP + (healthy - 1).clip(0, FURTHER)
    drop[drop < np.maximum(smallest, 2 * error)] = 0

    # A day that does not tell lies in a drop if the days on both sides of it do.
    every = np.arange(count)
    before = point[(np.searchsorted(days, every, "right") - 1).clip(0)]
    after = point[np.searchsorted(days, every).clip(max=len(days) - 1)]
    return Yields(
        np.interp(every, time, healthy),
        np.minimum(drop[before], drop[after]).clip(max=1),
        error[before],
        scale * width,
    )


def _scale(ratio: np.ndarray, width: np.ndarray) -> float:
    """Of the scatter over `width`, from the days above their neighbours, which no fault moves."""
    above = (ratio - median_filter(ratio, 2 * SHORTEST_DROP + 1, mode="mirror")) / width
    above = above[above > 0]
    seen = max(1.4826 * float(np.median(above)), 0.02) if len(above) else 1.0
    return seen ** (len(above) / (len(above) + 3))


def _boxes(spans: list[tuple[int, int]], count: int) -> np.ndarray:
    firsts, stops = np.array(spans, int).reshape(-1, 2).T
    points = np.arange(count)[:, None]
    return ((points >= firsts) & (points < stops)).astype(float)


def _may_fall(count: int, offset: float) -> np.ndarray:
    """Firsts × stops. With no level to go by, a fall needs enough healthy days to fall from."""
    firsts, stops = np.ogrid[: count + 1, : count + 1]
    before = firsts >= min(2 * SHORTEST_DROP, count / 4)
    return before | (stops - firsts <= count / 2) | (offset == 0)


def _shifts(inverse: np.ndarray, values: np.ndarray, may_fall: np.ndarray) -> list[tuple[int, int]]:
    """The spans that are shifted: the clearest first, then each placed again given the others."""
    spans: list[tuple[int, int]] = []
    while len(spans) < MOST_SHIFTS and (span := _clearest(inverse, values, may_fall, spans)):
        spans.append(span)
    for span in spans.copy() if len(spans) > 1 else []:
        spans.remove(span)
        if better := _clearest(inverse, values, may_fall, spans):
            spans.append(better)
    return spans


def _clearest(
    inverse: np.ndarray, values: np.ndarray, may_fall: np.ndarray, given: list[tuple[int, int]]
) -> tuple[int, int] | None:
    count = len(values)
    if given:
        boxes = _boxes(given, count)
        pulled = inverse @ boxes
        inverse = inverse - pulled @ inv(boxes.T @ pulled) @ pulled.T
    # Running sums give every span's score and information at once: firsts × stops.
    sums = np.append(0, np.cumsum(inverse @ values))
    table = np.pad(inverse.cumsum(axis=0).cumsum(axis=1), (1, 0))
    score, corner = sums - sums[:, None], np.diag(table)
    information = corner + corner[:, None] - 2 * table
    edge = np.full(count + 1, FOR_AN_EDGE)
    edge[[0, -1]] = 0
    margin = score**2 / np.maximum(information, 1e-3) - edge - edge[:, None]
    margin = np.triu(margin - EVIDENCE - FOR_A_RISE * (score > 0), SHORTEST_SHIFT)
    margin *= may_fall | (score > 0)
    first, stop = divmod(int(margin.argmax()), count + 1)
    return (first, stop) if margin[first, stop] > 0 else None


def _part_of_a_drop(
    spans: list[tuple[int, int]], shifts: np.ndarray, mended: np.ndarray, clearance: float
) -> np.ndarray:
    """The long falls, and the rises that interrupt one. `mended` is without any shift."""
    firsts, stops = np.array(spans, int).reshape(-1, 2).T
    lengths = stops - firsts
    falls = (shifts < 0) & (lengths >= SHORTEST_DROP)
    # One sharp edge is not enough: a fall must stay down, and not just be offset by the wander.
    for at, (first, stop) in enumerate(spans):
        around = np.append(mended[:first][-int(SEASON_DAYS) :], mended[stop:][: int(SEASON_DAYS)])
        level = np.median(around) if len(around) else 0
        below = level - np.median(mended[first:stop]) - shifts[at]
        falls[at] &= below > max(-shifts[at] / 2, clearance)
    overlap = (firsts[:, None] < stops) & (stops[:, None] > firsts)
    return falls | ((shifts > 0) & (overlap & falls & (lengths[:, None] < lengths)).any(axis=1))
