"""Several files as one table: they follow one another, complete one another, or are added."""

import difflib
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pvcore._units import split_unit
from pvcore._words import counted
from pvcore.files import Table
from pvcore.pv.reading import long_tables
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading, headings_of
from pvcore.pv.reading.interpreting import Content
from pvcore.pv.reading.options import ReadOptions, listed
from pvcore.pv.reading.production import choice, sums
from pvcore.pv.reading.times.dating import DatedTable
from pvcore.pv.stamps import ticks


@dataclass
class _File:
    source: str
    rows: np.ndarray  # in the joined table
    size: int  # its rows, with those that another file repeats
    first: int
    last: int


def by_device(whole: DatedTable, tables: list[Table]) -> list[DatedTable]:
    """The joined `tables`, set apart where files tell different things of the same times."""
    if len(tables) == 1:
        return [whole]
    times, dated = ticks(whole.stamps), whole.stamps.notna()
    files = []
    bounds = np.cumsum(list(map(len, tables)))[:-1]
    for table, rows in zip(tables, np.split(np.arange(len(times)), bounds), strict=True):
        own = times[rows[dated[rows]]] if dated[rows].any() else np.zeros(1, int)
        files.append(_File(table.source, rows, len(rows), own.min(), own.max()))
    comparison, devices = _Comparison(whole), list[list[_File]]()
    for file in sorted(files, key=lambda each: (each.first, each.source)):
        fitting = [x for x in devices if not any(comparison.clash(file, each) for each in x)]
        if not fitting:
            devices.append([file])
            continue
        device = max(fitting, key=lambda x: _likeness(x[-1].source, file.source))
        for earlier in device:
            comparison.drop_repeats(earlier, file)
        device.append(file)
    return [_taken(whole, device) for device in devices]


def merged(
    contents: list[Content], options: ReadOptions, zone: object
) -> tuple[pd.DataFrame, list[str]]:
    """One table, and a sentence if files were added up."""
    contents = [replace(x, frame=x.frame.tz_convert(zone)) for x in contents]
    outputs = [each for each in contents if "power" in each.frame]
    overlap = any(_overlap(x, y, "power") for i, x in enumerate(outputs) for y in outputs[:i])
    if options.devices:
        return _devices(outputs or contents, overlap, zone), []
    notes = []
    if overlap:
        frames = _to_add(outputs, options)
        total = sums.total_among(frames)
        frames.pop(total or "", None)
        notes = [f"Added up {listed(frames)}{f', without their total {total!r}' * bool(total)}."]
        rest = [each for each in contents if "power" not in each.frame]
        contents = [replace(outputs[0], frame=sums.add_devices(frames)), *rest]
    whole = contents[0]
    for content in contents[1:]:
        for name in content.frame.columns.intersection(whole.frame.columns):
            if _overlap(whole, content, name):
                raise ValueError(
                    f"{_source(content)} and {_source(whole)} both give {name} for the same days; "
                    "read one at a time (--sheet picks one of a workbook)"
                )
        whole = replace(whole, frame=whole.frame.combine_first(content.frame))
    return whole.frame, notes


class _Comparison:
    """Whether two files are two downloads of the same data."""

    def __init__(self, whole: DatedTable) -> None:
        self.table, self.times = whole.table, ticks(whole.stamps)
        self.keys = long_tables.key_columns(whole)
        numeric = [x for x in headings_of(self.table) if self.table.is_numeric(x.name)]
        telling = choice.likeliest(numeric, None) or numeric
        self.readings = [x.name for x in telling if not x.says(words.NOT_A_READING)]

    def clash(self, one: _File, other: _File) -> bool:
        if not (pair := self._shared(one, other)):
            return False
        ours, theirs = (each[each["lit"]] for each in pair)
        own = min((~x["row"].isin(y["row"])).sum() for x, y in ((ours, theirs), (theirs, ours)))
        alike = ours.loc[ours["row"].isin(theirs["row"]), "values"].nunique()
        # One row may differ, as the last of a download is unfinished.
        return own > max(1, alike / 2)

    def drop_repeats(self, earlier: _File, later: _File) -> None:
        """Of two downloads, the fuller counts; or else the one that ends later."""
        if pair := self._shared(earlier, later):
            merits = [(x["lit"].sum(), y.last) for x, y in zip(pair, (earlier, later), strict=True)]
            file, own, other = (earlier, *pair) if merits[0] <= merits[1] else (later, *pair[::-1])
            file.rows = np.setdiff1d(file.rows, own.index[own["when"].isin(other["when"])])

    def _shared(self, one: _File, other: _File) -> tuple[pd.DataFrame, pd.DataFrame] | None:
        """Each file's rows in the time that both cover, for the devices that both name."""
        start, end = max(one.first, other.first), min(one.last, other.last)
        if start > end:
            return None
        ours, theirs = (self._hashed(each.rows, start, end) for each in (one, other))
        return ours[ours["key"].isin(theirs["key"])], theirs[theirs["key"].isin(ours["key"])]

    def _hashed(self, rows: np.ndarray, start: int, end: int) -> pd.DataFrame:
        rows = rows[(self.times[rows] >= start) & (self.times[rows] <= end)]
        cells = {name: self.table.cells(name).take(rows) for name in self.keys + self.readings}
        texts = pd.DataFrame({x: y.to_numpy(zero_copy_only=False) for x, y in cells.items()}, rows)
        texts[""] = self.times[rows]
        parts = {"key": self.keys, "when": [*self.keys, ""], "values": self.readings}
        found = pd.DataFrame(index=rows)
        for part, names in (parts | {"row": list(texts)}).items():
            found[part] = pd.util.hash_pandas_object(texts[names], index=False) if names else 0
        lit = [pc.match_substring_regex(cells[name], "[1-9]") for name in self.readings]
        return found.assign(lit=np.any([np.zeros(len(rows), bool), *map(np.asarray, lit)], axis=0))


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one, other).ratio()


