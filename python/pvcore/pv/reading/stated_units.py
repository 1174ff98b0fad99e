"""Units that stand apart from their headings: in a column, in the cells, or above the table."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pvcore._units import Unit, parse_unit
from pvcore.files import Kind, Table
from pvcore.files.tables.strings import may_hold
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading, headings_of

_NUMBER = "0123456789+-., \xa0"


def with_legend(table: Table) -> Table:
    """With the units of a line above the table, such as "time in UTC, output in kW"."""
    legend = "\n".join(", ".join(filter(None, row)) for row in table.preamble)
    if not legend:
        return table
    units = dict(table.units)
    numeric = [name for name in table.names if table.is_numeric(name)]
    for heading in headings_of(table):
        if heading.unit or heading.name in units:
            continue
        name = re.escape(heading.name) + ("|units?|einheit" if numeric == [heading.name] else "")
        for symbol in re.findall(
            rf"(?im)(?:^|[#,:] ?)(?:{name})(?: in |[:=,]+ ?)([^,\n]+)", legend
        ):
            if parse_unit(symbol) or table.kind(heading.name) is Kind.DATE:
                units.setdefault(heading.name, symbol.strip())
    return replace(table, units=units) if units != table.units else table


def with_units_of_rows(table: Table) -> Table:
    """With the units of a column of units, or of cells like "1.2 kWh", in the row of units."""
    numeric = [each for each in headings_of(table) if table.is_numeric(each.name)]
    for heading in headings_of(table):
        if table.kind(heading.name) is Kind.WORD and (owner := _owner(table, heading, numeric)):
            table = _in_one_unit(table, owner, table.cells(owner), table.cells(heading.name))
            columns = {name: x for name, x in table.columns.items() if name != heading.name}
            table = replace(table, columns=columns)
    for heading in numeric:
        cells = table.columns[heading.name]
        if table.is_text(heading.name) and may_hold(cells, "Ww°%/h"):
            symbols = pc.utf8_ltrim(cells, _NUMBER)
            if known := [x for x in pc.unique(symbols)[:50].to_pylist() if parse_unit(x)]:
                ending = "|".join(rf"\Q{symbol}\E" for symbol in known)
                bare = pc.replace_substring_regex(cells, rf"(\d)[ \x{{a0}}]?({ending})$", r"\1")
                table = _in_one_unit(table, heading.name, bare, symbols)
    return table


def _owner(table: Table, heading: Heading, numeric: list[Heading]) -> str | None:
    """The column whose unit this one holds: of the same name, or the nearest to its left."""
    if not (heading.says(words.UNIT) or heading.name.startswith("column ")):
        return None
    symbols = [x for x in pc.unique(table.sample(heading.name)).to_pylist() if x]
    if not symbols or not all(map(parse_unit, symbols)):
        return None
    rest = words.UNIT.sub("", heading.words).strip()
    bare = [each for each in numeric if not each.unit and not each.says(words.NOT_A_READING)]
    at = table.names.index(heading.name)
    left = [each for each in bare if table.names.index(each.name) == at - 1]
    named = [each for each in bare if each.words == rest or (not rest and each.says(words.VALUE))]
    return next((each.name for each in named or left or (bare if len(bare) == 1 else [])), None)


def _in_one_unit(table: Table, name: str, cells: pa.Array, symbols: pa.Array) -> Table:
    """Portals change from W to kW as the value grows."""
    distinct = symbols.dictionary_encode()
    spellings = distinct.dictionary.to_pylist()
    units: dict[str, Unit] = {x: unit for x in spellings if (unit := parse_unit(x))}
    if not units:
        return table
    if len({(unit.quantity, unit.offset) for unit in units.values()}) > 1:
        raise ValueError(f"{table.source} gives {name!r} in unlike units: {', '.join(units)}")
    smallest = min(units, key=lambda symbol: units[symbol].size)
    if len(units) > 1:
        factors = np.array([units.get(x, units[smallest]).size for x in spellings])
        values = replace(table, columns=table.columns | {name: cells}).numbers(name)
        cells = pa.array(values * (factors / units[smallest].size)[distinct.indices.to_numpy()])
    return replace(
        table, columns=table.columns | {name: cells}, units=table.units | {name: smallest}
    )
