"""What a single cell holds, judged by its look."""

import enum
import functools
import re
import unicodedata
from typing import SupportsInt

MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", "/", "?", "na", "n/a", "n.a.", "n.v.", "nan", "nat", "<na>"}
    | {"null", "none", "unavailable", "unknown", "missing", "no data"}
    | {"#n/a", "#nv", "#div/0!", "#value!", "#wert!", "#ref!", "#num!", "#name?", "#null!"}
)

_NUMBER = re.compile(
    r"[-+−(]?[€$£]? ?([.,]?\d[\d.,'’ ]*(e[-+]?\d+)?|inf|infinity|∞)[-)]?"
    r" ?([€$£%]|°[cf]|[kmg]?wh?(/m2)?|m/s|km/h|mph|hpa|mm)?"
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
    EMPTY = enum.auto()
    WORD = enum.auto()
    NUMBER = enum.auto()
    DATE = enum.auto()


def plain(text: str) -> str:
    """`text` without capitals, accents or extra spaces, for comparing names."""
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
    return Kind.NUMBER if _NUMBER.fullmatch(text) else Kind.WORD


def is_total(cell: str) -> bool:
    return _TOTAL.fullmatch(plain(cell)) is not None


class CellError(ValueError):
    """A cell that cannot be read. The table adds the file, the line and the column."""

    def __init__(self, row: SupportsInt, complaint: str) -> None:
        super().__init__(complaint)
        self.row = int(row)
