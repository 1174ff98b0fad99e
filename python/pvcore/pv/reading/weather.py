"""The weather in a table, under pvlib's names and in its units."""

import contextlib
import re

import numpy as np
import pandas as pd

from pvcore._units import PER_AREA, Quantity, Unit, parse_unit, split_unit
from pvcore._words import number
from pvcore.pv.quality.values import BRIGHTEST_DAY, RANGES, WRONG_UNIT_SHARE
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading, matching
from pvcore.pv.reading.options import NothingToReadError, ReadOptions, listed
from pvcore.pv.reading.production import measuring
from pvcore.pv.reading.times.rows import Rows
from pvcore.pv.stamps import DAY

_LIGHT = ("poa_global", "ghi", "dni", "dhi")
_PLANE_PARTS = ("poa_direct", "poa_sky_diffuse", "poa_ground_diffuse")
QUANTITIES: dict[str, tuple[Quantity, ...]] = {
    **dict.fromkeys(_LIGHT + _PLANE_PARTS, PER_AREA),
    "temp_air": (Quantity.TEMPERATURE,),
    "wind_speed": (Quantity.SPEED,),
    "relative_humidity": (Quantity.PERCENT,),
}
_OF_A_DEVICE = (
    Quantity.POWER,
    Quantity.ENERGY,
    Quantity.PEAK_POWER,
    Quantity.ELECTRICAL,
    Quantity.PRICE,
)
_UNKNOWN_UNIT = re.compile(
    r"(?i)[(\[]([^()\[\]]*(?:btu|cal ?/|ft ?/|/ ?ft|bft|beaufort)[^()\[\]]*)"
)
_CALENDAR = (words.YEAR, words.MONTH, words.DAY, words.HOUR, words.MINUTE)
# The most that the sun gives in MJ/m², in an hour and in a day. In W/m², that is darkness.
_DARK_HOURS, DARK_DAYS = 5, 45


def wanted(
    headings: list[Heading],
    taken: list[Heading],
    options: ReadOptions,
    service: bool,
    others: bool = True,
) -> dict[str, Heading]:
    """The columns to read, apart from the production `taken`, by their names in the result."""
    free = [each for each in headings if each not in taken]
    if service:
        known = {each.slug: each for each in free if each.name != "station"}
        rest: dict[str, Heading] = {}
    else:
        of_a_device = bool(taken) or any(map(_is_of_a_device, free))
        known, rest = _identify(free, of_a_device)
    if options.inputs is None:
        return known | rest if others else known
    found, by_name = known | rest, {each.name: each for each in headings}
    chosen = {}
    for name, own in options.inputs.items():
        if own == name and name in found:
            chosen[name] = found[name]
        elif named := matching(own, list(by_name)) or [x.name for x in headings if x.slug == own]:
            chosen[name] = by_name[named[0]]
    return chosen


def read_weather(
    rows: Rows, inputs: dict[str, Heading], options: ReadOptions, service: bool
) -> tuple[dict[str, pd.Series], list[str]]:
    """The columns, and a phrase on each."""
    columns, phrases = {}, []
    for name, heading in inputs.items():
        if name in QUANTITIES:
            columns[name], symbol = _quantity(rows, name, heading, options.units.get(name), service)
            origin = "" if heading.slug == name else f" from {heading.name!r}"
            phrases.append(name + origin + (f" in {symbol}" if symbol else ""))
            continue
        # A column that nobody asked for stops nothing.
        with contextlib.suppress(*([ValueError] if options.inputs is None else [])):
            columns[name] = rows.spread(rows.readings(heading.name))[0]
            phrases.append(name)
    return columns, phrases


def with_one_plane(columns: dict[str, pd.Series]) -> dict[str, pd.Series]:
    """Adds up a plane's irradiance from its parts, and drops that of a plane that is level."""
    columns = dict(columns)
    if "poa_global" not in columns and all(name in columns for name in _PLANE_PARTS[:2]):
        columns["poa_global"] = sum(columns.pop(name, 0) for name in _PLANE_PARTS)
    if "poa_global" in columns and "ghi" in columns:
        apart = (columns["poa_global"] - columns["ghi"]).abs().sum()
        if apart <= 0.02 * columns["ghi"].sum():
            del columns["poa_global"]
    return columns


