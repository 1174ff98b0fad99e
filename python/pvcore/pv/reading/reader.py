"""`pv.read`: files in, one table of weather and production out."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pvcore.files import Table, is_table_name, read_tables
from pvcore.pv.reading.clock import NothingToReadError
from pvcore.pv.reading.headings import electric_unit
from pvcore.pv.reading.interpreting import Part, Wishes, interpret
from pvcore.pv.reading.services import Service, read_epw, recognise
from pvcore.pv.reading.timing import timed
from pvcore.pv.site import Site
from pvcore.pv.stamps import LABELS

PathLike = str | os.PathLike[str]


def read(
    path: PathLike | Sequence[PathLike],
    tz: object = None,
    column: str | Sequence[str] | None = None,
    unit: str | None = None,
    *,
    counter: bool | None = None,
    label: str | None = None,
    time: str | None = None,
    inputs: Mapping[str, str] | Sequence[str] | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Reads a monitoring portal's export or a weather service's file, as downloaded.

    Parameters
    ----------
    path
        A CSV file, workbook, Parquet or EPW file, or an archive of them. Several files, such as
        monthly exports, are given as a list, a folder or a pattern like "exports/*.csv".
    tz
        The zone of stamps for which the file states none, and of the result.
    column
        The production column, or several to add up. In a long table: the entity or the plant.
        An empty list reads the weather alone.
    unit
        Of the production: W, kW, MW, Wh, kWh or MWh.
    counter
        Whether the energy is a running total.
    label
        Whether a stamp is the "start" or the "end" of its interval, or an "instant" in the middle.
    time
        The column of the stamps.
    inputs
        The only weather to read: names as in the result, or a dict of such names to columns.
    decimal, day_first, sheet, encoding
        As for `pvcore.files.read_tables`.

    Returns
    -------
    pandas.DataFrame
        Indexed by the start of each interval. It has any weather under pvlib's names and in its
        units, and any production as `power` (kW) and `energy` (kWh). `attrs["reading"]` says in one
        line how the file was read. What a file leaves open is a ValueError that names the option.
    """
    if label not in (None, *LABELS):
        raise ValueError(f"label must be 'start', 'end' or 'instant', not {label!r}")
    if unit is not None and not (unit.isalpha() and electric_unit(unit)):
        raise ValueError(f"unit must be W, kW, MW, Wh, kWh or MWh, not {unit!r}")
    zone = None if tz is None else Site(0, 0, tz).tz  # a site checks the name
    wishes = Wishes(
        columns=[column] if isinstance(column, str) else column,
        unit=electric_unit(unit or ""),
        counter=counter,
        label=label,
        inputs=inputs if inputs is None or isinstance(inputs, Mapping) else {x: x for x in inputs},
    )
    layouts: dict[tuple[object, ...], list[tuple[Table, Service]]] = {}
    for file in files_of(path):
        for table, service in _sources(
            file, decimal=decimal, day_first=day_first, sheet=sheet, encoding=encoding
        ):
            key = (frozenset(table.names), frozenset(table.units.items()), service.name)
            layouts.setdefault(key, []).append((table, service))
    parts, refusals = [], []
    for sources in layouts.values():
        try:
            parts.append(interpret(timed(sources, zone, time), wishes, sources[0][1].name))
        except NothingToReadError as refusal:
            refusals.append((sources[0][0].source, refusal))
    if not parts:
        raise refusals[0][1]
    frame = _merged(parts, zone)
    if lacking := [name for name in wishes.inputs or [] if name not in frame]:
        raise ValueError(f"{parts[0].source} has no {' and no '.join(lacking)}, which is needed")
    frame.attrs["label_stated"] = any(part.label_stated for part in parts)
    phrases = [part.summary for part in parts]
    phrases += [f"Nothing to read in {source}." for source, _ in refusals]
    frame.attrs["reading"] = " ".join(phrases)
    logging.getLogger("pvcore").info(frame.attrs["reading"])
    return frame


def files_of(path: PathLike | Sequence[PathLike]) -> list[Path]:
    """The files that a path, a folder, a pattern or a list of these stands for."""
    if not isinstance(path, str | os.PathLike):
        files = [file for each in path for file in files_of(each)]
        if not files:
            raise ValueError("there are no files to read")
        return files
    given = Path(path).expanduser()
    if given.is_dir():
        files = [file for file in given.iterdir() if is_table_name(file.name)]
    elif given.exists() or not set("*?[") & set(str(given)):
        return [given]
    else:
        files = list(Path(given.anchor).glob(str(given.relative_to(given.anchor))))
    if not files:
        raise ValueError(f"there are no tables at {given}")
    return sorted(files)


def _sources(file: Path, **options: Any) -> Iterator[tuple[Table, Service]]:
    if file.suffix.lower() == ".epw":
        yield read_epw(file)
        return
    for table in read_tables(file, **options):
        service = recognise(table)
        yield service.relabel(table), service


def _merged(parts: list[Part], zone: str | None) -> pd.DataFrame:
    """Tables of different layouts may follow one another or complete one another, but not clash."""
    frames = [part.frame.tz_convert(zone or parts[0].frame.index.tz) for part in parts]
    merged = frames[0]
    for part, frame in zip(parts[1:], frames[1:], strict=True):
        for name in frame.columns.intersection(merged.columns):
            old, new = merged[name].dropna().index, frame[name].dropna().index
            if len(old) and len(new) and min(old[-1], new[-1]) > max(old[0], new[0]):
                raise ValueError(
                    f"{part.source} and another table both give {name} for the same days; "
                    "read one at a time (--sheet picks one of a workbook)"
                )
        merged = merged.combine_first(frame)
    return merged.rename_axis("time")
