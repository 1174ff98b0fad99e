"""Rows and columns from CSV text. Python reads the first rows, and Arrow all the rest."""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from pvcore._threads import thread_count
from pvcore.files.tables.cells import Kind, kind
from pvcore.files.tables.layout import HEAD_ROWS, Row, lacks_first_name
from pvcore.files.tables.sources import arrow_copy, check_size
from pvcore.files.tables.strings import may_hold

_SEPARATORS = "\t;,|"
_SURE_SEPARATORS = set(_SEPARATORS) - {","}  # no value holds these
_QUOTED = r'^=?"(.*)"$'  # quotes that the parser leaves: after a space, or in ="007"
_PADDING = " \t\r\n\0\xa0\ufeff"
_NUL_BLOCK = b"\0" * 8
_NOT_TABLES = {
    rb"(?i)<(!doctype html|html|table|head|meta)\b": "a web page",
    rb"<\?xml": "an XML document",
    rb"%PDF": "a PDF document",
    rb"var \w+ ?=|\w+\[\w+(\+\+)?\] ?=": "a script",
}
_ROWS_TO_COMPARE = 20
_BLOCK = 1 << 22  # bytes; a row must fit in one
_FEWEST_LINES, _LONG_HEAD = 20, 20_000  # of a very wide table, the first few lines say enough