def none_found(source: str, headings: list[Heading], options: ReadOptions) -> NothingToReadError:
    lacking = " and no ".join(options.inputs or ["column that is plainly weather"])
    return NothingToReadError(
        f"{source} has no {lacking}; name its columns with --inputs ghi=NAME "
        f'(inputs={{"ghi": NAME}} in Python), among {listed(each.name for each in headings)}'
    )


def _identify(
    headings: list[Heading], of_a_device: bool
) -> tuple[dict[str, Heading], dict[str, Heading]]:
    """The columns that pvlib has a name for, and the others that may serve as inputs."""
    headings = [each for each in headings if _may_be_weather(each)]
    known = _known(headings)
    light = next((known[name] for name in ("ghi", "poa_global") if name in known), None)
    if light and (family := _family(light, headings)):
        headings, known = family, _known(family)
    if of_a_device and not light:
        # An inverter's own "temperature" is not the air's.
        sure = words.QUANTITIES["temp_air"][:-1]
        return {name: each for name, each in known.items() if any(map(each.says, sure))}, {}
    # In an export, an unknown column may be the production in disguise, such as the revenue.
    trusted = not of_a_device or (light and light.name.lower() in _LIGHT)
    others = {
        each.slug: each
        for each in headings
        if each not in known.values()
        and (each.says(words.OTHER_WEATHER) or (known and trusted and not _may_leak(each)))
    }
    if not known and not any(each.says(words.CLOUD) for each in others.values()):
        return {}, {}
    return known, {x: each for x, each in others.items() if x and x not in (*known, *_LIGHT)}


def _is_of_a_device(heading: Heading) -> bool:
    return heading.unit is not None and heading.unit.quantity in _OF_A_DEVICE


def _may_leak(heading: Heading) -> bool:
    """Whether a column is named like something that the plant makes, or that tells the time."""
    named = [words.DEVICE_READING, words.POWER, words.ENERGY, words.PRODUCTION, words.MONEY]
    named += [words.TIME, words.ZONE, words.LIFETIME]
    return any(map(heading.says, named)) or heading.is_garbled


def _may_be_weather(heading: Heading) -> bool:
    if _is_of_a_device(heading) or any(map(heading.says, (*_CALENDAR, words.NOT_A_READING))):
        return False
    return heading.name.lower() not in ("power", "energy")


def _known(headings: list[Heading]) -> dict[str, Heading]:
    known: dict[str, Heading] = {}
    ordered = sorted(headings, key=_obscurity)
    for name, patterns in words.QUANTITIES.items():
        free = [
            each
            for each in ordered
            if each not in known.values()
            and (each.unit is None or each.unit.quantity in QUANTITIES[name])
            and not each.says(words.NOT_QUANTITY[name])
        ]
        matches = [each for pattern in patterns for each in free if each.says(pattern)]
        if name == "poa_global":
            matches += [x for x in free if x.says(words.TILTED) and x.says(words.LIGHT)]
        if name == "ghi":
            matches += [x for x in free if x.per_area]
        if matches:
            known[name] = matches[0]
    return known


def _obscurity(heading: Heading) -> tuple[bool, int]:
    """An irradiation may be a running total, and each further word may make it something else."""
    return bool(heading.per_area and heading.per_area.is_energy), len(heading.words.split())


def _family(light: Heading, headings: list[Heading]) -> list[Heading]:
    """Of two sets of columns, such as nwp_* and lmd_*, the one with the chosen irradiance."""
    families: dict[str, list[Heading]] = {}
    for heading in headings:
        families.setdefault(heading.words.partition(" ")[0], []).append(heading)
    full = [family for family in families.values() if {"ghi", "temp_air"} <= set(_known(family))]
    return next((family for family in full if light in family and len(full) > 1), [])


