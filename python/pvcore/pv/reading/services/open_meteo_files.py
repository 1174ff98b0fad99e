"""Open-Meteo's downloads. CSV and workbooks are put back into the form of its JSON reply."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pvcore.files import Table, plain
from pvcore.files.tables.json_tables import parse_json
from pvcore.files.tables.reading import Grid, TableOptions, table_of
from pvcore.files.tables.sources import is_json
from pvcore.pv.reading import open_meteo
from pvcore.pv.reading.conventions import Service
from pvcore.pv.reading.open_meteo import Reply
from pvcore.pv.reading.options import ReadOptions, several_locations
from pvcore.pv.reading.services.known import location_of, number_of
from pvcore.pv.reading.times.zones import fixed, named_zone
from pvcore.pv.stamps import DAY, HOUR, usual_step

_HEADERS = "location_id|time|current_weather_time"  # the first name of each block
_MARK = "utc_offset_seconds"


def from_json(name: str, data: bytes) -> list[Reply]:
    """The reply for each place, if this is one."""
    start = data[:1000]
    is_error = re.search(rb'"error": ?true', start) and b'"reason"' in start
    if not is_json(data) or not (is_error or _MARK.encode() in data):
        return []
    try:
        places = open_meteo.replies(data)
    except ValueError as refusal:
        if not re.search("answered|no data", str(refusal)):
            parse_json(name, data)  # which says where it is damaged
        raise ValueError(f"{name}: {refusal}") from None
    wrapped = [x for place in places for x in place.values() if isinstance(x, dict) and _MARK in x]
    return [x for x in wrapped or places if any(block in x for block in open_meteo.BLOCKS)]


def from_grid(grid: Grid, options: TableOptions) -> list[Reply]:
    """Likewise: a table of places, then a table for each step."""
    rows = [row for row in grid.head if any(row)]
    at = next((i for i, row in enumerate(rows[:10]) if _MARK in map(_key, row)), None)
    if at is None:
        return []
    keys, places = list(map(_key, rows[at])), {}
    for row in rows[at + 1 :]:
        if re.fullmatch(_HEADERS, plain(row[0])):
            break
        place: Reply = dict(zip(keys, row, strict=False))
        if _MARK in place:
            place[_MARK] = number_of(
                re.sub(r"[., ](?=\d{3}$)", "", place[_MARK]), "offset from UTC"
            )
            places[place.get("location_id", "0")] = place
    for table in filter(None, (table_of(block, options) for block in grid.blocks(_HEADERS))):
        if not table.find("time"):
            continue
        ids = np.array(table.text("location_id") if table.find("location_id") else [])
        for key, place in places.items():
            own = table.take(ids == key) if len(ids) else table
            for block, arrays, units in _blocks(own):
                place[block], place[f"{block}_units"] = arrays, units
    return [x for x in places.values() if any(block in x for block in open_meteo.BLOCKS)]


def tables_of(name: str, places: list[Reply], options: ReadOptions) -> list[tuple[Table, Service]]:
    """The finest block that has light, and the hours' other weather beside quarter-hours."""
    reply, others = _chosen(name, places, options.location)
    present = [block for block in open_meteo.BLOCKS if isinstance(reply.get(block), dict)]
    main = open_meteo.best_block(reply)
    blocks = [main, "hourly"] if main == "minutely_15" and "hourly" in present else [main]
    try:
        frames = {block: _weather(reply, block, options) for block in blocks}
    except ValueError as damage:
        raise ValueError(f"{name}: {damage}") from None
    if blocks[1:]:
        frames["hourly"] = frames["hourly"].drop(columns=frames[main].columns, errors="ignore")
    frames = {block: frame for block, frame in frames.items() if block == main or frame.shape[1]}
    left_out = (*others, *(f"the {block} block" for block in present if block not in frames))
    zone = fixed(float(reply.get(_MARK) or 0) / 3600)
    if main == "daily":
        zone = named_zone(str(reply.get("timezone"))) or zone  # type: ignore[assignment]
    location = location_of(reply.get("latitude"), reply.get("longitude"))
    found = []
    for block, frame in frames.items():
        columns = {key: pa.array(values) for key, values in frame.items()}
        columns["time"] = pa.array(frame.index.date if block == "daily" else frame.index)
        table = Table(name, columns, np.arange(len(frame)) + 1, notes=_merges(reply, block))
        label = frame.attrs["label"]
        found.append(
            (table, Service("Open-Meteo", zone, label, 0, False, True, location, left_out))
        )
    return found


def _blocks(table: Table) -> Iterator[tuple[str, dict[str, Any], dict[str, str]]]:
    """A table under the reply's name for its step, unless it is one row of current weather."""
    stamps = table.times("time")
    table, stamps = table.take(stamps.notna()), stamps.dropna()
    names = [name for name in table.names if plain(name) not in ("time", "location_id")]
    is_daily = any(re.search(r"_(sum|max|min|mean)\b|^sun(rise|set)", plain(x)) for x in names)
    if stamps.nunique() < 2 and not (is_daily and len(stamps)):
        return
    step = usual_step(stamps) if stamps.nunique() > 1 else DAY
    in_order = np.unique(stamps.asi8, return_index=True)[1]
    stamps = stamps[in_order]
    wall = np.datetime_as_string(stamps.tz_localize(None).to_numpy(), "s")
    arrays: dict[str, Any] = {"time": stamps.as_unit("s").asi8 if stamps.tz else wall.tolist()}
    units = {}
    for name in names:
        key, _, unit = name.partition("(")
        key, unit = _key(key), unit.rstrip(")")
        if unit not in ("iso8601", "unixtime") and table.kind(name).name in ("NUMBER", "EMPTY"):
            arrays[key], units[key] = (
                table.numbers(name)[in_order],
                unit or table.units.get(name, ""),
            )
    yield "daily" if step >= DAY else "hourly" if step >= HOUR else "minutely_15", arrays, units


def _key(name: str) -> str:
    return plain(name).replace(" ", "_")


def _chosen(name: str, places: list[Reply], wanted: str | None) -> tuple[Reply, list[str]]:
    if len(places) == 1:
        return places[0], []
    by_id = {str(place.get("location_id", i)): place for i, place in enumerate(places)}
    names = {x: f"{x} at {y.get('latitude')}, {y.get('longitude')}" for x, y in by_id.items()}
    if wanted not in by_id:
        raise several_locations(name, map(repr, names.values()))
    return by_id[wanted], [f"location {text}" for key, text in names.items() if key != wanted]


def _weather(reply: Reply, block: str, options: ReadOptions) -> pd.DataFrame:
    """With any variable that is asked for by the service's own name, such as one model's."""
    frame = open_meteo.weather_of(reply, block)
    keys = {plain(own.partition("(")[0]) for own in (options.inputs or {}).values()}
    if asked := [key for key in keys if key in reply[block] and key not in ("time", *frame)]:
        for key, values in open_meteo.values_of(reply, block).filter(asked).items():
            frame[key] = values
    return frame


def _merges(reply: Reply, block: str) -> tuple[str, ...]:
    variables = [open_meteo.Variable.of(key) for key in reply[block]]
    models = list(dict.fromkeys(each.model for each in variables if each.model))
    members, leads = {each.member for each in variables}, {each.lead_days for each in variables}
    notes = [f"the mean of the models {', '.join(models)}"] * (len(models) > 1)
    notes += [f"the mean of {len(members)} members"] * (len(members) > 1)
    notes += ["of several lead times, the shortest"] * (len(leads) > 1)
    return tuple(notes)
