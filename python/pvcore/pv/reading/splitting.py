"""Long tables, which have a row for each inverter, or for each quantity."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pvcore.files import Kind, Table, is_total, plain
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading, headings_of
from pvcore.pv.stamps import DAY, TICK, ticks

_MOST_GROUPS = 5000


def devices(table: Table, stamps: pd.DatetimeIndex) -> list[np.ndarray]:
    """The rows of each inverter."""
    for heading in headings_of(table):
        named = heading.says(words.DEVICE) or heading.words == "id"
        if _is_key(table, heading, stamps) and (named or _names_devices(table, heading.name)):
            groups = _groups(table, heading.name)
            if len(groups) > 1:
                return [rows for name, rows in groups.items() if not is_total(name)]
    return []


def require_one_device(table: Table, stamps: pd.DatetimeIndex) -> None:
    """Refuses rows that run side by side under labels, which may be parts, wholes or versions."""
    repeated = _repeat(stamps)
    for heading in headings_of(table):
        kind = table.kind(heading.name)
        could_label = kind is Kind.WORD or (kind is Kind.NUMBER and repeated)
        if not could_label or heading.says(words.STATUS) or heading.electric:
            continue
        groups = _groups(table, heading.name)
        if len(groups) > 1 and _side_by_side([ticks(stamps)[rows] for rows in groups.values()]):
            raise ValueError(
                f"{table.source} has rows for {', '.join(map(repr, list(groups)[:5]))} at the same "
                f"times, in column {heading.name!r}; head that column 'inverter' to add them up, "
                "or 'plant' to choose one with --column"
            )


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


def series(table: Table, stamps: pd.DatetimeIndex) -> dict[str, tuple[Table, np.ndarray]]:
    """A table for each quantity or plant in a long table, and its rows in the long one."""
    headings = headings_of(table)
    value = next((each.name for each in headings if each.says(words.VALUE)), None)
    unit = next((each.name for each in headings if each.says(words.UNIT)), None)
    if value and not table.is_numeric(value):
        value = None
    for heading in headings:
        if not (heading.says(words.SERIES) and _is_key(table, heading, stamps)):
            continue
        groups = _groups(table, heading.name)
        if value and groups and not heading.says(words.DEVICE):
            return {
                name: (_quantity(table.take(rows), value, name, unit), rows)
                for name, rows in groups.items()
            }
        of_devices = heading.says(words.DEVICE) or _names_devices(table, heading.name)
        if len(groups) > 1 and not of_devices and _repeat(stamps):
            return {name: (table.take(rows), rows) for name, rows in groups.items()}
    if value and unit and not devices(table, stamps):
        return {value: (_quantity(table, value, value, unit), np.arange(len(table)))}
    return {}


def _quantity(table: Table, value: str, name: str, unit: str | None) -> Table:
    """One quantity under its own name, beside the labels that may tell its devices apart."""
    symbols = set(table.text(unit)) - {""} if unit else {table.units.get(value, "")}
    if len(symbols) > 1:
        raise ValueError(f"{table.source} gives {name!r} in several units: {sorted(symbols)}")
    symbol = "".join(symbols) or value.partition("(")[2].rstrip(")")
    labels = {
        heading.name: table.columns[heading.name]
        for heading in headings_of(table)
        if table.kind(heading.name) is Kind.WORD or heading.says(words.DEVICE)
    }
    return replace(table, columns=labels | {name: table.columns[value]}, units={name: symbol})


def _is_key(table: Table, heading: Heading, stamps: pd.DatetimeIndex) -> bool:
    """Whether a column could hold names or serial numbers, rather than readings."""
    if table.kind(heading.name) is Kind.WORD:
        return not heading.says(words.STATUS)
    remainder = words.IDENTIFIER.sub("", words.SERIES.sub("", words.DEVICE.sub("", heading.words)))
    if len(remainder.strip()) > 1 or heading.electric or heading.has_other_unit:
        return False
    return heading.says(words.IDENTIFIER) or _repeat(stamps)


def _repeat(stamps: pd.DatetimeIndex) -> bool:
    return not stamps.is_unique and stamps.nunique() < 0.9 * len(stamps)


def _names_devices(table: Table, name: str) -> bool:
    names = pc.unique(table.sample(name)[:100]).to_pylist()
    return all(Heading.of(each).says(words.DEVICE) and len(each) < 16 for each in names)


def _groups(table: Table, name: str) -> dict[str, np.ndarray]:
    keys: pa.DictionaryArray = table.cells(name).dictionary_encode()
    if len(keys.dictionary) > min(_MOST_GROUPS, max(len(table) // 2, 1)):
        return {}
    names = keys.dictionary.to_pylist()
    alike, _ = pd.factorize(pd.Index([plain(each).strip(".") for each in names]))
    codes = alike[keys.indices.to_numpy()]
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return {names[keys.indices[rows[0]].as_py()]: rows for rows in groups}


def add_up(frames: list[pd.DataFrame], step: pd.Timedelta) -> pd.DataFrame:
    """The inverters' sum. Its power is unknown while one of them is silent."""
    every = pd.concat(frames, keys=range(len(frames)), names=["device", "time"]).reset_index()
    phases = ticks(pd.DatetimeIndex(every["time"])) % (step // TICK)
    if step < DAY and np.ptp(phases):  # each device keeps a beat of its own
        zone = every["time"].dt.tz
        every["time"] = every["time"].dt.tz_convert("UTC").dt.round(step).dt.tz_convert(zone)
        by_both = every.groupby(["device", "time"])
        every = by_both.mean().assign(energy=by_both["energy"].sum(min_count=1)).reset_index()
    by_time = every.drop(columns="device").groupby("time")
    total = by_time.mean()
    total[["power", "energy"]] = by_time[["power", "energy"]].sum(min_count=1)
    lives = every.dropna(subset="power").groupby("device")["time"].agg(["min", "max"])
    in_service = pd.Index(lives["min"]).sort_values().searchsorted(total.index, "right")
    in_service -= pd.Index(lives["max"]).sort_values().searchsorted(total.index, "left")
    total["power"] = total["power"].where(by_time["power"].count() >= in_service)
    return total