def _quantity(
    rows: Rows, name: str, heading: Heading, given: str | None, service: bool
) -> tuple[pd.Series, str]:
    """The unit that is `given` counts where the file states none, or one that cannot be."""
    if service:
        return _converted(rows, heading, heading.unit, service)
    with contextlib.suppress(*([ValueError] if given else [])):
        if (unit := _stated_unit(rows, name, heading)) or not given:
            values, symbol = _converted(rows, heading, unit, service)
            _require_possible(rows, name, heading, unit, values, doubted=bool(given) or not unit)
            return values, symbol
    unit = parse_unit(given or "")
    values, symbol = _converted(rows, heading, unit, service)
    _require_possible(rows, name, heading, unit, values, doubted=False)
    return values, symbol


def _stated_unit(rows: Rows, name: str, heading: Heading) -> Unit | None:
    unit = heading.unit or split_unit(heading.name, QUANTITIES[name][0])[1]
    if not unit and name == "temp_air" and re.search(r"\b(temp|t)f\b", heading.words):
        return parse_unit("°F")
    if not unit and (unknown := _UNKNOWN_UNIT.search(heading.name)):
        raise ValueError(
            f"{heading.name!r} in {rows.table.source} is in {unknown[1]}, which is not converted; "
            "export it in metric units, or choose the weather with --inputs (inputs= in Python)"
        )
    if unit and (unit.quantity not in QUANTITIES[name] or unit.is_ambiguous):
        raise _asks_unit(rows, name, heading, f"is in {unit.symbol}, which is no unit of {name}")
    return unit


def _converted(
    rows: Rows, heading: Heading, unit: Unit | None, service: bool
) -> tuple[pd.Series, str]:
    """The values, and the unit from which they were converted."""
    readings = rows.readings(heading.name)
    if unit is None or (unit.size == 1 and not unit.offset and not unit.is_energy):
        return rows.spread(readings)[0], ""
    if not unit.is_energy:
        return rows.spread(readings)[0] * unit.size + unit.offset, unit.symbol
    values, hours = rows.spread_amounts(readings)
    means = values * unit.size / hours
    if not service:
        verdict = measuring.is_counter(rows, heading, readings)
        # What the sun can give settles what the shape leaves open. Days rise by chance.
        possible = not _too_high(rows, "ghi", means)
        if (verdict and rows.step < DAY) or (verdict is not False and not possible):
            rates = measuring.increments(rows, readings)["power"]
            return rates * unit.size, f"{unit.symbol}, a running total"
    return means, unit.symbol


def _too_high(rows: Rows, name: str, values: pd.Series) -> bool:
    highest = BRIGHTEST_DAY / 2 if name == "ghi" and rows.step == DAY else RANGES[name][1]
    high = values.to_numpy()[values.to_numpy() > highest]
    # One value again and again is a code for "missing", which `check` reports.
    return (
        len(high) > WRONG_UNIT_SHARE * len(values) and np.ptp(high) + (len(high) == len(values)) > 0
    )


def _require_possible(
    rows: Rows, name: str, heading: Heading, unit: Unit | None, values: pd.Series, doubted: bool
) -> None:
    if name not in RANGES:
        return
    top, base = values.max(), RANGES[name][2]
    if _too_high(rows, name, values):
        read = f", read as {unit.symbol}," if unit else ""
        raise _asks_unit(
            rows, name, heading, f"comes{read} to {number(top)} {base}, which cannot be"
        )
    if not doubted or name not in ("ghi", "poa_global") or values.min() == top:
        return
    if rows.step == DAY:  # up to a month under pvlib's own name may be that of a dark winter
        is_dark = top < DARK_DAYS and (heading.name != name or len(values) > 31)
    else:
        is_dark = top < _DARK_HOURS and values.index[-1] - values.index[0] >= DAY / 3
    if is_dark and top > 0:
        complaint = f"has no unit and never passes {number(top)}, which is too dark for W/m²"
        raise _asks_unit(rows, name, heading, complaint)


def _asks_unit(rows: Rows, name: str, heading: Heading, complaint: str) -> ValueError:
    light = "kWh/m2" if rows.step == DAY else "kW/m2"
    example = {"temp_air": "F", "wind_speed": "km/h", "relative_humidity": "%"}.get(name, light)
    return ValueError(
        f"{heading.name!r} in {rows.table.source} {complaint}; give its unit, as in --units "
        f'{name}={example} (units={{"{name}": "{example}"}} in Python), or choose the weather '
        "with --inputs"
    )
