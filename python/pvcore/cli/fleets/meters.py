"""The plants' metered output, from their own files or from one table."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from pvcore.cli.fleets import jobs
from pvcore.cli.fleets.entries import Entry
from pvcore.cli.fleets.options import Workers
from pvcore.cli.fleets.terms import TimeTables
from pvcore.cli.output import note
from pvcore.cli.plants import Reader
from pvcore.pv.fleets.workers import failures_in_words
from pvcore.transport.labels import listed


def from_own_files(entries: list[Entry], workers: Workers) -> dict[str, pd.Series]:
    """In kW, by start-labelled time."""
    outcomes = list(jobs.run("Reading", _production, entries, workers.jobs, workers.scheduler))
    if failures := {x.name: x.failure for x in outcomes if x.failure is not None}:
        raise ValueError(failures_in_words(failures))
    return {x.name: x.result for x in outcomes}


def from_table(
    path: Path, unit: str | None, entries: list[Entry], tables: TimeTables
) -> pd.DataFrame:
    """Likewise, from a table with a column for each plant."""
    names = [entry.name for entry in entries]
    powers = tables.read(path, unit, names)
    if lacking := [name for name in names if name not in powers]:
        raise ValueError(f"{path} has no column for {listed(lacking)}")
    if unused := [name for name in powers if name not in names]:
        note(f"Not used in {path}: {listed(unused)}.")
    return powers


def _production(entry: Entry, threads: int) -> pd.Series:
    if "production" not in entry.files:
        raise ValueError("the table gives no production file for it")
    reader = replace(Reader.of(entry.site, entry.weather), notes=lambda _: None)
    return reader.production([entry.files["production"]], entry.production, None)["power"]
