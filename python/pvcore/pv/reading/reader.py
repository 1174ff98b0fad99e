"""`pv.read`: files in, one table of weather and production out."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

import pandas as pd

from pvcore._units import ELECTRIC, Unit, require_unit, split_unit
from pvcore._words import counted
from pvcore.files import Kind, Table, is_table_name, is_total
from pvcore.files.tables.reading import TableOptions, grids_in, table_of, tables_in
from pvcore.files.tables.sources import contents
from pvcore.pv.reading import merging, runs, weather
from pvcore.pv.reading.conventions import Service
from pvcore.pv.reading.headings import headings_of, matching
from pvcore.pv.reading.interpreting import Content, interpret, summary
from pvcore.pv.reading.options import NothingToReadError, ReadOptions, TooFewRowsError, listed
from pvcore.pv.reading.production.measuring import UnclearCounterError, measure
from pvcore.pv.reading.services import epw, open_meteo_files
from pvcore.pv.reading.services.known import recognise
from pvcore.pv.reading.stated_units import with_legend, with_units_of_rows
from pvcore.pv.reading.times.dating import DatedTable, dated
from pvcore.pv.site import Site
from pvcore.pv.stamps import LABELS

Source = tuple[Table, Service]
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
    units: Mapping[str, str] | None = None,
    location: str | None = None,
    devices: bool = False,
    add_files: bool = False,
    decimal: str | None = None,
    day_first: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Reads a monitoring portal's export or a weather service's file, as downloaded.

    Parameters
    ----------
    path
        A CSV, JSON, Parquet or EPW file or a workbook, or an archive of them. Several files, such
        as monthly exports, are given as a list, a folder or a pattern like "exports/*.csv".
    tz
        The zone of stamps for which the file states none, and of the result.
    column
        The production column, or several to add up, or a pattern such as "INV*". In a long table
        it also picks the entity, the plant or the inverter. An empty list reads the weather alone.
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
    units
        Of weather whose heading states none, or an impossible one, such as ``{"ghi": "kW/m2"}``.
    location
        The station or location number, in a file with the weather of several.
    devices
        Whether to give a column of mean power (kW) for each device, in place of the usual table.
        A total of the devices is left out.
    add_files
        Whether files that overlap in time are of different inverters, to be added up.
    decimal, day_first, sheet, encoding
        As for `pvcore.files.read_tables`.

    Returns
    -------
    pandas.DataFrame
        Indexed by the start of each interval. It has any weather under pvlib's names and in its
        units, and any production as `power` (kW) and `energy` (kWh). `attrs["reading"]` says in one
        line how the file was read. What a file leaves open is a ValueError that names the option.
        Forecast runs, in a file or as a folder of downloads, repeat times and add `issued`.
    """
    if label not in (None, *LABELS):
        raise ValueError(f"label must be 'start', 'end' or 'instant', not {label!r}")
    zone = None if tz is None else Site(0, 0, tz).tz  # a site checks the name
    options = ReadOptions(
        columns=[column] if isinstance(column, str) else column,
        unit=None if unit is None else require_unit(unit, *ELECTRIC),
        counter=counter,
        label=label,
        inputs=inputs if inputs is None or isinstance(inputs, Mapping) else {x: x for x in inputs},
        units=_checked(units or {}),
        location=None if location is None else str(location),
        devices=devices,
        add_files=add_files,
    )
    if devices:
        options = replace(options, inputs={})
    spelling = TableOptions(decimal, day_first, sheet, encoding, times_down=True)
    found, passed_over = _read_all(files_of(path), spelling, options, zone, time)
    contents = [content for _, content in found]
    if contents[1:] and not all(content.frame.index.is_unique for content in contents):
        raise ValueError("forecast runs must all have the same columns, and be read by themselves")
    frame, sums = merging.merged(contents, options, zone or contents[0].frame.index.tz)
    _require_inputs(frame, contents, options)
    frame = frame.rename_axis("time")
    frame.attrs["label_stated"] = any(table.label is not None for table, _ in found)
    frame.attrs["shown"] = {"counter": contents[0].counter, "label": contents[0].rows.label}
    frame.attrs["headings"] = sorted({name for each, _ in found for name in each.table.names})
    if places := [table.service.location for table, _ in found if table.service.location]:
        frame.attrs["location"] = places[0]
    phrases = [summary(table, content) for table, content in found] + sums
    phrases += [f"Nothing to read in {', '.join(passed_over)}."] * bool(passed_over)
    frame.attrs["reading"] = " ".join(phrases)
    logging.getLogger("pvcore").info(frame.attrs["reading"])
    return frame


