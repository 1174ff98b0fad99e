"""What the writer of a table is known to mean by it."""

import datetime
from dataclasses import dataclass


@dataclass(frozen=True)
class Service:
    """A weather service or a logger. The defaults are those of an unknown one."""

    name: str = ""
    zone: datetime.tzinfo | str | None = None
    label: str | None = None
    shift: float = 0  # hours to add to each stamp
    typical: bool = False  # may string together months of different years
    is_weather: bool = False  # its columns have pvlib's names, and nothing about them is guessed
    location: tuple[float, float] | None = None  # latitude and longitude
    left_out: tuple[str, ...] = ()