def _taken(whole: DatedTable, files: list[_File]) -> DatedTable:
    rows = np.concatenate([file.rows for file in files])
    source = files[0].source + (f" and {len(files) - 1} more" if files[1:] else "")
    repeats = sum(file.size - len(file.rows) for file in files)
    notes = [f"{counted(repeats, 'row')} that another file has too left out"] * bool(repeats)
    table = whole.table.take(rows)
    return whole.take(rows, replace(table, source=source, notes=(*table.notes, *notes)))


def _source(content: Content) -> str:
    return content.rows.table.source


def _name(content: Content) -> str:
    """That of its sheet, or of its file."""
    file, _, sheet = _source(content).partition(", sheet ")
    return sheet.split("'")[1] if "'" in sheet else PurePath(file.split(" and ")[0]).stem


def _overlap(one: Content, other: Content, name: str) -> bool:
    """Whether both cover the same times, other than as the same data in two formats."""
    old, new = (each.frame[name].dropna() for each in (one, other))
    if not len(old) or not len(new):
        return False
    start, end = max(old.index[0], new.index[0]), min(old.index[-1], new.index[-1])
    old, new = old[start:end], new[start:end]
    is_copy = old.index.equals(new.index) and np.allclose(old, new, 1e-6)
    return start < end and not (is_copy and (name != "power" or one.outputs == other.outputs))


def _by_name(outputs: list[Content]) -> dict[str, pd.DataFrame]:
    frames = {_name(each): each.frame for each in outputs}
    return frames if len(frames) == len(outputs) else {_source(x): x.frame for x in outputs}


def _to_add(outputs: list[Content], options: ReadOptions) -> dict[str, pd.DataFrame]:
    """Only the caller, or names such as "Inverter 2", can say that files are parts of one plant."""
    frames = _by_name(outputs)
    columns = [name for each in outputs for name in each.outputs]
    asked = options.add_files or (options.columns and len(set(columns)) == len(columns))
    same_step = len(set(map(sums.step_of, frames.values()))) == 1
    if asked or (same_step and all(map(_names_inverter, frames))):
        return frames
    raise ValueError(
        f"{listed(map(_source, outputs))} give production for the same days. If they are of "
        "different inverters, add them with --add-files (add_files=True in Python); if not, "
        "read one at a time (--sheet picks one of a workbook)"
    )


def _names_inverter(name: str) -> bool:
    return Heading.of(name).says(words.DEVICE) and not Heading.of(name).says(words.NOT_AN_INVERTER)


def _devices(outputs: list[Content], overlap: bool, zone: object) -> pd.DataFrame:
    if "power" not in outputs[0].frame:
        raise ValueError(
            f"{_source(outputs[0])} has no column that is plainly production; name the devices' "
            "columns with --column (column= in Python), and give --unit if they state none"
        )
    frames: dict[str, pd.DataFrame] = {}
    for name, content in zip(_by_name(outputs), outputs, strict=True):
        alone = {name if overlap else content.outputs[0]: content.frame}
        for own, frame in (content.devices or alone).items():
            key = f"{name} {own}" if own in frames and overlap else own
            frame = frame.tz_convert(zone)
            frames[key] = frames[key].combine_first(frame) if key in frames else frame
    if overlap:
        frames.pop(sums.total_among(frames) or "", None)
    powers = sums.side_by_side(frames)
    bare = [split_unit(name)[0] or name for name in powers]
    return powers.set_axis(bare, axis=1) if len(set(bare)) == len(bare) else powers
