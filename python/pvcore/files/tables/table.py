"""A table as it was found in a file. Its cells are read as numbers or times only when asked."""

import contextlib
import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pvcore.files.tables import numbers
from pvcore.files.tables.cells import CellError, Kind, kind, plain
from pvcore.files.tables.dates import (
    AmbiguousDatesError,
    parse_times,
    times_from_arrow,
    times_from_numbers,
)
from pvcore.files.tables.sources import check_size
from pvcore.files.tables.strings import as_strings, may_hold

_SAMPLE = 50
_FIRST_ROWS = 3000


@dataclass
class Table:
    """Columns by name. A name is found whatever its capitals, accents and spacing.

    Attributes
    ----------
    source
        The file, and the sheet or member if there are several.
    columns
        Arrow arrays of the cells as written.
    units
        What a row below the names says, by column.
    preamble
        The rows above the names.
    """

    source: str
    columns: dict[str, pa.Array]  # in the file's order; one without a name is "column 3"
    lines: np.ndarray  # of each row in the file, from 1
    units: dict[str, str] = field(default_factory=dict)
    preamble: list[list[str]] = field(default_factory=list)
    has_header: bool = True
    separator: str = ""
    usual_mark: str = ""  # those who write 31.01.2024 write decimal commas, and with 1 PM points
    decimal: str | None = None
    day_first: bool | None = None
    origins: np.ndarray | None = None  # each row's file, in a table joined from several
    row_name: str = "line"  # what `lines` counts
    notes: tuple[str, ...] = ()  # on what was left out in reading it
    _kinds: dict[str, Kind] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def join(cls, tables: list["Table"]) -> "Table":
        """The rows of tables that have the same columns.

        Parameters
        ----------
        tables
            At least one.

        Returns
        -------
        Table
            Its messages still name the file of each row.
        """
        first = tables[0]
        if len(tables) == 1:
            return first
        source = f"{first.source} and {len(tables) - 1} more"
        lengths = list(map(len, tables))
        check_size(source, rows=sum(lengths))
        columns = {}
        for name in first.columns:
            alike = len({table.columns[name].type for table in tables}) == 1
            parts = [table.columns[name] if alike else table.cells(name) for table in tables]
            columns[name] = pa.concat_arrays(parts)
        lines = np.concatenate([table.lines for table in tables])
        origins = np.repeat(np.array([table.source for table in tables], object), lengths)
        notes = tuple(dict.fromkeys(note for table in tables for note in table.notes))
        return replace(
            first, source=source, columns=columns, lines=lines, origins=origins, notes=notes
        )

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        """Of the columns, in the file's order."""
        return list(self.columns)

    def find(self, *names: str) -> str | None:
        """The column that has the first of these names, if any has.

        Parameters
        ----------
        *names
            In order of preference.

        Returns
        -------
        str or None
            The name as the table spells it.
        """
        found = (x if x in self.columns else self._by_plain_name.get(plain(x)) for x in names)
        return next(filter(None, found), None)

    def require(self, name: str) -> str:
        """As `find`, but a missing column is a ValueError that lists the others.

        Parameters
        ----------
        name
            Of the column.

        Returns
        -------
        str
            The name as the table spells it.
        """
        found = self.find(name)
        if found is None:
            listed = ", ".join(map(repr, self.names))
            raise ValueError(f"{self.source} has no column {name!r}; it has {listed}")
        return found

    def where(self, row: int | np.integer, name: str) -> str:
        """A cell's place, to start a message with.

        Parameters
        ----------
        row
            Its position in the table, from 0.
        name
            Of the column.

        Returns
        -------
        str
            The file, the line and the column.
        """
        source = self.source if self.origins is None else self.origins[row]
        return f"{source}, {self.row_name} {self.lines[row]}, column {name!r}"

    def take(self, rows: np.ndarray | list[int]) -> "Table":
        """The table of these rows, given as positions or as a mask.

        Parameters
        ----------
        rows
            Positions from 0, or a flag for each row.

        Returns
        -------
        Table
            With the same columns.
        """
        is_mask = np.asarray(rows).dtype == bool
        at, pick = (np.asarray(rows), pc.filter) if is_mask else (np.asarray(rows, int), pc.take)
        columns = {name: pick(cells, at) for name, cells in self.columns.items()}
        origins = None if self.origins is None else self.origins[at]
        return replace(self, columns=columns, lines=self.lines[at], origins=origins)

    def cells(self, name: str) -> pa.Array:
        """A column as Arrow text, exactly as written.

        Parameters
        ----------
        name
            Of the column.

        Returns
        -------
        pyarrow.Array
            Without nulls.
        """
        return as_strings(self.columns[self.require(name)])

    def sample(self, name: str) -> pa.Array:
        """The first cells of a column, as text.

        Parameters
        ----------
        name
            Of the column.

        Returns
        -------
        pyarrow.Array
            At most 3,000 cells.
        """
        return as_strings(self.columns[name][:_FIRST_ROWS])

    def kind(self, name: str) -> Kind:
        """What most of a column's cells hold, apart from the empty ones.

        Parameters
        ----------
        name
            Of the column.

        Returns
        -------
        Kind
            Judged on a sample.
        """
        if name not in self._kinds:
            self._kinds[name] = _usual_kind(self.columns[self.require(name)])
        return self._kinds[name]

    def is_text(self, name: str) -> bool:
        """Whether a column is stored as text, whatever it holds.

        Parameters
        ----------
        name
            Of the column.

        Returns
        -------
        bool
            Always true for CSV.
        """
        return pa.types.is_string(self.columns[name].type)

    def is_numeric(self, name: str) -> bool:
        """Whether most of a column's cells are numbers.

        Parameters
        ----------
        name
            Of the column.

        Returns
        -------
        bool
            False for an empty column.
        """
        return self.kind(name) is Kind.NUMBER

    def text(self, name: str) -> list[str]:
        """A column as text: 007 stays 007, and an empty cell is "".

        Parameters
        ----------
        name
            Of the column.

        Returns
        -------
        list of str
            A cell for each row.
        """
        distinct = self.cells(name).dictionary_encode()
        texts = [as_text(cell) for cell in distinct.dictionary.to_pylist()]
        return [texts[code] for code in distinct.indices.to_numpy()]

    def numbers(self, name: str, *, whole: bool = False) -> np.ndarray:
        """A column as floats, with NaN for empty cells. Any other text is an error.

        Parameters
        ----------
        name
            Of the column.
        whole
            Whether fractions are unlikely, which settles a quoted "8,298".

        Returns
        -------
        numpy.ndarray
            In the unit of the file.
        """
        name = self.require(name)
        column = self.columns[name]
        with self._naming_cells(name):
            if pa.types.is_string(column.type) or pa.types.is_temporal(column.type):
                cells = self._without_unit(name)
                return numbers.parse_numbers(cells, self._mark(cells, whole))
        floats = pc.cast(column, pa.float64(), safe=False)
        return floats.to_numpy(zero_copy_only=False, writable=True)

    def times(self, name: str, *clock: str) -> pd.DatetimeIndex:
        """A column as stamps, naive unless the file gives offsets.

        Parameters
        ----------
        name
            Of the column.
        *clock
            Columns that complete it, with the time of day, AM or PM, or an offset.

        Returns
        -------
        pandas.DatetimeIndex
            NaT for an empty cell.
        """
        name = self.require(name)
        column = self.columns[name]
        with self._naming_cells(name, *clock):
            if clock:
                return parse_times(self._with_clock(name, clock), self._date_order(name))
            if pa.types.is_timestamp(column.type):
                return times_from_arrow(column)
            if self.is_numeric(name):
                return times_from_numbers(self.numbers(name))
            return parse_times(self.cells(name), self._date_order(name))

    @functools.cached_property
    def _by_plain_name(self) -> dict[str, str]:
        return {plain(name): name for name in reversed(self.columns)}

    def _without_unit(self, name: str) -> pa.Array:
        """The cells, less the heading's unit where they repeat it: 90% under "Humidity (%)"."""
        cells = self.cells(name)
        bracketed = re.search(r"[(\[](\D[^(\[]*)[)\]]$", self.units.get(name, name))
        unit = bracketed[1] if bracketed else self.units.get(name)
        if unit and not unit[0].isdigit() and may_hold(cells, unit[0]):
            return pc.replace_substring_regex(cells, rf"(\d) ?\Q{unit}\E$", r"\1")
        return cells

    def _with_clock(self, name: str, clock: tuple[str, ...]) -> pa.Array:
        """Whole stamps. A date may stand on its first row only; a day's subtotal has no time."""
        days = pc.replace_substring_regex(self.cells(name), r"[ T]00:00(:00)?$", "")
        days = pc.fill_null_forward(pc.if_else(pc.equal(days, ""), None, days))
        times = [self.cells(part) for part in clock]
        stamps = pc.utf8_trim(pc.binary_join_element_wise(days, *times, " "), " ")
        return pc.if_else(pc.equal(times[0], ""), "", stamps)

    def _date_order(self, name: str) -> str | None:
        """As the caller says, or a pattern such as dd/MM/yyyy in the heading."""
        if self.day_first is not None:
            return "dmy" if self.day_first else "mdy"
        heading = plain(f"{name} {self.units.get(name, '')}")
        pattern = re.search(r"\b(dd|tt|jj|mm|yy)[-/.](mm|dd)[-/.](?!tt)", heading)
        return {"mm": "mdy", "yy": "ymd"}.get(pattern[1], "dmy") if pattern else None

    def _mark(self, cells: pa.Array, whole: bool) -> str:
        """The decimal mark, as this column shows it or else as the others do."""
        if not may_hold(cells, ".,"):
            return "."
        marks = numbers.shown_marks(cells)
        if len(marks) == 1:
            return marks.pop()
        row = numbers.first_unclear(cells)
        if self.decimal or marks or row is None:
            return self.decimal or "."
        seen = "," if "," in cells[row].as_py() else "."
        if numbers.groups_thousands(cells, seen):
            return numbers.OTHER_MARK[seen]
        others = [self.cells(name) for name in self.columns if self.is_numeric(name)]
        marks = set().union(*map(numbers.shown_marks, others))
        if len(marks) == 1:
            return marks.pop()
        if self.separator != ";" if seen == "." else self.separator == "," and whole:
            return "."
        if seen == self.usual_mark and not whole:
            return seen
        raise CellError(
            row,
            "may have a decimal mark or a thousands mark; "
            "give the decimal mark with --decimal (decimal= in Python)",
        )

    @contextlib.contextmanager
    def _naming_cells(self, name: str, *others: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            cell = " ".join(self.cells(each)[error.row].as_py() for each in (name, *others))
            raise ValueError(f"{self.where(error.row, name)}: {cell[:60]!r} {error}") from None
        except AmbiguousDatesError as error:
            raise AmbiguousDatesError(f"{self.source}: {error}") from None


def _usual_kind(column: pa.Array) -> Kind:
    if not pa.types.is_string(column.type):
        return Kind.DATE if pa.types.is_temporal(column.type) else Kind.NUMBER
    spread = column.take(np.arange(0, len(column), max(1, len(column) // _SAMPLE)))
    for cells in (spread, column):
        kinds = [kind(cell or "") for cell in pc.unique(cells)[:_SAMPLE].to_pylist()]
        if set(kinds) - {Kind.EMPTY}:
            return max((Kind.DATE, Kind.NUMBER, Kind.WORD), key=kinds.count)
    return Kind.EMPTY


def as_text(cell: str) -> str:
    """Undoes the apostrophe that keeps a spreadsheet from running a name as a formula."""
    return unicodedata.normalize("NFC", re.sub(r"^'(?='*[-=+@])", "", cell))


def unique_names(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for position, given in enumerate(names, 1):
        name = as_text(given) or f"column {position}"
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return unique
