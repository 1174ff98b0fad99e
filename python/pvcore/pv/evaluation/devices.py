"""Inverters, strings or neighbouring plants, each held against the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pvcore.pv.evaluation.books import CAUSES, SMALLEST_LOSS, Loss, balance, ledger
from pvcore.pv.evaluation.device_tables import Devices, Powers
from pvcore.pv.evaluation.drops import find_drops
from pvcore.pv.evaluation.peers import Comparison, steady_shortfalls
from pvcore.pv.quality.caps import find_caps
from pvcore.pv.quality.faults import DEAD
from pvcore.pv.quality.findings import runs, within
from pvcore.pv.resampling.grids import ratio

Sizes: TypeAlias = Mapping[Any, float] | pd.Series | Sequence[float] | float | None

AWAKE = 0.1  # of a device's top; where less is expected, it may sleep
DIP = (5.0, 0.1)  # the deviations, and the share of the day, by which a brief loss stands out
CHANCE_DIPS = 0.2  # of the days' deviations; set on two roofs that stand 45 km apart
CLEARANCE = 2.5  # times its wander, by which a device must drop
LEAST_WANDER = 0.008  # between like devices, over some weeks
OTHER_UNIT = 100  # times the others' yield per kWp
WORTH_A_VISIT = (0.003, 0.02)  # of the energy: half a day's, within these bounds


def audit_devices(powers: Powers, kwp: Sizes = None, *, by_day: bool = False) -> pd.DataFrame:
    """Compare inverters, strings or neighbouring plants with each other. No weather is needed.

    Parameters
    ----------
    powers
        Mean kW: a table of times × devices, or a dict of Series by name. NaN is a gap.
    kwp
        Each device's DC rating: by name, in the order of the columns, or one number for all.
        Without it, devices that yield nearly the same are taken to be of one size.
    by_day
        Give a row for each device and day, as `audit` does for a fleet, for `losses` and `balance`.

    Returns
    -------
    DataFrame
        A row for each device. `ratio` is its yield over its peers' at the same times, per kWp if
        that is given. `lost` is in kWh, `flagged` says that the loss is worth a visit, and `cause`
        is the largest part of it: "outage", "cap", "drop" (lasting), "dip" (brief) or "weak"
        (always under its peers). `peers` counts the others that face the same way; with none, it is
        held against all. `expected`, `actual`, `scatter` and `unjudged` complete the books.
    """
    result = DeviceAudit.of(powers, kwp)
    return result.days if by_day else result.table


class _Days(NamedTuple):
    """One device's kWh on each day, against its own usual standing among its peers."""

    expected: np.ndarray  # on the rows that were measured
    missed: np.ndarray  # expected on the others
    actual: np.ndarray
    losses: dict[str, Loss]
    chance: float  # the dips that scatter may explain, as it also brings days as far above
    level: float  # kW over the reference, when healthy


@dataclass(frozen=True)
class DeviceAudit:
    """Both results of `audit_devices`."""

    table: pd.DataFrame
    days: pd.DataFrame
    sizes_known: bool

    @classmethod
    def of(cls, powers: Powers, kwp: Sizes) -> "DeviceAudit":
        devices = Devices.of(powers)
        sizes, count = _sizes(kwp, devices.names), len(devices.names)
        everyone = Comparison.of(devices.power, devices.tops, devices.calendar)
        if not everyone.reference.any():
            raise ValueError("no two devices have output at the same time, so none can be compared")
        if kwp is not None:
            _require_one_unit(everyone.levels / sizes, devices.names)
        groups = everyone.groups()
        alone = np.setdiff1d(np.arange(count), np.concatenate([[], *groups]))

        days, facts = {}, {}
        for members in [*groups, *([np.arange(count)] if len(alone) else [])]:
            comparison = everyone
            if len(members) < count:
                power, tops = devices.power[members], devices.tops[members]
                comparison = Comparison.of(power, tops, devices.calendar)
            distances, yields = comparison.distances(), comparison.levels / sizes[members]
            usual = np.median(yields[yields > 0]) if yields.any() else 0.0
            own = {
                at: _days(devices, device, comparison, at, distances[at], usual * sizes[device])
                for at, device in enumerate(members)
                if device not in days
            }
            yields[list(own)] = [x.level / sizes[members[at]] for at, x in own.items()]
            ratios = comparison.ratios(devices.power[members], sizes[members])
            shortfalls, errors = steady_shortfalls(yields, distances, kwp is not None)
            for at, each in own.items():
                device = members[at]
                days[device] = _ledger(devices.dates, each, shortfalls[at], errors[at])
                facts[device] = (
                    ratios[at],
                    0 if device in alone else len(members) - 1,
                    each.chance,
                )
        by_day = pd.concat([days[device] for device in range(count)])
        by_day.index = pd.MultiIndex.from_product([devices.names, devices.dates])
        ratios, peers, chance = np.array([facts[device] for device in range(count)]).T
        books = balance(by_day, "device").loc[devices.names]
        return cls(_table(books, ratios, peers.astype(int), chance), by_day, kwp is not None)

    def ranked(self) -> pd.DataFrame:
        """The table, with the flagged devices first, by the share that they lost."""
        share = self.table["lost"] / self.table["expected"] * self.table["flagged"]
        return self.table.iloc[np.lexsort([self.table["ratio"], -share.fillna(0)])]


def _sizes(kwp: Sizes, names: pd.Index) -> np.ndarray:
    if isinstance(kwp, Mapping | pd.Series):
        if lacking := [name for name in names if name not in kwp]:
            raise ValueError(f"kwp has no rating for the device {lacking[0]!r}")
        kwp = [kwp[name] for name in names]
    try:
        sizes = np.broadcast_to(np.asarray(1.0 if kwp is None else kwp, float), len(names))
    except (TypeError, ValueError):
        raise ValueError(f"kwp must have a number for each of the {len(names):,} devices") from None
    if not (valid := np.isfinite(sizes) & (sizes > 0)).all():
        at = valid.argmin()
        raise ValueError(f"the kwp of {names[at]!r} must be a number above 0, not {sizes[at]:g}")
    return sizes


