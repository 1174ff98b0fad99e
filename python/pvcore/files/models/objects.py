"""From an object to its record's values and back, as the schema says."""

import copy
import importlib
from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from pvcore.files.models.fields import ABSENT, REQUIRED, Field, Node, Record
from pvcore.files.models.schema import RECORDS

KINDS: dict[str, Any] = {
    "any": object,
    "none": type(None),
    "flag": bool | np.bool_,
    "integer": Integral,
    "number": Real,
    "text": str,
    "array": np.ndarray,
    "tuple": tuple,
    "dict": dict,
    "Timestamp": pd.Timestamp,
    "Timedelta": pd.Timedelta,
    "Index": pd.Index,
    "Series": pd.Series,
    "DataFrame": pd.DataFrame,
}
_RECORD_AT = {f"pvcore.{record.location}": record for record in RECORDS.values()}


def record_of(value: object) -> Record | None:
    return _RECORD_AT.get(f"{type(value).__module__}.{type(value).__qualname__}")


def node_of(value: object, record: Record) -> Node:
    """The declared attributes. A private one is a cache; any other would be lost, so is refused."""
    held, groups = dict(vars(value)), []
    for fields, suffix in (record.fields, ""), (record.fitted, "_"):
        keys = {_attribute(field, suffix): field.key for field in fields}
        groups.append({key: held.pop(name) for name, key in keys.items() if name in held})
    for name in held:
        if name[0] != "_" and not isinstance(getattr(type(value), name, None), cached_property):
            raise ValueError(f"a model file has no place for {name!r} of a {record.name}")
    node = Node(record.name, *groups)
    _attributes(node, record)
    return node


def object_of(node: Node, any_attribute: bool = False) -> Any:
    """The object, checked by its own class. The node's values are objects already.

    With `any_attribute`, it also gets those that its user had set, which formats 1 and 2 stored.
    """
    if node.name not in RECORDS:
        raise ValueError(f"it holds a {node.name!r}, which this version of pvcore does not know")
    record = RECORDS[node.name]
    module, _, name = f"pvcore.{record.location}".rpartition(".")
    restored = object.__new__(getattr(importlib.import_module(module), name))
    groups = (node.fields, record.fields, ""), (node.fitted, record.fitted, "_")
    for values, fields, suffix in groups if any_attribute else ():
        for key in values.keys() - {field.key for field in fields}:
            if not hasattr(type(restored), key + suffix):  # it must not hide a method
                vars(restored)[key + suffix] = values.pop(key)
    vars(restored).update(_attributes(node, record))
    if hasattr(restored, "_check_state"):
        restored._check_state()
    return restored


def with_nodes_replaced(value: Any, change: Callable[[Node], Any]) -> Any:
    """`value` with `change(node)` in the place of each node, the innermost first."""

    def visit(item: Any) -> Any:
        if isinstance(item, Node):
            return change(Node(item.name, visit(item.fields), visit(item.fitted)))
        if type(item) in (list, tuple):
            return type(item)(map(visit, item))
        if type(item) is dict:
            return {key: visit(member) for key, member in item.items()}
        if isinstance(item, np.ndarray) and item.dtype == object:
            return np.fromiter(map(visit, item), object, len(item))
        if isinstance(item, pd.Series) and item.dtype == object:
            return pd.Series(visit(item.to_numpy()), item.index, object, item.name)
        return item

    return visit(value)


def _attribute(field: Field, suffix: str) -> str:
    return field.attribute or field.key + suffix


def _attributes(node: Node, record: Record) -> dict[str, Any]:
    attributes = _checked(node.fields, record.fields, "", record.name)
    if node.fitted:
        attributes |= _checked(node.fitted, record.fitted, "_", record.name)
    return attributes


def _checked(values: dict[str, Any], fields: Sequence[Field], suffix: str, name: str) -> dict:
    if unknown := values.keys() - {field.key for field in fields}:
        raise ValueError(f"the {name} has a field {min(unknown)!r}, which none can have")
    attributes = {}
    for field in fields:
        if field.key in values:
            if not _is_of(values[field.key], field.kind):
                raise ValueError(f"the {name}'s {field.key} is not of the kind '{field.kind}'")
            attributes[_attribute(field, suffix)] = values[field.key]
        elif field.default is REQUIRED:
            raise ValueError(f"the {name} lacks {field.key}")
        elif field.default is not ABSENT:
            attributes[_attribute(field, suffix)] = copy.deepcopy(field.default)
    return attributes


def _is_of(value: object, kind: str) -> bool:
    if " | " in kind:
        return any(_is_of(value, option) for option in kind.split(" | "))
    if kind.startswith("list of "):
        inner = kind.removeprefix("list of ")
        return isinstance(value, list) and all(_is_of(item, inner) for item in value)
    return isinstance(value, KINDS[kind]) if kind in KINDS else record_of(value) is RECORDS[kind]
