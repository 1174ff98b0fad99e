"""What the caller of `pv.read` has settled, and the refusal that lets other tables be read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pvcore._units import Unit


@dataclass(frozen=True)
class ReadOptions:
    """As for `pv.read`. None leaves a question to the file."""

    columns: Sequence[str] | None = None
    unit: Unit | None = None
    counter: bool | None = None
    label: str | None = None
    inputs: Mapping[str, str] | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    location: str | None = None
    devices: bool = False
    add_files: bool = False

    @property
    def weather_only(self) -> bool:
        return self.columns is not None and not self.columns


class NothingToReadError(ValueError):
    """A table without times or readings, such as a workbook's cover sheet."""


class TooFewRowsError(NothingToReadError):
    """A table with no rows, or too few to show a step, such as a log that has just begun."""


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


def several_locations(source: str, names: Iterable[str]) -> ValueError:
    return ValueError(
        f"{source} has the weather of several places ({', '.join(names)}); "
        "choose one with --location (location= in Python)"
    )
