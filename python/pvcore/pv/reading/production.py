"""Which column is the plant's output, and whether it is power, energy or a running counter."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pvcore.files.tables.strings import may_hold
from pvcore.pv.reading import counters
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading, Unit, electric_unit, headings_of
from pvcore.pv.reading.rows import Rows
from pvcore.pv.stamps import DAY

_COARSE = 0.03  # of its peak; energy that moves in larger steps hides the shape of the day
_CELL_UNIT = r"(?i) ?[kmg]?wh?$"


class UnclearProductionError(ValueError):
    """Several columns could be the production, or its unit is not stated."""


@dataclass(frozen=True)
class Production:
    heading: Heading
    unit: Unit
    kind: str  # "power", "energy" or "counter"
    frame: pd.DataFrame  # power in kW and energy in kWh

    def __str__(self) -> str:
        kind = {"power": "power", "energy": "energy per row", "counter": "a running counter"}
        return f"{self.heading.name!r} as {kind[self.kind]} in {self.unit.symbol}"

    @property
    def total(self) -> float:
        return self.frame["energy"].sum()


def likeliest(headings: list[Heading], unit: Unit | None) -> list[Heading]:
    """The headings that most plainly name production."""
    ranks = {heading: _rank(heading, unit) for heading in headings}
    if any(rank > 1 and heading.electric for heading, rank in ranks.items()):
        ranks = {heading: rank for heading, rank in ranks.items() if heading.electric}
    top = max(ranks.values(), default=0)
    return [heading for heading, rank in ranks.items() if rank == top > 0]


def choose(rows: Rows, unit: Unit | None, counter: bool | None) -> Production | None:
    """The table's production, if it has any."""
    headings = likeliest(rows.headings, unit)
    if not headings and unit and len(rows.headings) == 1:
        headings = rows.headings
    if len(headings) > 1 and not (unit or any(_stated_unit(rows, each) for each in headings)):
        raise several(rows.table.source, [heading.name for heading in headings])
    found = [measure(rows, heading, unit, counter) for heading in headings]
    if len(found) < 2:
        return _finer(rows, found[0], unit) if found else None
    kinds: dict[tuple[int, bool], list[Production]] = {}
    for each in found:
        order = ["energy", "counter", "power"].index(each.kind)
        kinds.setdefault((order, not each.heading.says(words.TODAY)), []).append(each)
    best, *others = (_whole(kinds[key]) for key in sorted(kinds))
    # A day's row may hold a snapshot of the power, which says nothing of the day's energy.
    rivals = [each for each in others if not (each and each.kind == "power" and rows.step == DAY)]
    if best is None or not all(each and _agree(best, each, 0.15) for each in rivals):
        raise several(rows.table.source, [heading.name for heading in headings])
    return _finer(rows, best, unit)


def several(source: str, names: list[str]) -> UnclearProductionError:
    return UnclearProductionError(
        f"{source} has several columns that could be the production "
        f"({', '.join(map(repr, names[:20]))}); choose with --column (column= in Python), "
        "or give several to add them"
    )


def measure(rows: Rows, heading: Heading, unit: Unit | None, counter: bool | None) -> Production:
    unit = unit or _stated_unit(rows, heading)
    if unit is None:
        raise UnclearProductionError(
            f"{rows.table.source} does not plainly give the unit of {heading.name!r}; "
            "say which with --unit (unit= in Python): W, kW, MW, Wh, kWh or MWh"
        )
    readings = _readings(rows, heading, unit)
    if _counts_down(readings):
        readings, unit = -readings, replace(unit, symbol=f"{unit.symbol}, with its sign reversed")
    if counter and not unit.is_energy:
        raise ValueError(f"a counter holds energy, but {heading.name!r} is in {unit.symbol}")
    if unit.is_energy and (rows.is_counter(heading, readings) if counter is None else counter):
        if rows.step == DAY and rows.dates_only:  # a date's reading is taken when the day is over
            readings = readings.set_axis(readings.index + pd.DateOffset(days=1))
        parts = counters.increments(readings.dropna(), rows.step)
        frame = pd.DataFrame({"power": parts["rate"], "energy": parts["amount"]})
        return Production(heading, unit, "counter", frame)
    if unit.is_energy:
        values, hours = rows.spread_amounts(readings)
        frame = pd.DataFrame({"power": values / hours, "energy": values}, copy=False)
        return Production(heading, unit, "energy", frame)
    values, hours = rows.spread(readings)
    frame = pd.DataFrame({"power": values, "energy": values * hours}, copy=False)
    return Production(heading, unit, "power", frame)


