"""The options that a model remembers from the command that fitted it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ReadingOptions:
    """How the training files were read, so that later ones are read in the same way."""

    inputs: dict[str, str]  # the heading of each weather input's column
    zone: str | None  # of weather that names none
    label: str | None  # likewise
    production: dict[str, Any] | None = None  # the options that were given for its files
    units: str | None = None  # of the weather, as in "ghi=kW/m2,temp_air=F"
    location: str | None = None  # in a weather file with several
