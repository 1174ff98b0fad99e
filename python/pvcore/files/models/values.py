"""A model as plain JSON and a list of arrays, and back.

None, booleans, numbers, text and lists stand for themselves. Anything else is a JSON object whose
"type" says what it is.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from pvcore.files.models.fields import Node
from pvcore.files.models.migration import node_of_state
from pvcore.files.models.objects import node_of, record_of


class Describer:
    """Describes a value, and gathers its arrays by name."""

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}

    def describe(self, value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return self._describe_array(value, path)
        if isinstance(value, float) and not math.isfinite(value):
            return {"type": "float", "text": str(value)}
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) in (list, tuple):
            items = [self.describe(item, f"{path}[{i}]") for i, item in enumerate(value)]
            return items if type(value) is list else {"type": "tuple", "items": items}
        if type(value) is dict and all(isinstance(key, str) for key in value):
            return self._node("dict", path, items=value)
        if record := record_of(value):
            node = node_of(value, record)
            return self._node(node.name, path, fields=node.fields, fitted=node.fitted)
        if type(value) is range:
            return self.describe(list(value), path)
        if type(value) is np.random.RandomState:
            return self._node("RandomState", path, state=value.get_state(legacy=False))
        return self._describe_pandas(value, path)

    def _node(self, kind: str, path: str, **groups: dict[str, Any]) -> dict[str, Any]:
        return {"type": kind} | {
            group: {key: self.describe(item, f"{path}.{key}") for key, item in members.items()}
            for group, members in groups.items()
        }

    def _describe_array(self, value: np.ndarray | np.generic, path: str) -> Any:
        if isinstance(value, np.str_):
            return str(value)
        array = np.asarray(value)
        if array.dtype.kind in "OU" and array.ndim == 1:
            return {"type": "objects", "items": self.describe(array.tolist(), path)}
        if array.dtype.kind not in "biuf" or array.itemsize > 8:
            raise _foreign(f"an array of {array.dtype}", path)
        if isinstance(value, np.generic):
            return {
                "type": "scalar",
                "dtype": array.dtype.name,
                "value": self.describe(value.item(), path),
            }
        # The order in memory is kept, because it decides the order of a BLAS sum.
        transposed = array.flags.f_contiguous and not array.flags.c_contiguous
        name = path if path not in self.arrays else f"{path}#{len(self.arrays)}"
        self.arrays[name] = np.asarray(array.T if transposed else array, order="C")
        return {"type": "array", "name": name, "transposed": transposed}

    def _describe_pandas(self, value: Any, path: str) -> Any:
        cls = type(value)
        if cls.__module__.partition(".")[0] != "pandas":
            raise _foreign(f"a {cls.__name__} from {cls.__module__.partition('.')[0]}", path)
        if isinstance(value, pd.Timestamp):
            zone = value.tz and str(value.tz)
            return {
                "type": "Timestamp",
                "text": value.isoformat(),
                "zone": zone,
                "unit": value.unit,
            }
        if isinstance(value, pd.Timedelta):
            return {"type": "Timedelta", "nanoseconds": value.value, "unit": value.unit}
        if isinstance(value, pd.DatetimeIndex):
            zone = value.tz and str(value.tz)
            parts = {"unit": value.unit, "zone": zone, "name": value.name} | _packed(value.asi8)
            return self._node("DatetimeIndex", path, parts=parts)
        if isinstance(value, pd.Index):
            return self._node(
                "Index", path, parts={"items": value.tolist(), "names": list(value.names)}
            )
        if isinstance(value, pd.Series):
            parts = {"data": value.to_numpy(), "index": value.index, "name": value.name}
            return self._node("Series", path, parts=parts)
        if isinstance(value, pd.DataFrame):
            parts = {"data": value.to_numpy(), "index": value.index, "columns": value.columns}
            return self._node("DataFrame", path, parts=parts)
        raise _foreign(f"a {cls.__name__} from pandas", path)


def _packed(ticks: np.ndarray) -> dict[str, Any]:
    """Rising times take a byte or two each as gaps, in the largest step that divides them all."""
    gaps = np.diff(ticks)
    if not len(gaps) or gaps.min() <= 0:
        return {"ticks": ticks}
    step = int(np.gcd.reduce(gaps))
    gaps //= step
    return {
        "first": int(ticks[0]),
        "step": step,
        "gaps": gaps.astype(np.min_scalar_type(gaps.max())),
    }


def _unpacked(parts: dict[str, Any]) -> np.ndarray:
    if "ticks" in parts:
        return parts["ticks"]
    return parts["first"] + parts["step"] * np.append(0, parts["gaps"].cumsum(dtype=np.int64))


def _foreign(what: str, path: str) -> ValueError:
    return ValueError(
        f"{path} is {what}, and a pvcore file holds only pvcore's own models; "
        "use pickle for this one, and load it only where you trust the file"
    )


class Builder:
    """Builds the value that a description stands for, with a `Node` for each record."""

    def __init__(self, arrays: dict[str, np.ndarray], version: int) -> None:
        self.arrays = arrays
        self.version = version

    def build(self, node: Any) -> Any:
        match node:
            case list():
                return [self.build(item) for item in node]
            case {"type": "tuple", "items": list(items)}:
                return tuple(self.build(items))
            case {"type": "dict", "items": dict(items)}:
                return self._members(items)
            case {"type": "float", "text": text}:
                return float(text)
            case {"type": "array" | "objects" | "scalar" | "RandomState"}:
                return self._build_numpy(node)
            case {"type": str(name), "fields": dict(fields), "fitted": dict(fitted)}:
                return Node(name, self._members(fields), self._members(fitted))
            case {"type": str(name), "state": dict(state)} if self.version < 3:
                return node_of_state(name, self._members(state))
            case dict():
                return self._build_pandas(node)
        return node

    def _members(self, nodes: dict[str, Any]) -> dict[str, Any]:
        return {key: self.build(node) for key, node in nodes.items()}

    def _build_numpy(self, node: dict[str, Any]) -> Any:
        match node:
            case {"type": "array", "name": name, "transposed": transposed}:
                array = self.arrays.pop(name)  # once only, so that work stays in step with size
                return array.T if transposed else array
            case {"type": "objects", "items": list(items)}:
                return np.fromiter(self.build(items), object, len(items))
            case {"type": "scalar", "dtype": dtype, "value": value} if dtype in _SCALARS:
                return np.dtype(dtype).type(self.build(value))
        stream = np.random.RandomState()
        state = self._members(node["state"])
        if not 0 <= state["state"]["pos"] <= len(state["state"]["key"]):
            raise ValueError("its random state is impossible")
        stream.set_state(state)
        return stream

    def _build_pandas(self, node: dict[str, Any]) -> Any:
        match node:
            case {"type": "Timestamp", "text": str(text), "zone": zone, "unit": unit}:
                stamp = pd.Timestamp(text).as_unit(unit)
                return stamp if zone is None else stamp.tz_convert(zone)
            case {"type": "Timedelta", "nanoseconds": int(size), "unit": unit}:
                return pd.Timedelta(size).as_unit(unit)
            case {"type": "Index", "parts": {"items": items, "names": list(names)}}:
                index = pd.Index(self.build(items), tupleize_cols=len(names) > 1)
                return index.set_names(self.build(names))
            case {"type": "DatetimeIndex", "parts": dict(nodes)}:
                parts = self._members(nodes)
                ticks = _unpacked(parts).view(f"M8[{parts['unit']}]")
                times = pd.DatetimeIndex(ticks, name=parts["name"])
                return times.tz_localize("UTC").tz_convert(parts["zone"])
            case {"type": "Series", "parts": dict(parts)}:
                return pd.Series(**self._members(parts))
            case {"type": "DataFrame", "parts": dict(parts)}:
                return pd.DataFrame(**self._members(parts))
        raise ValueError(f"it holds a {node.get('type')!r}, which pvcore does not know")


_SCALARS = {np.dtype(code).name for code in "?bBhHiIqQefd"}
