"""Units as people write them, alone or in a heading."""

import enum
import functools
import math
import re
import unicodedata
from dataclasses import dataclass, replace


class Quantity(enum.StrEnum):
    """What a unit measures. The value is the base unit, in which `Unit.size` is given."""

    POWER = "W"
    ENERGY = "Wh"
    PEAK_POWER = "Wp"
    IRRADIANCE = "W/m²"
    IRRADIATION = "Wh/m²"
    TEMPERATURE = "°C"
    SPEED = "m/s"
    PERCENT = "%"
    DURATION = "s"
    PRICE = "per Wh"  # in whatever currency
    ELECTRICAL = "V, A, Hz or var"
    OTHER = "other"


@dataclass(frozen=True)
class Unit:
    """A value in this unit is `value * size + offset` in its quantity's base unit."""

    symbol: str
    quantity: Quantity
    size: float = 1  # NaN if the spelling can be meant in two ways, as mW and x10 W can
    offset: float = 0

    @property
    def is_energy(self) -> bool:
        """Whether it measures an amount in each interval, as opposed to a rate."""
        return self.quantity in (Quantity.ENERGY, Quantity.IRRADIATION)

    @property
    def is_ambiguous(self) -> bool:
        return math.isnan(self.size)


ELECTRIC = (Quantity.POWER, Quantity.ENERGY)
PER_AREA = (Quantity.IRRADIANCE, Quantity.IRRADIATION)

_EXAMPLES = {
    Quantity.POWER: "W, kW, MW",
    Quantity.ENERGY: "Wh, kWh, MWh",
    Quantity.IRRADIANCE: "W/m2, kW/m2",
    Quantity.IRRADIATION: "Wh/m2, kWh/m2, J/cm2, MJ/m2",
    Quantity.TEMPERATURE: "C, F, K",
    Quantity.SPEED: "m/s, km/h, mph, knots",
}
_PREFIXES = {"": 1.0, "k": 1e3, "M": 1e6, "G": 1e9}
_HOURS = {"h": 1, "min": 1 / 60, "s": 1 / 3600}
_CYRILLIC = {"квт": "kW", "мвт": "MW", "вт": "W", "ч": "h", "/м": "/m"}

_PREFIX = r"(?:(?P<word>k|kilo|mega)[ _-]?|(?P<letter>[mg]))?"
_EACH_ROW = r"(?: ?/ ?(?:day|d|tag|dag|jour|d[ií]a|giorno|interval|15 ?min|hr?|hour))?"
_WATTS = (
    rf"{_PREFIX}(?:watts?|w)(?:[-·⋅*_. ]?(?P<time>h(?:ours?|rs?)?|min(?:utes?)?|sec(?:onds?)?))?"
    r"(?P<peak>[ _-]?peak|p)?(?:ac|dc|el?(?=[)\] ]))?"
)
_LIGHT = (
    rf"{_PREFIX}(?P<base>(?:watts?|w)(?P<time>[-· ]?hr?)?|j(?:oules?)?)[ _/*.·]*(?:per[ _])?"
    r"(?:(?P<centi>c)?m(?:[ ^*−-]*2|q|[^\w\s)\]/]+|â2|(?=[)\]]|$))|sq\.? ?m|qm|square[ _]met\w+)"
)
_LIGHT_IN_TEXT = re.compile(rf"(?<![a-z]){_LIGHT}{_EACH_ROW}", re.I)
# In Polish, "w" is a word.
_WATTS_IN_TEXT = re.compile(
    rf"(?<![^\W\d_])(?!w [^a-z]*[a-z]{{4}}){_WATTS}(?:{_EACH_ROW})(?![^\W\d_]| ?/ ?[^\W\d_])", re.I
)
_FACTOR = re.compile(r"(?:[x×*] ?)?(?:(?P<share>0[.,]0*1)|(?P<many>万)|1/10|(?P<unsure>10+)) ?(.*)")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_RATING = re.compile(r"(\d[.,]\d+ ?|[ (\[]\d+|[(\[]\d+ )$")  # before the kW of "Roof 6.6 kW"
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])(?!(?<=k)W)|(?<=[a-z])(?=kW)")
_CURRENCY = r"(?:[€$£¥]|r\$|eur\w*|usd|gbp|chf|aud|pln|zł|[sdn]e?k+|cny|inr|ct?|cents?|p)"

