"""The weather in a table, under pvlib's names and in its units."""

import contextlib
from collections.abc import Mapping

import pandas as pd

from pvcore.pv.reading import counters
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading
from pvcore.pv.reading.production import by_name
from pvcore.pv.reading.rows import Rows

_LIGHT = ("poa_global", "ghi", "dni", "dhi")
_PLANE_PARTS = ["poa_direct", "poa_sky_diffuse", "poa_ground_diffuse"]
_UNITS = {"temp_air": ("°F", "K", "0.1"), "wind_speed": ("km/h", "mph", "knots", "0.1")}
_CALENDAR = (words.YEAR, words.MONTH, words.DAY, words.HOUR, words.MINUTE)


def read_weather(
    rows: Rows, taken: list[Heading], inputs: Mapping[str, str] | None
) -> tuple[dict[str, pd.Series], list[str]]:
    """The weather apart from the production columns `taken`, and a phrase on each column."""
    headings = [each for each in rows.headings if each not in taken]
    known, others = identify(headings, beside_production=bool(taken))
    if inputs is not None:
        found = known | others
        known = {
            name: found[name] if own == name and name in found else by_name(rows, own)
            for name, own in inputs.items()
            if own in found or rows.table.find(own)
        }
        others = {}
    columns, phrases = {}, {}
    for name, heading in known.items():
        columns[name], unit = _converted(rows, name, heading)
        phrases[name] = _phrase(name, heading, unit)
    for name, heading in others.items():
        with contextlib.suppress(ValueError):  # nobody asked for this column, so it stops nothing
            columns[name] = rows.spread(rows.readings(heading.name))[0]
            phrases[name] = name
    if inputs is None:
        _settle_plane(columns)
    return columns, [phrases.get(name, name) for name in columns]


def identify(
    headings: list[Heading], beside_production: bool
) -> tuple[dict[str, Heading], dict[str, Heading]]:
    """The columns that pvlib has a name for, and the others that may serve as inputs."""
    headings = [each for each in headings if _may_be_weather(each)]
    known = _known(headings)
    light = next((known[name] for name in ("ghi", "poa_global") if name in known), None)
    if light and (family := _family(light, headings)):
        headings, known = family, _known(family)
    if beside_production and not light:
        # An inverter's own "temperature" is not the air's.
        sure = words.QUANTITIES["temp_air"][:-1]
        known = {name: each for name, each in known.items() if any(map(each.says, sure))}
        return known, {}
    # In an export, an unknown column may be the production in disguise, such as the revenue.
    trusted = not beside_production or (light and light.text in _LIGHT)
    others = {
        each.slug: each
        for each in headings
        if known and each not in known.values() and (trusted or each.says(words.OTHER_WEATHER))
    }
    return known, {name: each for name, each in others.items() if name and name not in known}


def _may_be_weather(heading: Heading) -> bool:
    if heading.electric or any(map(heading.says, (*_CALENDAR, words.NOT_A_READING))):
        return False
    return heading.text not in ("power", "energy")


def _known(headings: list[Heading]) -> dict[str, Heading]:
    known: dict[str, Heading] = {}
    # An irradiance is a plainer reading than an irradiation, which may be a running total.
    ordered = sorted(headings, key=lambda each: bool(each.per_area and each.per_area.is_energy))
    for name, patterns in words.QUANTITIES.items():
        free = [
            x for x in ordered if x not in known.values() and not x.says(words.NOT_QUANTITY[name])
        ]
        matches = [each for pattern in patterns for each in free if each.says(pattern)]
        if name == "poa_global":
            matches += [x for x in free if x.says(words.TILTED) and x.says(words.LIGHT)]
        if name == "ghi":
            matches += [x for x in free if x.per_area]
        if matches:
            known[name] = matches[0]
    return known


def _family(light: Heading, headings: list[Heading]) -> list[Heading]:
    """Of two sets of columns, such as nwp_* and lmd_*, the one with the chosen irradiance."""
    families: dict[str, list[Heading]] = {}
    for heading in headings:
        families.setdefault(heading.words.partition(" ")[0], []).append(heading)
    full = [family for family in families.values() if {"ghi", "temp_air"} <= set(_known(family))]
    return next((family for family in full if light in family and len(full) > 1), [])


def _converted(rows: Rows, name: str, heading: Heading) -> tuple[pd.Series, str]:
    readings = rows.readings(heading.name)
    unit = heading.per_area
    if name not in _LIGHT or unit is None:
        symbol, factor, offset = heading.conversion(*_UNITS.get(name, ()))
        values = rows.spread(readings)[0]
        return values * factor + offset if symbol else values, symbol.replace("0.1", "tenths")
    if not unit.is_energy:
        values = rows.spread(readings)[0]
        return (values, "") if unit.size == 1 else (values * unit.size, unit.symbol)
    if rows.is_counter(heading, readings):
        rate = counters.increments(readings.dropna(), rows.step)["rate"]
        return rate * unit.size, f"{unit.symbol}, a running total"
    values, hours = rows.spread_amounts(readings)
    return values * unit.size / hours, unit.symbol


def _phrase(name: str, heading: Heading, unit: str) -> str:
    origin = "" if heading.slug == name else f" from {heading.name!r}"
    return name + origin + (f" in {unit}" if unit else "")


def _settle_plane(columns: dict[str, pd.Series]) -> None:
    """Adds up a plane's irradiance from its parts, and drops that of a plane that is level."""
    if "poa_global" not in columns and all(name in columns for name in _PLANE_PARTS):
        columns["poa_global"] = sum(columns.pop(name) for name in _PLANE_PARTS)
    if "poa_global" in columns and "ghi" in columns:
        apart = (columns["poa_global"] - columns["ghi"]).abs().sum()
        if apart <= 0.02 * columns["ghi"].sum():
            del columns["poa_global"]
