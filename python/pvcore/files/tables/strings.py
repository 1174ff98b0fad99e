"""Short cuts through Arrow's arrays of text, whose cells lie end to end in one run of bytes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BLOCK = 1 << 18  # bytes; copies of this size stay in the cache


def as_strings(column: pa.Array) -> pa.StringArray:
    """Any column as text, which is empty where it has no value."""
    cells = column if pa.types.is_string(column.type) else column.cast(pa.string())
    return cells.fill_null("") if cells.null_count else cells


def bytes_of(cells: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
    """The run of bytes, and the place in it of each cell's start and of the last one's end."""
    _, offsets, text = cells.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return np.frombuffer(text or b"", np.uint8, bounds[-1]), bounds


def may_hold(cells: pa.StringArray, characters: str) -> bool:
    """False only if no cell has any of these characters. Far quicker than a search of each cell."""
    text, bounds = bytes_of(cells)
    blocks = (text[at : at + _BLOCK].tobytes() for at in range(bounds[0], len(text), _BLOCK))
    first_bytes = [character.encode()[0] for character in characters]
    return any(byte in block for block in blocks for byte in first_bytes)


def with_nulls(cells: pa.StringArray) -> pa.StringArray:
    """The cells, with null for the empty ones."""
    bounds = bytes_of(cells)[1]
    if (bounds[1:] > bounds[:-1]).all():
        return cells
    return pc.if_else(pc.equal(cells, ""), None, cells)


def with_points(cells: pa.StringArray) -> pa.StringArray:
    """The cells, with a point for each comma."""
    text = bytes_of(cells)[0]
    pointed = text + (text == ord(",")) * np.uint8(ord(".") - ord(","))
    buffers = [*cells.buffers()[:2], pa.py_buffer(pointed)]
    return pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)


def halves(cells: pa.StringArray, cuts: np.ndarray) -> tuple[pa.StringArray, pa.StringArray]:
    """Each cell before its cut, and from there on. A cut of -1 is at the end."""
    text, bounds = bytes_of(cells)
    both = np.repeat(bounds, 2)[:-1]
    both[1::2] = np.where(cuts < 0, bounds[1:], bounds[:-1] + cuts)
    pieces = pa.StringArray.from_buffers(len(both) - 1, pa.py_buffer(both), pa.py_buffer(text))
    return pieces[::2], pieces[1::2]