def read_columns(
    table: Table, tz: str | None, unit: Unit | None, label: str | None = None
) -> tuple[pd.DataFrame, str]:
    """Every column of a table as mean power in kW, but for remarks and sums; and a line on it.

    The names lose their units. A table without times raises `NothingToReadError`.
    """
    whole = dated([(with_legend(table), Service())], tz, None)
    whole = replace(whole, table=with_units_of_rows(whole.table), label=label or whole.label)
    rows = whole.placed()
    try:
        found = {
            split_unit(heading.name)[0] or heading.name: measure(rows, heading, unit, None)
            for heading in headings_of(rows.table)
            if rows.table.kind(heading.name) is not Kind.WORD and not is_total(heading.words)
        }
    except UnclearCounterError as doubt:
        raise ValueError(f"{str(doubt).partition(';')[0]}; give it as power, in kW") from None
    if not found:
        raise ValueError(f"{table.source} has no numbers beside its times")
    powers = {name: each.frame["power"] for name, each in found.items()}
    columns = f"{counted(len(found), 'column')}, such as {next(iter(found.values()))}"
    return pd.concat(powers, axis=1, sort=True), f"Read {table.source}: {rows.pace}; {columns}."


def require_rows(path: Path, encoding: str | None) -> None:
    """Raise `TooFewRowsError` if the file is empty, or has only its headings."""
    spelling = TableOptions(None, None, None, encoding)
    if not any(len(x) for name, data in contents(path) for x in tables_in(name, data, spelling)):
        raise TooFewRowsError(f"{path} has no rows of data") from None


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


def _require_inputs(frame: pd.DataFrame, contents: list[Content], options: ReadOptions) -> None:
    if lacking := [name for name in options.inputs or [] if name not in frame]:
        unused = dict.fromkeys(name for content in contents for name in content.left_out)
        advice = f"; name its column with --inputs {lacking[0]}=NAME, among {listed(unused)}"
        raise ValueError(
            f"{contents[0].rows.table.source} has no {' and no '.join(lacking)}, which is needed"
            + (advice if unused else "")
        )


def _checked(units: Mapping[str, str]) -> Mapping[str, str]:
    for name, unit in units.items():
        if name not in weather.QUANTITIES:
            raise ValueError(f"units may be given for {listed(weather.QUANTITIES)}, not {name!r}")
        require_unit(unit, *weather.QUANTITIES[name], name=f"the unit of {name}")
    return units


def _read_all(
    files: list[Path],
    spelling: TableOptions,
    options: ReadOptions,
    zone: str | None,
    time: str | None,
) -> tuple[list[tuple[DatedTable, Content]], list[str]]:
    """What each layout and device holds, and the names of the tables that hold nothing."""
    layouts: dict[tuple[object, ...], list[Source]] = {}
    refusals: dict[str, ValueError] = {}
    empty = []
    for name, data in (each for file in files for each in contents(file)):
        sources = [each for each in _sources(name, data, spelling, options) if len(each[0])]
        if not sources:
            empty.append(name)
        for table, service in sources:
            key = (frozenset(table.names), frozenset(table.units.items()), service.name)
            layouts.setdefault(key, []).append((table, service))
    found = []
    headings = [sources[0][0].names for sources in layouts.values()]
    for sources in layouts.values():
        tables = [table for table, _ in sources]
        try:
            own = _for_layout(options, tables[0].names, headings)
            found += _of_layout(sources, own, zone, time)
        except NothingToReadError as refusal:
            refusals[tables[0].source] = refusal
    if not found and not refusals:
        raise TooFewRowsError(f"{empty[0]} has no rows of data")
    if not found:  # a table with columns to choose from is likelier meant than a cover sheet
        raise max(refusals.values(), key=lambda refusal: "--column" in str(refusal))
    return found, [*refusals, *empty]


def _of_layout(
    sources: list[Source], options: ReadOptions, zone: str | None, time: str | None
) -> list[tuple[DatedTable, Content]]:
    if forecasts := runs.of_columns(sources, options, zone, time):
        return [forecasts]
    whole, tables = dated(sources, zone, time), [table for table, _ in sources]
    devices = merging.by_device(whole, tables)
    if devices[1:] and (forecasts := runs.of_downloads(whole, tables, options)):
        return [forecasts]
    return [(device, interpret(device, options)) for device in devices]


def _for_layout(options: ReadOptions, own: list[str], layouts: list[list[str]]) -> ReadOptions:
    """Without the wanted columns that only tables of another layout have."""
    wanted = options.columns or []
    ours = [x for x in wanted if matching(x, own) or not any(matching(x, y) for y in layouts)]
    return replace(options, columns=ours) if wanted else options


def _sources(
    name: str, data: bytes, spelling: TableOptions, options: ReadOptions
) -> Iterator[Source]:
    if PurePath(name).name.startswith("Metadaten_"):  # the notes in DWD's archives
        return
    if epw.is_epw(name, data):
        yield epw.read_epw(name, data)
        return
    if places := open_meteo_files.from_json(name, data):
        yield from open_meteo_files.tables_of(name, places, options)
        return
    grids = grids_in(name, data, spelling)
    tables = [] if grids else tables_in(name, data, spelling)
    for grid in grids:
        if places := open_meteo_files.from_grid(grid, spelling):
            yield from open_meteo_files.tables_of(grid.name, places, options)
        elif table := table_of(grid, spelling):
            tables.append(table)
    sources = [recognise(with_legend(table)) for table in tables]
    # Beside its weather, a service's reply lists such things as its stations.
    served = [each for each in sources if each[1].is_weather and not grids]
    yield from served or sources
