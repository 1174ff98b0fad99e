"""Which column is the plant's output. The unit decides what can be; the name only ranks."""

import contextlib
import re

from pvcore._units import Unit
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading
from pvcore.pv.reading.options import ReadOptions, listed
from pvcore.pv.reading.production import evidence, sums
from pvcore.pv.reading.production.measuring import (
    Production,
    UnclearCounterError,
    is_counter,
    measure,
    stated_unit,
)
from pvcore.pv.reading.times.rows import Rows
from pvcore.pv.stamps import DAY

_COARSE = 0.03  # of its peak; energy that moves in larger steps hides the shape of the day
AGREEMENT = 0.15  # between two accounts of one output, such as the DC and the AC side
_STANDBY = 0.02  # of its peak; an inverter draws less at night
_PART, _UNNAMED = 1, 2  # ranks


def ranks(headings: list[Heading], unit: Unit | None) -> dict[Heading, int]:
    """0 for anything else, 1 for a part of the plant, and up to 4 for "PV production"."""
    # A word that all have, such as the device's name, sets none apart.
    shared = set.intersection(*(set(x.words.split()) for x in headings)) if headings[1:] else set()
    found = {heading: _rank(heading, unit, shared) for heading in headings}
    with_unit = [x for x, rank in found.items() if rank > _PART and x.electric]
    if unit:  # it can only be that of a column which states none, or the same quantity
        fitting = [x for x in headings if not x.electric or x.electric.is_energy == unit.is_energy]
        if any(found[x] > _PART for x in fitting):
            found = {x: rank * (x in fitting) for x, rank in found.items()}
            with_unit = [x for x in with_unit if x in fitting]
    # Beside a plain power, "PV status" is no rival; but a "PV power" without a unit is.
    best = max((found[x] for x in with_unit), default=0)
    return {
        x: rank if x.electric or not best or (rank > best and _names_quantity(x)) else 0
        for x, rank in found.items()
    }


def likeliest(headings: list[Heading], unit: Unit | None) -> list[Heading]:
    """The headings that most plainly name production."""
    found = ranks(headings, unit)
    top = max(found.values(), default=0)
    return [heading for heading, rank in found.items() if rank == top > 0]


def choose(rows: Rows, options: ReadOptions) -> Production | None:
    """The table's production, if it has any."""
    unit = options.unit
    headings = likeliest(rows.headings, unit)
    if not headings and unit:
        plain = [x for x in rows.headings if x.says(words.VALUE) or len(rows.headings) == 1]
        headings = list(filter(may_be, plain))
    if not headings:
        return None
    if len(headings) > 1 and not (unit or all(stated_unit(rows, each) for each in headings)):
        raise several(rows.table.source, headings, rows.headings)
    found = [measure_solar(rows, heading, options, alone=not headings[1:]) for heading in headings]
    chosen = _best(rows, found) if found[1:] else found[0]
    _require_dark_nights(rows, chosen, options, named=False)
    if _is_net_flow(rows, chosen):
        raise ValueError(
            f"{chosen.heading.name!r} in {rows.table.source} flows both ways, as solar power does "
            "not; name the production with --column (column= in Python), or give several to add "
            f"them, among {listed(each.name for each in rows.headings)}"
        )
    if unit or rows.step == DAY or len(rows.headings) == 1:
        return chosen
    return _checked(rows, chosen)


def measure_solar(rows: Rows, heading: Heading, options: ReadOptions, alone: bool) -> Production:
    """A column of power may settle whether the energy is a running total."""
    try:
        found = measure(rows, heading, options.unit, options.counter)
    except UnclearCounterError:
        both = [measure(rows, heading, options.unit, counter) for counter in (True, False)]
        powers = _other_accounts(rows, both[0])
        fitting = [each for each in both if any(_agree(each, power) for power in powers)]
        if len(fitting) != 1:
            raise
        found = fitting[0]
    if alone:
        _require_dark_nights(rows, found, options, named=True)
    return found


def device_columns(rows: Rows, options: ReadOptions) -> list[Heading]:
    """The columns that each hold one device, with any total: all as power, or all as energy."""
    found = ranks(rows.headings, options.unit)
    for each in rows.headings:  # a device's name says nothing of what it measures
        if options.unit and not (found[each] or each.unit) and may_be(each):
            found[each] = 0 if each.says(words.NOT_A_READING) else _UNNAMED
    numbered: dict[tuple[object, ...], list[Heading]] = {}
    alike: dict[tuple[object, ...], list[Heading]] = {}
    for each in filter(found.get, found):
        is_energy = bool(each.electric and each.electric.is_energy)
        numbered.setdefault((re.sub(r" ?\d+", "", each.words), is_energy), []).append(each)
        alike.setdefault((found[each] > _PART, is_energy), []).append(each)

    def merit(family: list[Heading]) -> tuple[int, int, bool]:
        return found[family[0]], len(family), not family[0].says(words.LIFETIME)

    families = [family for family in numbered.values() if family[1:]]
    return max(families or [x for x in alike.values() if x[1:]], key=merit, default=[])


def several(source: str, likely: list[Heading], every: list[Heading]) -> ValueError:
    others = [each.name for each in every if each not in likely and _rank(each, None, set())]
    names = listed(each.name for each in likely) + f"; less likely {listed(others)}" * bool(others)
    return ValueError(
        f"{source} has several columns that could be the production ({names}); "
        "choose with --column (column= in Python), or give several to add them"
    )


def has_counter(rows: Rows) -> bool:
    energies = [each for each in rows.headings if each.electric and each.electric.is_energy]
    top = likeliest(rows.headings, None)
    return any(is_counter(rows, x, rows.readings(x.name, whole=True)) for x in energies if x in top)


