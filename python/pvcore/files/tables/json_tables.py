"""The tables in a JSON document, wherever they lie in it."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pvcore.files.tables.cells import Kind, kind, text_of
from pvcore.files.tables.sources import check_size
from pvcore.files.tables.table import Table

MAX_NESTING = 32

_LABEL = re.compile(r"(?i)(.*[_ ])?(name|id|type|serial|serial_?number|sn|label|title|target)")
_UNITS = re.compile(r"(?i)(.*_)?units?(_of_measurement)?")
_VALUE = {"value", "val", "v", "y"}
_WRAPPERS = _VALUE | {"values", "data", "result", "results", "records", "items", "series", "body"}
_MOST_DETAILS = 300


@dataclass(frozen=True)
class _Found:
    columns: dict[str, list[Any]]
    path: tuple[str, ...]  # the keys that lead to it
    parents: tuple[dict[str, Any], ...]  # the objects round it, from the outermost

    @property
    def label(self) -> str:
        """What the document calls it: a field such as "type" beside it, or else its key."""
        for parent, key in zip(self.parents[::-1], self.path[::-1], strict=True):
            if key.lower() not in _WRAPPERS and not isinstance(parent[key], list):
                return key
            for name, value in parent.items():
                if _LABEL.fullmatch(name) and isinstance(value, str | int):
                    return str(value)
            if key.lower() not in _WRAPPERS:
                return key
        return "value"

    def unit(self, column: str) -> str:
        """From the nearest "unit", or "units" by column."""
        for parent in reversed(self.parents):
            for given in (value for key, value in parent.items() if _UNITS.fullmatch(key)):
                if isinstance(given, dict) and isinstance(given.get(column), str):
                    return given[column]
                if isinstance(given, str) and column in self.values:
                    return given
        return ""

    @property
    def values(self) -> list[str]:
        """The column that holds the one series, if that is what this is."""
        return [name for name in self.columns if name.lower() in _VALUE][:1]


def parse_json(name: str, data: bytes) -> Any:
    """A document, or a list of those that stand one on each line."""
    try:
        try:
            return json.loads(data)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
        return [json.loads(line) for line in data.splitlines() if line.strip()]
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError as damage:
        raise ValueError(f"{name} is cut short, or is not valid JSON: {damage}") from None


def json_tables(name: str, document: Any) -> list[Table]:
    """Lists of records or of rows, objects of equal lists, and objects keyed by time."""
    alike: dict[tuple[str, ...], list[_Found]] = {}
    details: list[list[str]] = []
    for found in _Walk(name, details).tables(document, (), (), 0):
        alike.setdefault(tuple(found.columns), []).append(found)
    tables = []
    for group in alike.values():
        columns, units = _joined(group)
        source = f"{name}, {group[0].label!r}" if len(alike) > 1 else name
        arrays = {key: _array(cells) for key, cells in columns.items()}
        lines = np.arange(len(next(iter(columns.values())))) + 1
        tables.append(Table(source, arrays, lines, units, details, row_name="record"))
    return tables


@dataclass(frozen=True)
class _Walk:
    name: str
    details: list[list[str]]  # the single values outside all tables, each after its keys

    def tables(
        self, node: Any, path: tuple[str, ...], parents: tuple[dict[str, Any], ...], depth: int
    ) -> Iterator[_Found]:
        if depth >= MAX_NESTING:
            raise _too_deep(self.name)
        if isinstance(node, list):
            if columns := self._of_list(node, parents[-1] if parents else {}, depth):
                yield _Found(columns, path, parents)
                return
            for item in filter(_is_nested, node):
                yield from self.tables(item, path, parents, depth + 1)
        elif isinstance(node, dict):
            yield from self._of_object(node, path, parents, depth)
        elif len(self.details) < _MOST_DETAILS:
            self.details.append([" ".join(path), str(node)])

    def _of_object(
        self, node: dict, path: tuple[str, ...], parents: tuple[dict[str, Any], ...], depth: int
    ) -> Iterator[_Found]:
        if columns := self._keyed_by_time(node, depth):
            yield _Found(columns, path, parents)
            return
        node = _with_series_beside_axis(node)
        if columns := _parallel_lists(node):
            yield _Found(columns, (*path, next(iter(columns))), (*parents, node))
        for key, value in node.items():
            if key not in columns:
                yield from self.tables(value, (*path, key), (*parents, node), depth + 1)

    def _of_list(self, items: list[Any], parent: dict[str, Any], depth: int) -> dict[str, list]:
        types = set(map(type, items))
        if types == {dict} and not any(map(_holds_table, items[:50])):
            return self._of_records(items, depth)
        if types != {list} or len(set(map(len, items))) > 1 or any(map(_is_nested, items[0])):
            return {}
        width, names = len(items[0]), parent.get("columns")
        if not (isinstance(names, list) and len(names) == width):
            names = ["time", "value"] if width == 2 else [f"column {i + 1}" for i in range(width)]
        columns = dict(zip(map(str, names), map(list, zip(*items, strict=True)), strict=True))
        index: Any = parent.get("index")
        is_telling = _is_column(index, len(items)) and index != list(range(len(items)))
        return {"index": index} | columns if is_telling else columns

    def _of_records(self, records: list[dict[str, Any]], depth: int) -> dict[str, list[Any]]:
        if depth >= MAX_NESTING:
            raise _too_deep(self.name)
        keys = dict.fromkeys(itertools.chain.from_iterable(records))
        check_size(self.name, rows=len(keys) * len(records))
        columns: dict[str, list[Any]] = {}
        for key in keys:
            cells = [record.get(key) for record in records]
            types = set(map(type, cells))
            if dict in types:
                inner = self._of_records(
                    [x if isinstance(x, dict) else {} for x in cells], depth + 1
                )
                columns |= {f"{key} {name}": column for name, column in inner.items()}
            elif list not in types:
                columns[key] = cells
        return columns

    def _keyed_by_time(self, node: dict[str, Any], depth: int) -> dict[str, list[Any]]:
        keys, values = list(node), list(node.values())
        is_time = (kind(x) is Kind.DATE or re.fullmatch(r"[12]\d{7,12}", x) for x in keys[:50])
        if len(keys) < 2 or not all(is_time):
            return {}
        if not any(map(_is_nested, values)):
            return {"time": keys, "value": values}
        columns = self._of_list(values, {}, depth)
        return columns | {"time": keys} if columns else {}


def _joined(group: list[_Found]) -> tuple[dict[str, list[Any]], dict[str, str]]:
    """One table from those with the same columns: side by side if they share their times."""
    first, labels = group[0], [found.label for found in group]
    units = {name: unit for name in first.columns if (unit := first.unit(name))}
    if first.values and len(set(labels)) == len(labels):
        (value,) = first.values
        rest = [{x: cells for x, cells in each.columns.items() if x != value} for each in group]
        if all(each == rest[0] for each in rest) and (len(group) > 1 or len(rest[0]) == 1):
            series = {each.label: each.columns[value] for each in group}
            return rest[0] | series, {x.label: unit for x in group if (unit := x.unit(value))}
    columns = {x: [cell for each in group for cell in each.columns[x]] for x in first.columns}
    lengths = [len(next(iter(each.columns.values()))) for each in group]
    if len(set(labels)) > 1 or (first.values and labels[0] != "value"):
        columns.setdefault("series", np.repeat(labels, lengths).tolist())
    if first.values and any(symbols := [each.unit(first.values[0]) for each in group]):
        columns.setdefault("unit", np.repeat(symbols, lengths).tolist())
        units = {}
    return columns, units


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | dict)


def _is_column(value: Any, length: int) -> bool:
    return isinstance(value, list) and len(value) == length and not any(map(_is_nested, value[:9]))


def _parallel_lists(node: dict[str, Any]) -> dict[str, list[Any]]:
    longest = max((len(x) for x in node.values() if isinstance(x, list)), default=0)
    columns = {key: value for key, value in node.items() if _is_column(value, longest)}
    return columns if len(columns) > 1 and longest else {}


def _with_series_beside_axis(node: dict[str, Any]) -> dict[str, Any]:
    """A chart has one list of times, and a list of series that each have a name and values."""
    lengths = [len(x) for x in node.values() if isinstance(x, list) and _is_column(x, len(x))]
    for key, items in node.items() if lengths else []:
        if isinstance(items, list) and items and isinstance(items[0], dict):
            series = dict(filter(None, (_named_series(item, max(lengths)) for item in items)))
            if len(series) == len(items) and not series.keys() & node.keys():
                return {name: value for name, value in node.items() if name != key} | series
    return node


def _named_series(item: Any, length: int) -> tuple[str, list[Any]] | None:
    fields = item.items() if isinstance(item, dict) else ()
    lists = [value for _, value in fields if isinstance(value, list)]
    names = [value for key, value in fields if _LABEL.fullmatch(key) and isinstance(value, str)]
    if len(lists) != 1 or not names or not _is_column(lists[0], length):
        return None
    units = [f" ({x})" for key, x in fields if _UNITS.fullmatch(key) and isinstance(x, str)]
    return str(item.get("name", names[0])) + "".join(units[:1]), lists[0]


def _holds_table(record: dict[str, Any]) -> bool:
    """As opposed to a few remarks, such as the names of an hour's weather."""
    for value in record.values():
        if isinstance(value, list) and value and _is_nested(value[0]):
            cells = value[0].values() if isinstance(value[0], dict) else value[0]
            texts = [str(cell) for cell in cells if not _is_nested(cell)]
            if any(kind(x) is Kind.DATE or re.fullmatch(r"1\d{9}(\d{3})?", x) for x in texts):
                return True
    return bool(_parallel_lists(record)) and len(next(iter(_parallel_lists(record).values()))) > 9


def _array(cells: list[Any]) -> pa.Array:
    types = set(map(type, cells)) - {type(None)}
    with contextlib.suppress(pa.ArrowException, OverflowError, UnicodeError):
        if types == {str}:
            return pc.utf8_trim_whitespace(pa.array(cells, pa.string())).fill_null("")
        if types and types <= {int, float}:
            return pa.array(cells, pa.float64() if float in types else pa.int64())
    texts = ("" if cell is None else text_of(cell) for cell in cells)
    return pa.array([text.encode(errors="replace").decode() for text in texts], pa.string())


def _too_deep(name: str) -> ValueError:
    return ValueError(f"{name} is nested more than the limit of {MAX_NESTING} levels deep")