def has_counter(rows: Rows) -> bool:
    return any(
        rows.is_counter(heading, rows.readings(heading.name, whole=True))
        for heading in likeliest(rows.headings, None)
        if heading.electric and heading.electric.is_energy
    )


def _rank(heading: Heading, unit: Unit | None) -> int:
    """0 for anything else, 1 for a part of the plant, and up to 4 for "PV production"."""
    if heading.says(words.NOT_PRODUCTION) or heading.has_other_unit:
        return 0
    is_power, is_energy = heading.says(words.POWER), heading.says(words.ENERGY)
    if unit and not heading.electric and is_power != is_energy != unit.is_energy:
        return 0
    named = heading.says(words.SOURCE) + heading.says(words.PRODUCTION)
    if not (named or heading.electric or is_power or is_energy or heading.says(words.OUTPUT)):
        return 0
    return 1 if heading.says(words.PART) else 2 + named


def _stated_unit(rows: Rows, heading: Heading) -> Unit | None:
    if units := _cell_units(rows, heading.name):
        return min(units.values(), key=lambda unit: unit.size)
    # Beside pvlib's names for the weather, these two are pvcore's own.
    if heading.text in ("power", "energy") and rows.table.find("ghi", "poa_global"):
        return electric_unit("kW" if heading.text == "power" else "kWh")
    return None if heading.has_unsure_unit else heading.electric


def _cell_units(rows: Rows, name: str) -> dict[str, Unit]:
    """The units in cells like "1.2 kWh"."""
    column = rows.table.columns[name]
    if not rows.table.is_text(name) or not may_hold(column, "Wh"):
        return {}
    ending = pc.or_(pc.ends_with(column, "W"), pc.ends_with(column, "h"))
    symbols = pc.unique(pc.utf8_ltrim(column.filter(ending), "0123456789+-., \xa0")).to_pylist()
    return {symbol: unit for symbol in symbols if (unit := electric_unit(symbol))}


def _readings(rows: Rows, heading: Heading, unit: Unit) -> pd.Series:
    """In kW or kWh."""
    units = _cell_units(rows, heading.name)
    if not units:
        return rows.readings(heading.name, whole=unit.size == 1) * unit.size / 1000
    if len({each.is_energy for each in units.values()}) > 1:
        raise ValueError(f"{rows.table.source} mixes power and energy in {heading.name!r}")
    cells = rows.table.cells(heading.name)
    bare = {heading.name: pc.replace_substring_regex(cells, _CELL_UNIT, "")}
    values = replace(rows.table, columns=bare).numbers(heading.name)
    sizes = np.full(len(values), unit.size)
    for symbol in sorted(units, key=len):
        sizes[pc.ends_with(cells, symbol).to_numpy(zero_copy_only=False)] = units[symbol].size
    scaled = replace(rows.table, columns={heading.name: pa.array(values * sizes / 1000)})
    return replace(rows, table=scaled).readings(heading.name)


def _counts_down(readings: pd.Series) -> bool:
    """Whether a meter counts generation as negative, and a little standby draw as positive."""
    if readings.sum() >= 0 or readings.index[-1] - readings.index[0] < DAY / 2:
        return False
    return -readings.quantile(0.1) > 20 * max(readings.max(), 0) and readings.nunique() > 10


def _whole(alike: list[Production]) -> Production | None:
    """The only one, or the total of the others."""
    if len(alike) == 1:
        return alike[0]
    everything = sum(each.total for each in alike)
    totals = [each for each in alike if each.heading.says(words.TOTAL)]
    totals = [each for each in totals if abs(everything - 2 * each.total) <= 0.01 * each.total]
    return totals[0] if len(totals) == 1 else None


def _agree(one: Production, other: Production, tolerance: float) -> bool:
    return abs(one.total - other.total) <= tolerance * max(one.total, other.total)


def _finer(rows: Rows, chosen: Production, unit: Unit | None) -> Production:
    """The power column in place of a coarse energy column, if both tell the same."""
    if unit or chosen.kind == "power" or rows.step == DAY or len(rows.headings) == 1:
        return chosen
    energy = chosen.frame["energy"][chosen.frame["energy"] > 0]
    if energy.quantile(0.02) < _COARSE * energy.quantile(0.98):
        return chosen
    powers = [each for each in rows.headings if each.electric and not each.electric.is_energy]
    found = [measure(rows, heading, None, None) for heading in likeliest(powers, None)]
    return found[0] if len(found) == 1 and _agree(chosen, found[0], 0.05) else chosen


def by_name(rows: Rows, name: str) -> Heading:
    own = rows.table.require(name)
    return next(heading for heading in headings_of(rows.table) if heading.name == own)