def may_be(heading: Heading) -> bool:
    """Unless its unit or its name says that it is something else, or it cannot be read."""
    other_unit = heading.unit is not None and not heading.electric
    return not (other_unit or heading.says(words.NOT_PRODUCTION) or heading.is_garbled)


def _names_quantity(heading: Heading) -> bool:
    return heading.says(words.POWER) or heading.says(words.ENERGY)


def _rank(heading: Heading, unit: Unit | None, shared: set[str]) -> int:
    if not may_be(heading):
        return 0
    is_power, is_energy = heading.says(words.POWER), heading.says(words.ENERGY)
    if unit and not heading.electric and is_power != is_energy != unit.is_energy:
        return 0
    names = [words.SOURCE, words.PRODUCTION]
    is_named = is_power or is_energy or any(map(heading.says, [*names, words.OUTPUT]))
    if not (is_named or (heading.electric and heading.is_latin)):
        return 0
    if not (heading.unit or is_power or is_energy) and heading.says(words.DEVICE_READING):
        return 0
    own = " ".join(word for word in heading.words.split() if word not in shared)
    return _PART if heading.says(words.PART) else _UNNAMED + sum(bool(x.search(own)) for x in names)


def _best(rows: Rows, found: list[Production]) -> Production:
    """Of equally named columns: the total, where they are one output as power and as energy."""
    kinds: dict[tuple[int, bool], list[Production]] = {}
    for each in found:
        order = ["energy", "counter", "power"].index(each.kind)
        kinds.setdefault((order, not each.heading.says(words.TODAY)), []).append(each)
    best, *others = (_whole(kinds[key]) for key in sorted(kinds))
    # A day's row may hold a snapshot of the power, which says nothing of the day's energy.
    rivals = [each for each in others if not (each and each.kind == "power" and rows.step == DAY)]
    if best is None or not all(each and _agree(best, each) for each in rivals):
        raise several(rows.table.source, [each.heading for each in found], rows.headings)
    return best


def _whole(alike: list[Production]) -> Production | None:
    """The only one, or the total of the others."""
    by_name = {each.heading.name: each for each in alike}
    total = sums.total_among({name: each.frame for name, each in by_name.items()})
    return by_name[total] if total else None if alike[1:] else alike[0]


def _agree(one: Production, other: Production, tolerance: float = AGREEMENT) -> bool:
    return evidence.disagreement(one.frame["power"], other.frame["power"]) <= tolerance


def _other_accounts(rows: Rows, chosen: Production) -> list[Production]:
    """The likeliest columns of power beside one of energy, or the counters beside one of power."""
    found = []
    rest = [
        x for x in rows.headings if x.electric and x.electric.is_energy != chosen.unit.is_energy
    ]
    for heading in likeliest(rest, None) if rows.step < DAY else []:
        with contextlib.suppress(ValueError):  # a column that cannot be read proves nothing
            found.append(measure(rows, heading, None, None))
    return [
        x for x in found if x.kind != "energy" and x.total > 0 and not x.heading.says(words.PART)
    ]


def _checked(rows: Rows, chosen: Production) -> Production:
    """Held against the table's other account of the output, which is taken if it is finer."""
    others = _other_accounts(rows, chosen)
    if not others:
        return chosen
    accounts = [each.frame for each in others] + ([sums.add_columns(others)] if others[1:] else [])
    apart = (evidence.disagreement(chosen.frame["power"], each["power"]) for each in accounts)
    if chosen.kind != "energy" and min(apart) > AGREEMENT:
        raise ValueError(
            f"{rows.table.source} has several columns that could be the production, and they "
            f"disagree ({listed(each.heading.name for each in [chosen, *others])}); choose with "
            "--column (column= in Python), and give --unit if a heading's unit is wrong"
        )
    if chosen.kind == "power" or others[1:]:
        return chosen
    energy = chosen.frame["energy"][chosen.frame["energy"] > 0]
    is_coarse = energy.quantile(0.02) >= _COARSE * energy.quantile(0.98)
    is_whole = abs(others[0].total - chosen.total) <= 0.05 * chosen.total
    return others[0] if is_coarse and is_whole else chosen


def _is_net_flow(rows: Rows, found: Production) -> bool:
    """Whether a column whose name says little is a meter's, beside ones that are named as solar."""
    solar = [x for x in rows.headings if x.electric and x.says(words.SOURCE) and may_be(x)]
    if not solar or found.heading in solar or found.heading.says(words.PRODUCTION):
        return False
    low, high = found.frame["power"].quantile([0.1, 0.99])
    return bool(-low > _STANDBY * abs(high))


def _require_dark_nights(rows: Rows, found: Production, options: ReadOptions, named: bool) -> None:
    """Amounts that go on at night are a counter that does not hold up, or no solar energy."""
    power, name = found.frame["power"], f"{found.heading.name!r} in {rows.table.source}"
    if rows.step == DAY or options.counter is not None:
        return
    if found.kind == "energy" and evidence.runs_at_night(power, 1):
        raise UnclearCounterError(
            f"{name} is not zero at night, as solar energy is, and does not rise as a running "
            "total does. If it is the production, say which it is with --counter or --no-counter "
            "(counter= in Python); if not, name that with --column"
        )
    if not named and evidence.runs_at_night(power, 3) and power.min() < power.max():
        raise ValueError(
            f"{name} is not zero at night, as solar power is; name the production with --column "
            f"(column= in Python), among {listed(each.name for each in rows.headings)}"
        )
