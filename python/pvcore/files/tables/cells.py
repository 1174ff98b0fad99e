"""What a single cell holds, judged by its look."""

import datetime
import enum
import functools
import re
import unicodedata
from typing import SupportsInt

from pvcore._units import Quantity, parse_unit

MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", "/", "?", "na", "n/a", "n.a.", "n.v.", "nan", "nat", "<na>"}
    | {"null", "none", "unavailable", "unknown", "missing", "no data"}
    | {"#n/a", "#nv", "#div/0!", "#value!", "#wert!", "#ref!", "#num!", "#name?", "#null!"}
)

_HALF_SECOND = datetime.timedelta(seconds=0.5)
_NOT_IN_CELLS = (Quantity.DURATION, Quantity.PEAK_POWER, Quantity.OTHER)
_NUMBER = re.compile(
    r"[-+−(]?[€$£]? ?([.,]?\d[\d.,'’ ]*(e[-+]?\d+)?|inf|infinity|∞)[-)]? ?(?P<unit>[^\d\s(\[]\S*)?"
)
_DATE = re.compile(
    r"([^\W\d]+\.?,? )?"  # a weekday
    r"(\d{1,4}([-/.]) ?\d{1,2}\3 ?\d{1,4}(?!,?\d)(?<!\.\d{3})"
    r"|\d{1,2}\.?[- /](de )?[^\W\d]{3,}\.?[- /,]+(de )?\d{2,4}"
    r"|[^\W\d]{3,}\.? \d{1,2}(st|nd|rd|th)?,? \d{4}"
    r"|\d{4}[年년] ?\d{1,2}[月월]"
    r"|\d{8}([t: ]|\d\d:)\d\d)"
)
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|totalt|sum|summe|summa|suma|somme|somma|soma|som|gesamt"
    r"\w*|insgesamt|ergebnis|razem|celkem|yhteensa|i alt)\W*"
)


class Kind(enum.IntEnum):
    """What a cell or a column holds: `EMPTY`, `WORD`, `NUMBER` or `DATE`."""

    EMPTY = enum.auto()
    WORD = enum.auto()
    NUMBER = enum.auto()
    DATE = enum.auto()


def plain(text: str) -> str:
    """Text without capitals, accents or extra spaces, for comparing names.

    Parameters
    ----------
    text
        Such as "Énergie  AC".

    Returns
    -------
    str
        Such as "energie ac".
    """
    if text.isascii():
        return " ".join(text.lower().split())
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(unicodedata.normalize("NFC", bare).casefold().split())


@functools.lru_cache(maxsize=4096)
def kind(cell: str) -> Kind:
    if cell.replace(".", "", 1).isdecimal():
        return Kind.NUMBER
    text = plain(cell[:80])
    if text in MISSING:
        return Kind.EMPTY
    if _DATE.match(text):
        return Kind.DATE
    number = _NUMBER.fullmatch(text)
    return Kind.NUMBER if number and _may_follow_number(number["unit"]) else Kind.WORD


def _may_follow_number(ending: str | None) -> bool:
    """A unit, but for letters that make a name, as in "4a" or "2m", and spans such as "15min"."""
    if ending is None or ending in ("€", "$", "£", "%", "w", "hpa", "mm"):
        return True
    unit = parse_unit(ending)
    return len(ending) > 1 and unit is not None and unit.quantity not in _NOT_IN_CELLS


def text_of(cell: object) -> str:
    """A workbook's or a JSON document's value as text that reads back the same."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text  # never thousands
    if isinstance(cell, datetime.datetime):  # kept as a fraction of a day, so 13:00 is 12:59:59.999
        return (cell + _HALF_SECOND).isoformat(" ", "seconds")
    return str(cell).strip()


def is_total(cell: str) -> bool:
    """Whether a cell labels a sum, in one of the main European languages.

    Parameters
    ----------
    cell
        Such as "Total" or "Summe:".

    Returns
    -------
    bool
        True for such a label.
    """
    return _TOTAL.fullmatch(plain(cell)) is not None


class CellError(ValueError):
    """A cell that cannot be read. The table adds the file, the line and the column."""

    def __init__(self, row: SupportsInt, complaint: str) -> None:
        super().__init__(complaint)
        self.row = int(row)