def _require_one_unit(yields: np.ndarray, names: pd.Index) -> None:
    if yields.any() and yields.max() > OTHER_UNIT * np.median(yields[yields > 0]):
        raise ValueError(
            f"{names[yields.argmax()]!r} gives over {OTHER_UNIT} times as much per kWp as the "
            "others; all power must be in kW, and all ratings in kWp"
        )


def _days(
    devices: Devices, device: int, peers: Comparison, at: int, distance: float, usual: float
) -> _Days:
    """`at` is the device's place among `peers`, and `usual` its level if it never showed one."""
    kw, daily = devices.power[device].astype(float), devices.calendar.daily
    level, shape = peers.levels[at] or usual, peers.shapes[at][peers.cell]
    known = np.isfinite(kw) & (peers.reference > 0)
    due = level * peers.reference * np.where(np.isnan(shape), _unseen(devices, kw), shape)
    capped = find_caps(np.where(known, kw, np.nan), due, devices.tops[device], devices.step)
    if capped.any():  # weeks under a cap would pass for the device's usual shape
        free = np.where(capped, np.nan, kw)
        level, shape = peers.standing(free, devices.tops[device], devices.calendar)
        due = np.where(np.isnan(shape), due, level * peers.reference * shape)
        due = np.where(capped & np.isnan(shape), np.fmax(level * peers.reference, kw), due)
    kw = np.where(known, kw, 0)

    top = due.max()
    none = known & (kw <= DEAD * top)
    firsts, stops = runs(none)
    awake = np.append(0, np.cumsum(due > AWAKE * top))
    lasting = awake[stops] > awake[firsts]
    off = within(firsts[lasting], stops[lasting], len(kw))
    expected, actual = daily(due * known), daily(kw)
    outage, held = daily(due * off), daily((due - kw) * capped).clip(0)

    typical = max(float(np.mean(daily(due))), 1e-12)
    telling = (outage + held < 0.5 * expected) & (expected > 5 * SMALLEST_LOSS * typical)
    # Too short a table shows no seasons, and the shape of the day must stand in for them.
    wander = LEAST_WANDER + (peers.swings[at] or distance)
    yields = find_drops(
        np.where(telling, ratio(actual + outage + held, expected), np.nan),
        (LEAST_WANDER + distance) * np.sqrt(ratio(np.full(len(expected), typical), expected)),
        bias=2 * wander,
        soiling=wander / 2,
        clearance=min(CLEARANCE * wander + distance / 4, 0.4),
        offset=1.0,  # its level comes from these same days, and proves nothing
    )
    dropped = yields.drop * (expected - outage - held).clip(0)
    error = np.fmax(yields.scatter, peers.discord) * expected
    healthy = float(np.average(yields.healthy, weights=expected + 1e-12))
    expected, outage = expected * yields.healthy, outage * yields.healthy
    short = expected - outage - held - dropped - actual
    odd = np.abs(short) > np.maximum(
        np.maximum(DIP[0] * error, DIP[1] * expected), SMALLEST_LOSS * typical
    )
    amounts = {
        "outage": outage * (outage > SMALLEST_LOSS * typical),
        "cap": held,
        "dip": short.clip(0) * odd,
    }
    losses = {name: Loss(kwh, error * (kwh > 0), 0.01 * kwh) for name, kwh in amounts.items()}
    losses["drop"] = Loss(dropped, 0.0, yields.error * expected * (dropped > 0))
    return _Days(
        expected,
        daily(due * ~known) * yields.healthy,
        np.where(expected > 0, actual, np.nan),
        losses,
        float(CHANCE_DIPS * error.sum() - 2 * short[odd & (short < 0)].sum()),
        level * healthy,
    )


def _unseen(devices: Devices, kw: np.ndarray) -> np.ndarray:
    """Its shape where it never worked: 0 in the hours of its own night, and otherwise 1."""
    hour = devices.calendar.hour
    works = np.bincount(hour, kw > 0, 24) > 0
    # The device's night is the longest stretch of hours without output.
    firsts, stops = runs(~np.tile(works, 2))
    if not (works.any() and len(firsts)):
        return np.ones(len(kw))
    longest = (stops - firsts).argmax()
    return ~np.isin(hour, np.arange(firsts[longest], stops[longest]) % 24) * 1.0


def _ledger(dates: pd.Index, own: _Days, shortfall: float, error: float) -> pd.DataFrame:
    expected, missed = own.expected / (1 - shortfall), own.missed / (1 - shortfall)
    weak = Loss(expected - own.expected, 0.0, error * expected * (shortfall > 0))
    return ledger(dates, expected, own.actual, own.losses | {"weak": weak}, missed)


def _table(
    books: pd.DataFrame, ratios: np.ndarray, peers: np.ndarray, chance: np.ndarray
) -> pd.DataFrame:
    judged = books["days"] - books["days_unjudged"]
    least = (0.5 / judged).clip(*WORTH_A_VISIT) * (books["expected"] - books["unjudged"])
    flagged = books["lost"] - np.minimum(books["dip"], chance + least) > least
    flagged &= judged > 0
    columns = {
        "ratio": ratios,
        "lost": books["lost"],
        "flagged": flagged,
        "cause": books[[*CAUSES, "weak"]].idxmax(axis=1).where(flagged, ""),
        "peers": peers,
    }
    return pd.DataFrame(columns).join(books[["expected", "actual", "scatter", "unjudged"]])