class DelimitedText:
    def __init__(self, name: str, data: bytes, code_page: str, lines_above: int = 0) -> None:
        self.name = name
        self._lines_above = lines_above
        _require_table(name, data)
        data, damaged = _without_nul_blocks(data)
        self.notes = tuple(f"a damaged stretch at line {line:,} left out" for line in damaged[:5])
        self.data = _as_utf8(name, data, code_page, damaged)
        lines = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")
        self._lines = list(itertools.islice(lines, _FEWEST_LINES))
        if sum(map(len, self._lines)) < _LONG_HEAD:
            self._lines += itertools.islice(lines, HEAD_ROWS - _FEWEST_LINES)
        self.separator = self._find_separator()
        reader = self._reader(self._lines, self.separator)
        self.head: list[Row] = []
        self._ends = [0]  # the lines read after each row, as a quoted cell may span several
        for row in reader:
            self.head.append(_cleaned(row))
            self._ends.append(reader.line_num)
        filled = list(filter(any, self.head))
        if filled and lacks_first_name(filled[0], filled[1:]):
            filled[0].insert(0, "")

    def blocks(self, first_name: str) -> list["DelimitedText"]:
        """Tables that stand one below another, by the pattern of their headers' first name."""
        header = rf'(?im)(?:^|(?<=\r))[ "]*(?:{first_name})[ "]*{re.escape(self.separator)}'
        starts = [found.start() for found in re.finditer(header.encode(), self.data)]
        blocks, above = [], self.data.count(b"\n", 0, starts[0]) if starts else 0
        for start, end in itertools.pairwise([*starts, len(self.data)]):
            blocks.append(DelimitedText(self.name, self.data[start:end], "utf_8", above))
            above += self.data.count(b"\n", start, end)
        return blocks

    def body(self, start: int, width: int) -> tuple[list[pa.Array], np.ndarray]:
        """The columns from row `start` on, and each row's line. The header has `width` cells."""
        skipped = self._ends[start]
        offset = len("".join(self._lines[:skipped]).encode())
        usual = Counter(len(row) for row in self.head[start:] if row).most_common(1)[0][0]
        columns, odd = self._parse(offset, usual)
        if width and usual > width:
            for line, row in enumerate(self.head[start:], skipped + 1):
                self._check_width(row, width, line)
        rows = len(columns[0])
        check_size(self.name, size=4 * max(width, usual) * (rows + len(odd)))  # when padded
        columns += [pa.repeat("", rows)] * (width - usual)
        if odd:
            columns = self._insert(columns, odd, skipped)
        lines = self._lines_above + skipped + 1 + np.arange(len(columns[0]))
        return list(map(_cleaned_column, columns)), lines

    def _parse(self, offset: int, width: int) -> tuple[list[pa.Array], dict[int, str]]:
        """The rows that have `width` cells, and the text of the others by position."""
        odd = {}

        def set_aside(row: pa.csv.InvalidRow) -> str:
            odd[row.number - 1] = row.text
            return "skip"

        text, columns = arrow_copy(self.data)[offset:], []
        if len(text) > _BLOCK and thread_count(None) > 1:
            with contextlib.suppress(pa.ArrowInvalid):  # threads cannot number an odd row
                columns = self._columns(text, width, None)
        columns = columns or self._columns(text, width, set_aside)
        del text  # each copy reuses the memory of the last, as fresh memory is slow
        return [columns.pop(0).combine_chunks() for _ in range(width)], odd

    def _columns(
        self, text: pa.Buffer, width: int, on_odd_row: Callable[..., str] | None
    ) -> list[pa.ChunkedArray]:
        names = [str(i) for i in range(width)]
        return pa.csv.read_csv(
            text,
            pa.csv.ReadOptions(column_names=names, use_threads=not on_odd_row, block_size=_BLOCK),
            pa.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns

    def _insert(self, columns: list[pa.Array], odd: dict[int, str], skipped: int) -> list[pa.Array]:
        rows: list[Row] = [next(self._reader([text], self.separator), []) for text in odd.values()]
        for position, row in zip(odd, rows, strict=True):
            if len(row) > len(columns) and set(map(kind, row)) == {Kind.WORD}:
                break  # a remark or another table's header, which no column will take for a value
            self._check_width(row, len(columns), skipped + position + 1)
        is_odd = np.zeros(len(columns[0]) + len(rows), bool)
        is_odd[list(odd)] = True
        order = np.argsort(np.argsort(is_odd, kind="stable"))
        added = ([row[i] if i < len(row) else "" for row in rows] for i in range(len(columns)))
        return [
            pa.concat_arrays([column, pa.array(cells, pa.string())]).take(order)
            for column, cells in zip(columns, added, strict=True)
        ]

    def _check_width(self, row: Row, width: int, line: int) -> None:
        """Refuses values that no name stands over. A remark may hold any separator."""
        values = {Kind.NUMBER, Kind.DATE} & set(map(kind, row))
        if values and any(_cleaned(row[width:])):
            raise ValueError(
                f"{self.name}, line {line} has {len(row)} cells where the table has {width}; "
                f"put quotes round a cell that holds {self.separator!r}"
            )

    def _find_separator(self) -> str:
        """The one that the file declares, or else the one that sets the most values apart."""
        if declared := re.match(r'"?sep=([\t;,|])', "".join(self._lines[:1]), re.IGNORECASE):
            return declared[1]
        lines = self._lines[:: max(1, len(self._lines) // _ROWS_TO_COMPARE)]

        def merit(separator: str) -> tuple[int, int]:
            rows = [row for row in self._reader(lines, separator) if len(row) > 1]
            cells = [cell for row in rows for cell in _cleaned(row[:_ROWS_TO_COMPARE])]
            kinds = [kind(cell) for cell in cells if _SURE_SEPARATORS.isdisjoint(cell)]
            return kinds.count(Kind.NUMBER) + kinds.count(Kind.DATE), len(rows)

        text = "".join(lines)
        return max([each for each in _SEPARATORS if each in text] or ["\t"], key=merit)

    @staticmethod
    def _reader(lines: list[str], separator: str) -> Any:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _require_table(name: str, data: bytes) -> None:
    for start, what in _NOT_TABLES.items():
        if re.match(start, data[:300].removeprefix(b"\xef\xbb\xbf").lstrip()):
            raise ValueError(f"{name} is {what}, not a table; export the data as CSV or a workbook")


def _without_nul_blocks(data: bytes) -> tuple[bytes, list[int]]:
    """A logger that loses power leaves a block of NUL bytes. Gives the line of each."""
    if b"\0" not in data or _NUL_BLOCK not in data:
        return data, []
    first, *pieces = re.split(_NUL_BLOCK + b"+", data)
    kept, damaged, line = [first], [], 1
    for piece in pieces:
        kept[-1] = kept[-1][: kept[-1].rfind(b"\n") + 1]  # the row that was cut off
        line += kept[-1].count(b"\n")
        damaged.append(line)
        remnant = piece.partition(b"\n")[0]
        kept.append(piece if remnant.isascii() else piece[len(remnant) :])
    return b"".join(kept), damaged


def _as_utf8(name: str, data: bytes, code_page: str, damaged: list[int]) -> bytes:
    # A table of numbers has too few letters to judge by, so only what decodes at all counts.
    encodings = ["utf_8", "utf_16", code_page]
    text = from_bytes(data, steps=1, chunk_size=1, threshold=10, cp_isolation=encodings).best()
    if text is None and damaged:
        raise ValueError(
            f"{name} is damaged from line {damaged[0]:,} on, where it holds NUL bytes and other "
            "bytes that are no text; delete that part"
        )
    if text is None:
        raise ValueError(
            f"{name} is not a workbook, a Parquet file, or text in UTF-8, UTF-16 or {code_page}; "
            "name any other code page with --encoding (encoding= in Python)"
        )
    return data if text.encoding == "utf_8" and not text.bom else str(text).encode()


def _cleaned(row: Row) -> Row:
    cells = [cell.strip(_PADDING) for cell in row]
    return [re.sub(_QUOTED, r"\1", cell) for cell in cells] if '"' in "".join(cells) else cells


def _cleaned_column(cells: pa.Array) -> pa.Array:
    if may_hold(cells, _PADDING):
        cells = pc.utf8_trim(cells, _PADDING)
    return pc.replace_substring_regex(cells, _QUOTED, r"\1") if may_hold(cells, '"') else cells
