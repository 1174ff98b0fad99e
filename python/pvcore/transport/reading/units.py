"""Brings a problem's amounts to one unit, and its costs to a price for that unit."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pvcore._units import ELECTRIC, Quantity, Unit, parse_unit, split_unit
from pvcore.files import Kind, Table, plain
from pvcore.transport.reading.columns import distinct, find_column, numbers_of

_BRACKETED = re.compile(r"[(\[]([^()\[\]]+)[)\]]\W*$")
_SYMBOL = re.compile(r"[a-z]_?(i|j|ij)")  # as in a textbook's "Supply (a_i)"


class Stated(NamedTuple):
    """Numbers in the unit that their heading gives, and what to call them in a message."""

    values: Any
    unit: Unit | None
    name: str

    def converted(self, unit: Unit | None) -> Any:
        if self.unit is None or unit is None or _same(self.unit, unit):
            return self.values
        return self.values * (self.unit.size / unit.size)


def heading_unit(heading: str, below: str = "") -> Unit | None:
    """From a row of units or the heading. Any text in brackets counts, as "(pallets)" does."""
    bracketed = _BRACKETED.search(heading)
    text = below.strip("[]() ") or (bracketed[1].strip() if bracketed else "")
    if not text and plain(heading) in ("min", "mins"):  # a minimum, and not minutes
        return None
    if unit := parse_unit(text or heading) or (None if "/" in text else split_unit(heading)[1]):
        return unit
    return Unit(text, Quantity.OTHER) if text and not _SYMBOL.fullmatch(text.lower()) else None


def unit_of(table: Table, column: str) -> Unit | None:
    return heading_unit(column, table.units.get(column, ""))


def unit_column(table: Table) -> str | None:
    """The column that gives each line's unit, as opposed to the name of a generating unit."""
    column = find_column(table, ("unit", "units", "uom"))
    if column is None or table.kind(column) is not Kind.WORD:
        return None
    units = [parse_unit(text) for text in distinct(table, column)[1] if text]
    return column if all(x and x.quantity in (*ELECTRIC, Quantity.OTHER) for x in units) else None


def amounts_in(table: Table, column: str) -> Stated:
    """A column of amounts, in the unit of its heading or else in those of a column of units."""
    values, unit, name = numbers_of(table, column), unit_of(table, column), repr(column)
    if unit or not (units := unit_column(table)):
        return Stated(values, unit, name)
    codes, texts = distinct(table, units)
    parts = {
        code: Stated(1.0, parse_unit(texts[code]), table.where(np.argmax(codes == code), column))
        for code in np.unique(codes[~np.isnan(values)])
    }
    unit, factors = common_unit(parts.values()), np.ones(len(texts))
    factors[list(parts)] = [part.converted(unit) for part in parts.values()]
    return Stated(values * factors[codes], unit, name)


def by_label(amounts: pd.Series, units: Sequence[Unit | None], name: str) -> Stated:
    """Amounts that have a unit each, as under the headings "North (MWh)" and "South (kWh)"."""
    parts = [
        Stated(x, unit, repr(label))
        for (label, x), unit in zip(amounts.items(), units, strict=True)
    ]
    unit = common_unit(parts)
    return Stated(pd.Series([part.converted(unit) for part in parts], amounts.index), unit, name)


def common_unit(amounts: Iterable[Stated]) -> Unit | None:
    """The smallest of their units, so that whole numbers stay whole; None if none is stated."""
    amounts = list(amounts)
    stated = [(each.unit, each.name) for each in amounts if each.unit]
    other = next((pair for pair in stated if not _same(pair[0], stated[0][0])), None)
    if other is None:
        return stated[0][0] if stated else None
    first, name = stated[0]
    for unit, own in stated:
        if not _same(unit, first) and not _convertible(unit, first):
            raise ValueError(
                f"{name} is in {first.symbol} and {own} in {unit.symbol}; "
                "give them in one unit, and head them alike"
            )
    if bare := [each.name for each in amounts if each.unit is None]:
        raise ValueError(
            f"{name} is in {first.symbol} and {other[1]} in {other[0].symbol}, "
            f"so {bare[0]} needs a unit too"
        )
    return min((unit for unit, _ in stated), key=lambda unit: unit.size)


def price_factor(cost: Stated, unit: Unit | None) -> float:
    """What turns a price such as €/MWh into one for an amount of `unit`; a power's is hourly."""
    if cost.unit is None or unit is None:
        return 1.0
    per = parse_unit(re.split(r"/|[ _]per[ _]", cost.unit.symbol)[-1])
    if cost.unit.quantity is Quantity.PRICE and unit.quantity in ELECTRIC:
        if not np.isnan(factor := cost.unit.size * unit.size):
            return factor
    elif per is None or _same(per, cost.unit) or _same(per, unit) or not parse_unit(unit.symbol):
        return 1.0
    elif _convertible(per, unit):
        return unit.size / per.size
    raise ValueError(
        f"{cost.name} is in {cost.unit.symbol} and the amounts are in {unit.symbol}; "
        "give the cost of one unit of the amounts"
    )


def _convertible(one: Unit, other: Unit) -> bool:
    kinds = {
        Quantity.POWER if x.quantity is Quantity.PEAK_POWER else x.quantity for x in (one, other)
    }
    return len(kinds) == 1 and kinds.pop() in ELECTRIC and not np.isnan(one.size * other.size)


def _same(one: Unit, other: Unit) -> bool:
    spellings = {re.sub(r"\bton(ne)?s?\b", "t", plain(x.symbol)).rstrip("s") for x in (one, other)}
    return len(spellings) == 1 and one.is_ambiguous == other.is_ambiguous
