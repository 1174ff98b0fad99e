"""Numbers from text, with either decimal mark."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pvcore.files.tables.cells import MISSING, CellError
from pvcore.files.tables.strings import may_hold, with_nulls, with_points

OTHER_MARK = {".": ",", ",": "."}

# One to three digits, a mark and three more may be thousands. Any other use of a mark settles it.
_UNCLEAR = r"^\D?[1-9]\d{0,2}[MARK]\d{3}\D?$"
_FRACTION = r"^\D{0,2}[\d OTHER'’\x{a0}\x{202f}]*[MARK]\d+([eE][-+]?\d+)?\D{0,2}$"
_MILLIONS = r"^\D?\d{1,3}([OTHER]\d{3}){2,}\D?$"
_GROUPED = r"^[-+]?\d{1,3}([ 'OTHER]\d{3})+([MARK]\d*)?$"
_PLAIN_FRACTION = re.compile(r"-?\d+([.,])(?:\d\d?|\d{4,})")
_VALID = r"(?i)^[-+]?((\d+[MARK]?\d*|[MARK]\d+)(e[-+]?\d+)?|inf|infinity)$"


def shown_marks(cells: pa.Array) -> set[str]:
    """The decimal marks that these cells prove."""
    for cell in cells[:8].to_pylist():  # most columns show it at once
        if plain_fraction := _PLAIN_FRACTION.fullmatch(cell):
            return {plain_fraction[1]}
    for part in (cells[:100], cells[:3000], cells):
        marks = {mark for mark in OTHER_MARK if _proves(part, mark)}
        if marks:
            break
    return marks


def first_unclear(cells: pa.Array) -> int | None:
    """The row of the first cell like 1.234 or 1,234."""
    row = pc.index(_matches(cells, _UNCLEAR.replace("MARK", ".,"), "."), True).as_py()
    return row if row >= 0 else None


def groups_thousands(cells: pa.Array, mark: str) -> bool:
    """Whether both 288 and 1,270 occur: as fractions they would be 288,000 or else 1,27."""
    return _any(_matches(cells, r"^[1-9]\d{0,2}$", mark)) and _any(
        _matches(cells, r"[MARK]\d\d0$", mark)
    )


def parse_numbers(cells: pa.Array, mark: str) -> np.ndarray:
    """The cells as floats, and NaN for those that say that there is no value."""
    cells = with_nulls(cells)
    if not may_hold(cells, OTHER_MARK[mark]):
        try:
            return _floats(cells, mark)
        except pa.ArrowInvalid:
            pass
    grouped = _matches(cells, _GROUPED, mark)
    cells = pc.if_else(grouped, _ungrouped(cells, mark), cells)
    odd = pc.fill_null(pc.invert(_matches(cells, _VALID, mark)), False)
    spellings = pc.dictionary_encode(cells.filter(odd))
    respelt = [_respell(text, mark) for text in spellings.dictionary.to_pylist()]
    cells = pc.replace_with_mask(cells, odd, pa.array(respelt, cells.type).take(spellings.indices))
    wrong = pc.index(_matches(cells, _VALID, mark), False).as_py()
    if wrong >= 0:
        raise CellError(wrong, "is not a number; correct it, or empty the cell")
    return _floats(cells, mark)


def _floats(cells: pa.Array, mark: str) -> np.ndarray:
    pointed = cells if mark == "." else with_points(cells)
    return pc.cast(pointed, pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def _ungrouped(cells: pa.Array, mark: str) -> pa.Array:
    for separator in " '" + OTHER_MARK[mark]:
        cells = pc.replace_substring(cells, separator, "")
    return cells


def _respell(cell: str, mark: str) -> str | None:
    """The plain spelling of a number as typesetters and accountants write it."""
    text = unicodedata.normalize("NFKC", cell).lower()
    if text in MISSING or text == "x":  # a crossed-out cell
        return None
    text = text.replace("−", "-").replace("’", "'").replace("∞", "inf")
    text = re.sub(r" ?[€$£] ?", "", text)
    text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)
    if re.match(_pattern(_GROUPED, mark), text):
        return re.sub(f"[ '{OTHER_MARK[mark]}]", "", text)
    return text


def _proves(cells: pa.Array, mark: str) -> bool:
    if may_hold(cells, mark):
        fractions = cells.filter(_matches(cells, _FRACTION, mark))
        if len(fractions) > _matches(fractions, _UNCLEAR, mark).true_count:
            return True
    return may_hold(cells, OTHER_MARK[mark]) and _any(_matches(cells, _MILLIONS, mark))


def _pattern(template: str, mark: str) -> str:
    return template.replace("MARK", mark).replace("OTHER", OTHER_MARK[mark])


def _matches(cells: pa.Array, template: str, mark: str) -> pa.Array:
    return pc.match_substring_regex(cells, _pattern(template, mark))


def _any(flags: pa.Array) -> bool:
    return flags.true_count > 0
