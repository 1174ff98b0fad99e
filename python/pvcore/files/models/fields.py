"""The terms in which the schema is written: records, their fields, and a record as it is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

REQUIRED: Any = object()  # as a default: a file without the field is not valid
ABSENT: Any = object()  # as a default: a model may lack the attribute, and then its file does


@dataclass(frozen=True)
class Field:
    """One stored value.

    `kind` is a name in `objects.KINDS`, that of a record, or "list of" either; " | " joins
    alternatives. `default` is for files written before the field was. `attribute` is where the
    value lives in memory, if that is not its key (with a final "_" if it is fitted).
    """

    key: str
    kind: str
    meaning: str
    default: Any = REQUIRED
    attribute: str | None = None


def parameters(*keys: str, default: Any = REQUIRED) -> list[Field]:
    """Fields for arguments of a constructor, which the class documents and checks itself."""
    return [Field(key, "any", "The parameter of this name", default) for key in keys]


@dataclass(frozen=True)
class Record:
    """A class that a file may hold: `name` in the file, and `pvcore.{location}` in memory.

    Only a model that has been fitted has the `fitted` fields.
    """

    name: str
    location: str
    fields: Sequence[Field] = ()
    fitted: Sequence[Field] = ()


@dataclass
class Node:
    """A record's values by key, before they become an object. Migrations work on these."""

    name: str
    fields: dict[str, Any]
    fitted: dict[str, Any] = field(default_factory=dict)
