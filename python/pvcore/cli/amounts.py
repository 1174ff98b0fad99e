"""Amounts as they are typed on the command line."""

import os
from typing import Any


def typed_amounts(given: str | None) -> Any:
    """A dict for "a=3,b=2" and a list for "3,2". Any other text names a file or a column."""
    if given is None or is_file(given):
        return given
    parts = [part.rpartition("=") for part in given.split(",")]
    try:
        values = [float(value) for _, _, value in parts]
    except ValueError:
        return given
    names = [name.strip() for name, _, _ in parts]
    if not any(names):
        return values
    if not all(names) or len(set(names)) < len(names):
        raise ValueError(f"{given!r} must give each amount a name of its own, as in a=3,b=2")
    return dict(zip(names, values, strict=True))


def is_file(given: str) -> bool:
    return os.path.isfile(given)  # noqa: PTH113 (Path.is_file raises on a long list of amounts)
