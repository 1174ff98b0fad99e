"""Checks of a single setting. They need no scikit-learn."""

from numbers import Integral
from typing import Any


def check_count(value: Any, name: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or not least <= int(value) < 2**31:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def check_choice(value: Any, name: str, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value
