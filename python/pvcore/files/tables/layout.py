"""Where the names, the units and the data are among a sheet's rows."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass

from pvcore._units import Quantity, parse_unit, split_unit
from pvcore.files.tables.cells import MISSING, Kind, is_total, kind, plain

HEAD_ROWS = 300  # the data must start within these

Row = list[str]

# What a row of units holds beside the units themselves.
_BESIDE_UNITS = re.compile(r"[\[(].*[\])]|units?|[€$£]/\w+|[dmy]{2,4}[-/.][dmy]{2}.*|hh:mm.*|ts|rn")
_NAMES_TIME = re.compile(
    r"(?i)time|dat|day|stamp|period|zeit|tag|tijd|dag|jour|heure|fecha|ora|czas"
)
_STATISTICS = {"analog", "counter", "status", "avg", "smp", "tot", "min", "max"}


@dataclass(frozen=True)
class Layout:
    preamble: list[Row]
    names: Row  # empty if the table has no header
    units: Row
    start: int  # the first row of data
    shape: "Shape"


class Shape:
    """The columns in which a typical row of data holds dates and numbers."""

    def __init__(self, rows: list[Row]) -> None:
        counts = Counter(tuple(map(kind, row)) for row in rows)

        def weight(kinds: tuple[Kind, ...]) -> tuple[int, int]:
            values = kinds.count(Kind.NUMBER) + 2 * kinds.count(Kind.DATE)
            return counts[kinds] * values, counts[kinds] * kinds.count(Kind.WORD)

        self.kinds = max(reversed(counts), key=weight)
        self.filled = [i for i, found in enumerate(self.kinds) if found is not Kind.EMPTY]
        self.dates = [i for i, found in enumerate(self.kinds) if found is Kind.DATE][:1]
        self.numbers = [i for i, found in enumerate(self.kinds) if found is Kind.NUMBER]

    def is_data(self, row: Row) -> bool:
        if self.dates:
            return _count(row, self.dates, Kind.DATE) > 0
        return _count(row, self.numbers, Kind.NUMBER) > 0 and not self.is_header(row)

    def is_header(self, row: Row) -> bool:
        columns = self.numbers or self.dates
        words = _count(row, columns, Kind.WORD)
        return 2 * words > len(columns) and not _count(row, self.dates, Kind.DATE)

    def is_odd_data(self, row: Row) -> bool:
        """Whether a row below the header is data, though it lacks its date or most values."""
        labels = [i for i in self.filled if i not in self.numbers + self.dates]
        signs = _count(row, labels, Kind.WORD), _count(row, self.numbers, Kind.NUMBER)
        if self.dates:
            return all(signs) and not _count(row, self.dates, Kind.WORD)
        return any(signs) and not _is_units(row)

    def footer_length(self, last_rows: list[Row], keep_totals: bool) -> int:
        """How many of the last rows are totals or remarks."""
        length = 0
        for count, row in enumerate(reversed(last_rows), 1):
            label = next((cell for cell in row if kind(cell) in (Kind.WORD, Kind.DATE)), "")
            is_sum = is_total(label) and not keep_totals
            if any(row) and not is_sum and (self.is_data(row) or not self._is_remark(row)):
                break
            length = count
        return length

    def _is_remark(self, row: Row) -> bool:
        """As opposed to a row whose values are mistyped or missing."""
        if self.dates:
            return not (row[self.dates[0]][:1].isdigit() or self.is_odd_data(row))
        is_label = self.numbers[:1] != [0] and any(map(str.isalnum, row[0]))
        return len(self.kinds) > 1 and not any(row[1:]) and not is_label


def find_layout(rows: list[Row]) -> Layout:
    """Reads the layout from the first rows, of which at least one is not empty."""
    shape = Shape([row for row in rows if any(row)])
    start = _start_below_header(rows, shape)
    if start is None:
        return _without_worded_header(rows, shape)
    filled = [i for i in range(start) if any(rows[i])]
    block = list(itertools.takewhile(lambda i: any(rows[i]), range(filled[-1], -1, -1)))
    at = max(block, key=lambda i: _fitness_for_names(rows[i], shape))
    start = next((i for i in range(at + 1, start) if shape.is_odd_data(rows[i])), start)
    units = [
        next((cell for cell in cells if plain(cell) not in _STATISTICS | MISSING), "")
        for cells in itertools.zip_longest(*rows[at + 1 : start], fillvalue="")
    ]
    names = _with_groups(rows[at], rows[at - 1] if at - 1 in block else [])
    return Layout(rows[:at], names, units, start, shape)


def _count(row: Row, columns: list[int], wanted: Kind) -> int:
    return [kind(row[i]) for i in columns if i < len(row)].count(wanted)


def _fitness_for_names(row: Row, shape: Shape) -> tuple[bool, bool, int, bool]:
    names = {row[i] for i in shape.filled if i < len(row) and kind(row[i]) is Kind.WORD}
    has_values = _count(row, shape.numbers, Kind.NUMBER) or list(map(plain, row)).count("x") > 1
    # Without dates to go by, "about 7.5" under the names must not pass for a better name.
    mistyped = not shape.dates and any(
        re.search(r"\b\d", row[i]) for i in shape.numbers if i < len(row)
    )
    return shape.is_header(row) and not _is_units(row), not has_values, len(names), not mistyped


def _is_units(row: Row) -> bool:
    # A single letter may as well be a name.
    cells = [plain(cell) for cell in row if kind(cell) is not Kind.EMPTY and len(cell) > 1]
    units = [x for x in cells if x in _STATISTICS or _BESIDE_UNITS.fullmatch(x) or _is_unit(x)]
    return 2 * len(units) > len(cells)


def _is_unit(cell: str) -> bool:
    """Apart from those that are as likely to be names, such as "hour" and "in"."""
    unit = parse_unit(cell)
    return unit is not None and unit.quantity is not Quantity.DURATION and cell not in ("in", "of")


def lacks_first_name(header: Row, rows: list[Row]) -> bool:
    """Whether the header leaves out the column of stamps or row numbers, as R writes it."""
    if not rows or any(len(row) != len(header) + 1 for row in rows):
        return False
    if not header[-1]:  # each line ends in a separator
        return lacks_first_name(header[:-1], [row[:-1] for row in rows])
    if not any(row[-1] for row in rows):
        return False
    if set(map(kind, header)) != {Kind.WORD}:
        return False
    firsts = [row[0] for row in rows]
    if firsts == [str(i + 1) for i in range(len(rows))]:
        return kind(rows[0][1]) is Kind.DATE and _NAMES_TIME.search(header[0]) is not None
    names_reading = split_unit(header[0])[1] or (
        header[0].isascii() and "." in "".join(rows[-1][1:])
    )
    is_dated = set(map(kind, firsts)) == {Kind.DATE}
    return is_dated and bool(names_reading) and not _NAMES_TIME.search(header[0])


def _start_below_header(rows: list[Row], shape: Shape) -> int | None:
    """The first row of data under a header, passing over a short table of details above it."""
    header: Row = []
    start, length = None, 0
    for i, row in enumerate(rows):
        if header and shape.is_data(row):
            start = i if start is None else start
            length += 1
        elif shape.is_header(row) and start is None:
            header = row
        elif _opens_table(rows, i, header, shape) and sum(map(shape.is_data, rows[i:])) >= length:
            header, start, length = row, None, 0
    return start


def _opens_table(rows: list[Row], i: int, header: Row, shape: Shape) -> bool:
    """As opposed to the same header again, or a row of data with a word for a number."""
    row = rows[i]
    if row == header or not shape.is_header(row):
        return False
    if _count(row, shape.numbers, Kind.WORD) == len(shape.numbers) > 2:
        return len(set(filter(None, row))) == sum(map(bool, row))
    as_wide = sum(map(bool, row)) == sum(map(bool, header))
    return not any(rows[i - 1]) and not (as_wide and re.search(r"\d", "".join(row)))


def _without_worded_header(rows: list[Row], shape: Shape) -> Layout:
    """The layout of a table of words alone, of one with numbers for names, or with no names."""
    width = len(shape.filled)
    first = next(i for i, row in enumerate(rows) if 2 * sum(map(bool, row)) > width or not width)
    kinds = list(map(kind, rows[first]))
    unlike = any(
        (found is Kind.WORD) != (usual is Kind.WORD)
        for found, usual in zip(kinds, shape.kinds, strict=False)
    )
    if shape.is_data(rows[first]) and (shape.dates or not unlike):
        return Layout(rows[:first], [], [], first, shape)
    return Layout(rows[:first], rows[first], [], first + 1, shape)


def _with_groups(names: Row, above: Row) -> Row:
    """Puts its group's name before a name that is repeated."""
    counts = Counter(names)
    groups = list(above)
    for i in range(1, len(groups)):  # a merged cell names the columns to its right too
        groups[i] = groups[i] or groups[i - 1]
    if len(set(filter(None, above))) < 2:
        return names
    return [
        f"{groups[i]} {name}".strip() if i < len(above) and counts[name] > 1 and name else name
        for i, name in enumerate(names)
    ]
