"""The production so far, whose file may have only just begun."""

import contextlib
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pvcore.cli.plants import ProductionOptions, Reader
from pvcore.files import AmbiguousDatesError
from pvcore.pv.reading.options import TooFewRowsError
from pvcore.pv.stamps import DAY

SHORT = 2 * DAY  # a file of less may not show its label, or whether it is a counter
_OPTION = re.compile(r"--(unit|column)\b(?: \(\w+= in Python\))?")


def so_far(
    reader: Reader, paths: list[Path], options: ProductionOptions, weather: pd.DataFrame
) -> pd.Series:
    """In kW. What a short file leaves open is as in the model's history."""

    def read(day_first: bool | None) -> pd.DataFrame:
        spelling = replace(reader.options, day_first=day_first)
        quiet, earlier = replace(reader, options=spelling, notes=lambda _: None), reader.earlier
        if earlier and "shown" in earlier:
            with contextlib.suppress(ValueError):
                alike = replace(quiet, earlier=earlier["shown"] | earlier)
                frame = alike.production(paths, options, {})
                if frame.index[-1] - frame.index[0] < SHORT and not frame.index.is_normalized:
                    return frame
        return quiet.production(paths, options, {})

    frame = read_so_far(read, reader.options.day_first, weather.index, reader.notes)
    return frame["power"] if len(frame) else pd.Series(dtype=float)


def read_so_far(
    read: Callable[[bool | None], pd.DataFrame],
    day_first: bool | None,
    near: pd.Index | None,
    notes: Callable[[str], None],
) -> pd.DataFrame:
    """No rows for a file without readings. Dates of either order are those `near`, or of today."""
    try:
        try:
            frame = read(day_first)
        except AmbiguousDatesError:
            now = pd.Timestamp.now("UTC")
            first, last = (now, now) if near is None else (near.min(), min(near.max(), now))
            both = read(True), read(False)
            fitting = [x for x in both if first - SHORT <= x.index[-1] <= last + DAY]
            if len(fitting) != 1:
                raise
            [frame] = fitting
    except TooFewRowsError as lack:
        notes(f"{lack}.")
        return pd.DataFrame()
    except ValueError as mistake:
        # These commands spell the options otherwise: `predict --unit` is that of the result.
        raise ValueError(_OPTION.sub(r"--measured-\1", str(mistake))) from None
    notes(frame.attrs["reading"])
    return frame
