"""What a column's heading says: its words and its unit."""

import fnmatch
import re
from dataclasses import dataclass
from functools import lru_cache

from pvcore._units import ELECTRIC, PER_AREA, Unit, parse_unit, split_unit
from pvcore.files import Table, plain

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")


@dataclass(frozen=True)
class Heading:
    name: str  # in the table
    words: str  # in lower case, without accents, punctuation and the unit
    unit: Unit | None
    below: str  # its cell in a row of units

    @classmethod
    @lru_cache(maxsize=4096)
    def of(cls, name: str, below: str = "") -> "Heading":
        bare, unit = split_unit(name)
        if below:
            unit = parse_unit(below) or split_unit(below)[1] or unit
        spaced = plain(_CAMEL.sub(" ", bare)).replace("ł", "l").replace("ı", "i")
        return cls(name, " ".join(re.findall(r"[^\W\d_]+|\d+", spaced)), unit, below)

    @property
    def slug(self) -> str:
        """Such as "dew_point_2m" for "Dew point 2m (°C)"."""
        return "_".join(re.findall(r"[^\W_]+", _unbracketed(self.name)))

    @property
    def electric(self) -> Unit | None:
        """Its unit, if that is one of power or energy."""
        return self.unit if self.unit and self.unit.quantity in ELECTRIC else None

    @property
    def per_area(self) -> Unit | None:
        return self.unit if self.unit and self.unit.quantity in PER_AREA else None

    @property
    def is_garbled(self) -> bool:
        """Whether it looks like text in one code page that was read in another."""
        bare = split_unit(self.name)[0]
        odd = list(map(len, re.findall(r"[?\x80-\xffŒœŠšŸŽžƒˆ˜‘-›€™\ufffd]+", bare)))
        return max(odd, default=0) >= 4 or sum(odd) > max(len(re.findall(r"[A-Za-z]", bare)), 1)

    @property
    def is_latin(self) -> bool:
        return not self.is_garbled and not re.search(r"[^\0-\u024f]", self.words)

    def says(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(self.words) is not None


def headings_of(table: Table) -> list[Heading]:
    return [Heading.of(name, table.units.get(name, "")) for name in table.names]


def heading_of(table: Table, name: str) -> Heading:
    own = table.require(next(iter(matching(name, table.names)), name))
    return Heading.of(own, table.units.get(own, ""))


def matching(wanted: str, names: list[str]) -> list[str]:
    """The name that is meant, whose brackets may be left off; or all that a pattern fits."""
    for key in (str, plain, _unbracketed):
        found = [name for name in names if key(name) == (wanted if key is str else plain(wanted))]
        if len(found) == 1:
            return found
    pattern = plain(wanted).replace("[", "[[]")
    return [name for name in names if "*" in wanted and fnmatch.fnmatchcase(plain(name), pattern)]


def _unbracketed(name: str) -> str:
    return re.sub(r"(?<=\S) ?[(\[].*", "", plain(name))