_DEGREES = r"(\W{1,3}|o|â°|deg\w*[ _.]?)?"  # the sign, also as another code page garbles it
_NAMED = {
    rf"{_DEGREES}(c|celsius)": Unit("°C", Quantity.TEMPERATURE),
    rf"{_DEGREES}(f|fahrenheit)": Unit("°F", Quantity.TEMPERATURE, 5 / 9, -160 / 9),
    r"°?k|kelvin": Unit("K", Quantity.TEMPERATURE, 1, -273.15),
    r"m[ _/]?s(ec)?([ ^*-]*1)?|mps|met\w+/second": Unit("m/s", Quantity.SPEED),
    r"km[ _/]?(hr?|u)([ ^*-]*1)?|kph": Unit("km/h", Quantity.SPEED, 1 / 3.6),
    r"mp/?h|mi/h": Unit("mph", Quantity.SPEED, 0.44704),
    r"kn|kts?|knots?": Unit("knots", Quantity.SPEED, 1852 / 3600),
    r"%|pct|percent": Unit("%", Quantity.PERCENT),
    r"s|secs?|seconds?": Unit("s", Quantity.DURATION),
    r"mins?|minutes?": Unit("min", Quantity.DURATION, 60),
    r"h|hrs?|hours?": Unit("h", Quantity.DURATION, 3600),
    r"ly|langleys?": Unit("langleys", Quantity.IRRADIATION, 11.622),
}
_ELECTRICAL = re.compile(r"[mk]?(v|a|ah|var?h?|ω|ohms?)(ac|dc)?|volts?|amp(s|eres?)?|hz", re.I)
_OTHER = re.compile(
    rf"[hk]?pa|mb(ar)?|(in|mm) ?hg|[cmk]?m|in|ft|k?g|t|lbs?|k?lu?x|°|deg(rees?)?|oktas?|{_CURRENCY}"
    r"|[kmg]?wh?[ _]?(/|per)[ _]?[km]?wp?|(k?g|mm|[µu]mol)/\S+",
    re.I,
)
_SHORT_WORDS = re.compile(r"(?i)[^\W\d]|in|min|ms|ma|var?|ft|ct|ah|pa|of|oc|hr|ly")


@functools.lru_cache(maxsize=4096)
def parse_unit(text: str) -> Unit | None:
    """The unit that the whole of `text` spells, such as "kWh", "W m-2" or "[0.1 °C]"."""
    text = _normal(text).strip("[]() ")
    if (factor := _FACTOR.fullmatch(text)) and (unit := parse_unit(factor[4])):
        if factor["unsure"]:  # ten times the value, or a tenth of it?
            return replace(unit, symbol=text, size=math.nan)
        size = 1e4 if factor["many"] else float((factor["share"] or "0.1").replace(",", "."))
        return replace(unit, symbol=f"units of {size:g} {unit.symbol}", size=size * unit.size)
    if found := _LIGHT_IN_TEXT.fullmatch(text):
        return _light(found)
    if found := re.fullmatch(r"(k|M|G|)(Ws|J)", text):
        return Unit(text, Quantity.ENERGY, _PREFIXES[found[1]] / 3600)
    if found := _WATTS_IN_TEXT.fullmatch(text):
        return _watts(found)
    if found := re.fullmatch(rf"{_CURRENCY}[ _]?(?:/|per)[ _]?([kmg]?wh)", text, re.I):
        energy = parse_unit(found[1])
        return Unit(text, Quantity.PRICE, 1 / energy.size) if energy else None
    if named := next((_NAMED[x] for x in _NAMED if re.fullmatch(x, text, re.I)), None):
        return named
    if _ELECTRICAL.fullmatch(text):
        return Unit(text, Quantity.ELECTRICAL)
    return Unit(text, Quantity.OTHER) if _OTHER.fullmatch(text) else None


