"""What a column's heading says: its words and its unit."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pvcore.files import Table, plain

_PREFIXES = {"": 1.0, "k": 1e3, "kilo": 1e3, "m": 1e6, "mega": 1e6, "g": 1e9}
_ELECTRIC = re.compile(
    r"(?<![a-z])(?!w[^a-z]+[a-z]{4})"  # in Polish, "w" is a word
    r"(?:(k|kilo|mega)[ _-]?|([mg]))?(?:watts?|w)([-·*_ ]?h(?:ours?|r)?)?"
    r"(?:ac|dc)?(?![a-z]| ?/ ?(?!day|d\b|interval))"
)
# A factor before the unit, as in "(0.1 kWh)". Chinese portals count in ten thousands.
_FACTOR = re.compile(r"([(\[][x×*]? ?(?P<share>0[.,]0*1)|万) ?[kmg]?wh?[)\]]?$")
# Milli or mega? Ten times the value, or a tenth of it?
_UNSURE = re.compile(r"(?<![A-Za-z])mWh?\b|[x×*] ?10+ ?[kMG]?W|(?i:watt.?(min|sec))")
_PER_AREA = re.compile(
    r"(?<![a-z])(k[ _]?|m|)(wh|w-hr|w|j)[ _/*.·]*(?:per[ _])?(c?)m"
    r"(?:[ ^*-]*2|[^a-z0-9]|.?[)\]]|$)"
)
# Each is a pattern, and the factor and the offset that give pvlib's unit.
_OTHER_UNITS = {
    "°F": (r"°.?f\b|deg[a-z]*[ _]?f\b|fahrenheit|[(\[_]f[)\]]?$", 5 / 9, -160 / 9),
    "K": (r"kelvin|[(\[_]°?k[)\]]?$", 1, -273.15),
    "0.1": (r"[(\[]0\.1[ )\]]", 0.1, 0),
    "km/h": (r"km[ _/]?h|kph", 1 / 3.6, 0),
    "mph": (r"mp/?h", 0.44704, 0),
    "knots": (r"(?<![a-z])(kn|kts?|knots?)(?![a-z])", 1852 / 3600, 0),
}
_FOREIGN = re.compile(r"[(\[_ ](%|m?[av]|hz|k?var?h?|.*wp|°.|h|kg|t|eur|usd|[€$£]|.*/.*)[)\]]?$")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])(?!(?<=k)W)|(?<=[a-z])(?=kW)")


@dataclass(frozen=True)
class Unit:
    """A unit of power or energy, or of either per square metre."""

    symbol: str
    size: float  # in W or Wh
    is_energy: bool


@dataclass(frozen=True)
class Heading:
    name: str  # in the table
    words: str
    text: str  # the name and any unit below it, in lower case

    @classmethod
    @lru_cache(maxsize=1024)
    def of(cls, name: str, unit: str = "") -> "Heading":
        spaced = plain(_CAMEL.sub(" ", name))
        bare = _PER_AREA.sub(" ", re.sub(r"[(\[][^a-z]*([a-z]{1,3}[^a-z]*){0,2}[)\]]$", "", spaced))
        words = " ".join(re.findall(r"[^\W\d_]+|\d+", bare.replace("ł", "l")))
        return cls(name, words, f"{spaced} ({plain(unit).strip('[]()')})" if unit else spaced)

    @property
    def slug(self) -> str:
        """Such as "dew_point_2m" for "Dew point 2m (°C)"."""
        return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=\S) ?[(\[].*", "", plain(self.name))))

    def says(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(self.words) is not None

    @cached_property
    def electric(self) -> Unit | None:
        unit = None if self.per_area else electric_unit(self.text)
        if unit and (factor := _FACTOR.search(self.text)):
            size = float((factor["share"] or "1e4").replace(",", "."))
            return Unit(f"units of {size:g} {unit.symbol}", size * unit.size, unit.is_energy)
        return unit

    @cached_property
    def per_area(self) -> Unit | None:
        found = _PER_AREA.search(self.text)
        if not found:
            return None
        prefix, base, centi = found.groups()
        prefix = prefix[:1]
        size = _PREFIXES[prefix] * (1e4 if centi else 1) / (3600 if base == "j" else 1)
        symbol = f"{prefix.replace('m', 'M')}{base.replace('-hr', 'h').capitalize()}/{centi}m²"
        return Unit(symbol, size, base != "w")

    @property
    def has_unsure_unit(self) -> bool:
        return _UNSURE.search(self.name) is not None

    @property
    def has_other_unit(self) -> bool:
        return not self.electric and bool(self.per_area or _FOREIGN.search(self.text))

    def conversion(self, *symbols: str) -> tuple[str, float, float]:
        """Which of these units the heading gives, with its factor and offset."""
        for symbol in symbols:
            pattern, factor, offset = _OTHER_UNITS[symbol]
            if re.search(pattern, self.text):
                return symbol, factor, offset
        return "", 1, 0


def headings_of(table: Table) -> list[Heading]:
    return [Heading.of(name, table.units.get(name, "")) for name in table.names]


def electric_unit(text: str) -> Unit | None:
    """The last of W, kW, MW, Wh, kWh and so on in `text`."""
    found = _ELECTRIC.findall(plain(text))
    if not found:
        return None
    word, initial, hours = found[-1]
    prefix = word or initial
    letter = prefix[:1] if prefix[:1] == "k" else prefix[:1].upper()
    return Unit(f"{letter}W{'h' if hours else ''}", _PREFIXES[prefix], bool(hours))
