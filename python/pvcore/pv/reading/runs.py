"""Files of forecast runs: a column says when each row was issued, or each file is one download."""

import re
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from pvcore._words import counted
from pvcore.files import Kind, Table
from pvcore.pv.quality.forecast_runs import ISSUE_WORDS, ISSUED, MEMBER, SPREAD, without_members
from pvcore.pv.reading.conventions import Service
from pvcore.pv.reading.headings import headings_of
from pvcore.pv.reading.interpreting import Content, interpret
from pvcore.pv.reading.options import ReadOptions
from pvcore.pv.reading.production.choice import likeliest
from pvcore.pv.reading.times.dating import DatedTable, dated
from pvcore.pv.stamps import DAY, intervals, localize, ticks

LONGEST_DOWNLOAD = 45 * DAY
_MEMBER = re.compile(r"(ensemble )?member|reali[sz]ation")
_STAMP_IN_NAME = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)"
    r"(?:[_ .-]?[Tt]?([0-2]\d)[-_.:h]?([0-5]\d)?(?:[-_.:]?\d\d)?([Zz](?![a-z])|[_ -]?(?i:UTC))?)?"
    r"(?!\d)"
)

Runs = tuple[DatedTable, Content]


def of_columns(
    sources: list[tuple[Table, Service]], options: ReadOptions, zone: str | None, time: str | None
) -> Runs | None:
    """The runs or members of tables that have a column for them."""
    joined, names = Table.join([table for table, _ in sources]), {}
    for heading in headings_of(joined):
        if ISSUE_WORDS.fullmatch(heading.words) and _holds_times(joined, heading.name):
            names[ISSUED] = heading.name
        elif _MEMBER.fullmatch(heading.words):
            names[MEMBER] = heading.name
    dates = sum(_holds_times(joined, name) for name in joined.names) if ISSUED in names else 0
    if not names or time in names.values() or (ISSUED in names and dates < 2):
        return None
    rest = [
        (replace(x, columns={k: v for k, v in x.columns.items() if k not in names.values()}), own)
        for x, own in sources
    ]
    whole, labels = dated(rest, zone, time), pd.DataFrame(index=range(len(joined)))
    if ISSUED not in names and whole.stamps.is_unique:
        return None
    if ISSUED in names:
        issued = joined.times(names[ISSUED])
        own = "UTC" if "utc" in names[ISSUED].lower() else whole.zone
        labels[ISSUED] = issued if issued.tz else localize(issued, own)
    if MEMBER in names:
        labels[MEMBER] = joined.cells(names[MEMBER]).to_pylist()
    return _read(whole, labels, options, "as the file says")


def _holds_times(table: Table, name: str) -> bool:
    """As dates, or as numbers such as 2024060106 and the seconds since 1970."""
    if table.kind(name) is Kind.DATE:
        return True
    try:
        return (
            table.is_numeric(name) and table.numbers(name)[0] > 1e7 and len(table.times(name)) > 0
        )
    except ValueError:
        return False


def of_downloads(whole: DatedTable, tables: list[Table], options: ReadOptions) -> Runs | None:
    """Files that tell different things of the same times, if each is a later forecast."""
    if likeliest(headings_of(whole.table), None) or options.columns or options.unit:
        return None
    sizes = list(map(len, tables))
    spans = (
        whole.stamps.to_series().groupby(np.repeat(range(len(sizes)), sizes)).agg(["min", "max"])
    )
    if (spans["max"] - spans["min"]).max() > LONGEST_DOWNLOAD:
        return None
    named = [_named_time(table.source, whole) for table in tables]
    issued, how = pd.DatetimeIndex(spans["min"]), "at their first rows"
    if None not in named:
        issued, how = pd.to_datetime(named, utc=True), "as their names say"
    if not issued.is_unique:
        return None
    issued = issued if issued.tz else localize(issued, whole.zone)
    return _read(whole, pd.DataFrame({ISSUED: issued.repeat(sizes)}), options, how)


def _named_time(source: str, whole: DatedTable) -> pd.Timestamp | None:
    found = _STAMP_IN_NAME.findall(PurePath(source).name)
    if len(found) != 1:
        return None
    year, month, day, hour, minute, utc = found[0]
    stamp = pd.to_datetime([f"{year}-{month}-{day} {hour or 0:0>2}:{minute or 0:0>2}"], "coerce")
    return None if stamp.hasnans else localize(stamp, "UTC" if utc else whole.zone)[0]


def _read(whole: DatedTable, labels: pd.DataFrame, options: ReadOptions, how: str) -> Runs:
    """In layers that each have every time once, so that units and steps show as in any table."""
    if options.inputs and MEMBER in labels:
        options = replace(options, inputs={k: v for k, v in options.inputs.items() if k != SPREAD})
    # A local hour that the clocks repeat is two times, told apart by its order within a run.
    runs = labels.groupby(list(labels), dropna=False).ngroup().to_numpy()
    times = ticks(whole.stamps)
    again = pd.Series(times).groupby([times, runs]).cumcount().to_numpy()
    order = np.lexsort((runs, times + again))
    _, firsts, counts = np.unique((times + again)[order], return_index=True, return_counts=True)
    picks = [order[firsts + np.minimum(depth, counts - 1)] for depth in range(counts.max())]
    layers = [interpret(whole.take(pick), options) for pick in picks]
    frame = pd.concat([layer.frame for layer in layers])
    rows = np.concatenate([_sources(whole, *each) for each in zip(picks, layers, strict=True)])
    frame = frame.assign(**{name: labels[name].array[rows] for name in labels})
    frame = without_members(frame[~pd.MultiIndex.from_arrays([frame.index, rows]).duplicated()])
    phrases = list(layers[0].phrases)
    if ISSUED in labels:
        frame = frame.sort_values(ISSUED, kind="stable")
        phrases.append(f"{counted(labels[ISSUED].nunique(), 'run')}, issued {how}")
    if MEMBER in labels:
        phrases.append(f"the mean of {counted(labels[MEMBER].nunique(), 'member')}")
    return whole, replace(layers[0], frame=frame.sort_index(kind="stable"), phrases=phrases)


def _sources(whole: DatedTable, pick: np.ndarray, layer: Content) -> np.ndarray:
    """The row of `whole` behind each row of a layer, which was read from the rows `pick`."""
    stamps = whole.stamps[pick]
    stamps = stamps if stamps.tz else localize(stamps, whole.zone)
    rows = pd.Series(pick, stamps)[stamps.notna() & ~stamps.duplicated()].sort_index()
    starts = intervals(rows.index, layer.rows.label, layer.rows.step)[0]
    return rows.to_numpy()[starts.get_indexer(layer.frame.index, method="nearest")]
