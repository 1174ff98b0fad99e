"""Long tables, which have a row for each inverter, or for each quantity."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pvcore._units import split_unit
from pvcore._words import counted
from pvcore.files import Kind, Table, plain
from pvcore.files.tables.cells import MISSING
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading, headings_of
from pvcore.pv.reading.times.dating import DatedTable
from pvcore.pv.stamps import ticks

_MOST_GROUPS = 5000

Groups = dict[str, np.ndarray]  # the rows under each label


def without_remarks(whole: DatedTable) -> DatedTable:
    """Without the rows that note an event, such as a logger's start, and hold no readings."""
    table = whole.table
    texts = [name for name in table.names if table.kind(name) is Kind.WORD]
    readings = [x.name for x in headings_of(table) if x.unit and table.is_numeric(x.name)]
    if not texts or not readings:
        return whole
    blank = np.ones(len(table), bool)
    for name in readings:
        blank &= ~_is_filled(table, name)
        if not blank.any():
            return whole
    for name in texts:
        remarks = _is_filled(table, name)
        if blank[remarks].mean() > 0.5 and not remarks.all():
            kept = table.take(~(remarks & blank))
            note = f"{counted(len(table) - len(kept), 'row')} of remarks left out"
            return whole.take(~(remarks & blank), replace(kept, notes=(*table.notes, note)))
    return whole


def devices(whole: DatedTable) -> tuple[str, Groups] | None:
    """The column that names inverters, and the rows of each."""
    table = whole.table
    for heading in headings_of(table):
        named = heading.says(words.DEVICE) or heading.words == "id"
        if _is_key(whole, heading) and (named or _names_devices(table, heading.name)):
            groups = _groups(table, heading.name)
            if len(groups) > 1:
                return heading.name, groups
    return None


def labelled_rows(whole: DatedTable) -> tuple[str, Groups] | None:
    """Rows that run side by side under other labels, which may be parts, wholes or versions."""
    table, repeated = whole.table, _repeat(whole.stamps)
    for heading in headings_of(table):
        kind = table.kind(heading.name)
        could_label = kind is Kind.WORD or (kind is Kind.NUMBER and repeated)
        if not could_label or heading.says(words.STATUS) or heading.unit:
            continue
        groups, times = _groups(table, heading.name), ticks(whole.stamps)
        if len(groups) > 1 and _side_by_side([times[rows] for rows in groups.values()]):
            return heading.name, groups
    return None


def quantities(whole: DatedTable) -> dict[str, DatedTable]:
    """A table for each series of a table with one column of values, under the series' name."""
    table = whole.table
    headings = headings_of(table)
    values = [x for each in words.VALUES for x in headings if x.says(each)]
    values = [each for each in values if table.is_numeric(each.name)]
    if not values:
        return {}
    unit = next((each.name for each in headings if each.says(words.UNIT)), None)
    keys = [x for x in headings if x.says(words.SERIES) and not x.says(words.DEVICE)]
    found = [(x, _groups(table, x.name)) for x in keys if _is_key(whole, x) and x.name != unit]
    # Of "plant" and "metric", the one whose labels name quantities.
    found.sort(key=lambda pair: (len(pair[1]) < 2, pair[0].says(words.PLACE)))
    if not found or not found[0][1]:
        return {}
    return {
        name: whole.take(rows, _quantity(table.take(rows), values, name, unit))
        for name, rows in found[0][1].items()
    }


def places(whole: DatedTable) -> tuple[str, Groups] | None:
    """The column that names plants or stations at the same times, and the rows of each."""
    table = whole.table
    for heading in headings_of(table):
        if not heading.says(words.SERIES) or heading.says(words.DEVICE):
            continue
        if _is_key(whole, heading) and _repeat(whole.stamps):
            groups = _groups(table, heading.name)
            if len(groups) > 1 and not _names_devices(table, heading.name):
                return heading.name, groups
    return None


def key_columns(whole: DatedTable) -> list[str]:
    """The columns that may say whose a row is."""
    named = (x for x in headings_of(whole.table) if x.says(words.DEVICE) or x.says(words.SERIES))
    return [heading.name for heading in named if _is_key(whole, heading)]


def _is_filled(table: Table, name: str) -> np.ndarray:
    blanks = pa.array([spelling for x in MISSING for spelling in (x, x.upper(), x.title(), "NaN")])
    return ~pc.is_in(table.cells(name), blanks).to_numpy(zero_copy_only=False)


def _side_by_side(groups: list[np.ndarray]) -> bool:
    """Whether the groups' rows come together, as opposed to in turn."""
    steps = np.concatenate([np.diff(np.unique(times)) for times in groups])
    if not len(steps):
        return False
    sizes, times = list(map(len, groups)), np.concatenate(groups)
    order = np.argsort(times, kind="stable")
    changes = np.diff(np.repeat(np.arange(len(groups)), sizes)[order]) != 0
    together = changes & (np.diff(times[order]) < 0.2 * np.quantile(steps, 0.1) / len(groups))
    return together.sum() >= max(0.8 * (len(times) - max(sizes)), 2)


def _quantity(table: Table, values: list[Heading], name: str, unit: str | None) -> Table:
    """One quantity under its own name, beside the labels that may tell its devices apart."""
    value = next((each for each in values if table.is_numeric(each.name)), values[0])
    columns = {
        heading.name: table.columns[heading.name]
        for heading in headings_of(table)
        if heading.name not in (unit, value.name)
        and (table.kind(heading.name) is Kind.WORD or heading.says(words.DEVICE))
    }
    columns[name] = table.columns[value.name]
    symbol = value.unit.symbol if value.unit and not split_unit(name)[1] else ""
    if unit:
        columns["unit"] = table.columns[unit]
    return replace(table, columns=columns, units={name: symbol})


def _is_key(whole: DatedTable, heading: Heading) -> bool:
    """Whether a column could hold names or serial numbers, rather than readings."""
    if whole.table.kind(heading.name) is Kind.WORD:
        return not heading.says(words.STATUS)
    remainder = words.IDENTIFIER.sub("", words.SERIES.sub("", words.DEVICE.sub("", heading.words)))
    if len(remainder.strip()) > 1 or remainder.strip().isdigit() or heading.unit:
        return False
    return heading.says(words.IDENTIFIER) or _repeat(whole.stamps)


def _repeat(stamps: pd.DatetimeIndex) -> bool:
    times = ticks(stamps)
    new = 1 + int((times[1:] > np.maximum.accumulate(times)[:-1]).sum())  # at least so many
    return new < 0.9 * len(times) and stamps.nunique() < 0.9 * len(times)


def _names_devices(table: Table, name: str) -> bool:
    names = [Heading.of(each) for each in pc.unique(table.sample(name)[:100]).to_pylist()]
    parts = [each for each in names if not each.says(words.TOTAL)]
    return bool(parts) and all(x.says(words.DEVICE) and len(x.name) < 16 for x in parts)


def _groups(table: Table, name: str) -> Groups:
    keys: pa.DictionaryArray = table.cells(name).dictionary_encode()
    if len(keys.dictionary) > min(_MOST_GROUPS, max(len(table) // 2, 1)):
        return {}
    names = keys.dictionary.to_pylist()
    alike, _ = pd.factorize(pd.Index([plain(each).strip(".").lstrip("0") for each in names]))
    codes = alike[keys.indices.to_numpy()]
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return {names[keys.indices[rows[0]].as_py()]: rows for rows in groups}