@functools.lru_cache(maxsize=4096)
def split_unit(heading: str, expected: Quantity | None = None) -> tuple[str, Unit | None]:
    """A heading without its unit, and the unit: "Supply (MWh)" and "supply_mwh" give MWh.

    Outside brackets, a spelling that may be a name or a word, as in "Inverter A" or "temp_f",
    counts only if it is a unit of the `expected` quantity.
    """
    text = _normal(heading)
    brackets = [found for found in _BRACKETS.finditer(text) if parse_unit(found[1])]
    # In "Power kW (A)", the letter is a name.
    telling = [x for x in brackets if x[1] == "W" or x[1][1:] or not _WATTS_IN_TEXT.search(text)]
    if telling:
        return _without(text, telling[-1].span()), parse_unit(telling[-1][1])
    spaced = _CAMEL.sub(" ", text)
    if light := _LIGHT_IN_TEXT.search(spaced):
        return _without(spaced, light.span()), _light(light)
    for cut in re.finditer(r"[ _,/]+", spaced):
        ending = spaced[cut.end() :]
        unit = None if ending[:1].isdigit() and "." not in ending else parse_unit(ending)
        if not unit or ending[0] in "([" or _RATING.search(spaced[: cut.end()]):
            continue
        if not _SHORT_WORDS.fullmatch(ending) or unit.quantity in (expected, Quantity.POWER):
            return _without(spaced, (cut.start(), len(spaced))), unit
    watts = [x for x in _WATTS_IN_TEXT.finditer(spaced) if not _RATING.search(spaced[: x.start()])]
    if watts:
        return _without(spaced, watts[-1].span()), _watts(watts[-1])
    return heading, None


def require_unit(text: str, *quantities: Quantity, name: str = "unit") -> Unit:
    """The unit that the option `name` gives, which must measure one of `quantities`."""
    unit = parse_unit(text.replace("mW", "MW"))
    if unit is None or unit.quantity not in quantities or unit.is_ambiguous:
        *others, last = ", ".join(_EXAMPLES.get(x, x.value) for x in quantities).split(", ")
        choices = f"{', '.join(others)} or {last}" if others else last
        raise ValueError(f"{name} must be {choices}, not {text!r}")
    return unit


def _normal(text: str) -> str:
    if text.isascii():
        return text.strip()
    text = unicodedata.normalize("NFKC", text.replace("º", "°").replace("˚", "°")).strip()
    if re.search(r"(?i)\b[км]?вт", text):
        text = re.sub(
            r"(?i)\b[км]?вт|(?<=т.)ч\b|(?<=т)ч\b|/м", lambda x: _CYRILLIC[x[0].lower()], text
        )
    return text


def _without(text: str, span: tuple[int, int]) -> str:
    rest = re.sub(r"[(\[]\s*[)\]]", "", f"{text[: span[0]].rstrip()} {text[span[1] :].lstrip()}")
    return rest.strip(" _,/")


def _prefix(found: re.Match[str]) -> str:
    initial = (found["word"] or found["letter"] or "")[:1]
    return "k" if initial in ("k", "K") else initial.upper()


def _watts(found: re.Match[str]) -> Unit:
    prefix = _prefix(found)
    size = math.nan if found[0].startswith("mW") else _PREFIXES[prefix]  # milli or mega?
    if found["peak"] and not found["time"]:
        return Unit(f"{prefix}Wp", Quantity.PEAK_POWER, size)
    if not found["time"]:
        # kW/h is a common slip for kWh.
        return Unit(f"{prefix}W", Quantity.POWER, math.nan if "/" in found[0] else size)
    time = next(each for each in _HOURS if found["time"].lower().startswith(each))
    return Unit(f"{prefix}W{time}", Quantity.ENERGY, size * _HOURS[time])


def _light(found: re.Match[str]) -> Unit:
    prefix, centi = _prefix(found), "c" if found["centi"] else ""
    base = "J" if found["base"][0] in "jJ" else "Wh" if found["time"] else "W"
    size = _PREFIXES[prefix] * (1e4 if centi else 1) / (3600 if base == "J" else 1)
    if prefix == "M" and base != "J":  # no sun gives megawatts to a square metre
        prefix, size = "m", size / 1e9
    quantity = Quantity.IRRADIANCE if base == "W" else Quantity.IRRADIATION
    return Unit(f"{prefix}{base}/{centi}m²", quantity, size)
