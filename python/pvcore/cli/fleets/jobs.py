"""What a worker does for one plant, from its files. Models never travel between processes."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pvcore
from pvcore import pv
from pvcore.cli.fleets.entries import Entry
from pvcore.cli.output import progress_bar
from pvcore.cli.plants import Reader, load_plant
from pvcore.pv.fleets.members import Member
from pvcore.pv.fleets.workers import Outcome, run_each
from pvcore.pv.reading.reader import files_of


class Fitted(NamedTuple):
    status: str
    size: float  # kW
    notes: list[str]


def run(
    label: str, job: Callable[..., Any], entries: list[Entry], jobs: int | None, address: str | None
) -> Iterator[Outcome]:
    """`job(entry, threads)` for each plant, here or on the Dask cluster at `address`."""
    tasks = ((entry.name, partial(job, entry)) for entry in entries)
    with _cluster(address) if address else contextlib.nullcontext(), progress_bar(label) as bar:
        yield from run_each(tasks, len(entries), jobs, bar)


def fit_plant(entry: Entry, threads: int, *, folder: Path) -> Fitted:
    """Saves the plant's model, unless the saved one came from the same files and settings."""
    paths = history_files(entry)
    source, target = _fingerprint(entry, paths), entry.model_file(folder)
    with contextlib.suppress(ValueError, FileNotFoundError):  # damaged, or not there yet
        saved = pvcore.load(target)
        if getattr(saved, "source_", None) == source:
            return Fitted("unchanged", saved.physics_.size, [])
    notes: list[str] = []
    reader = replace(Reader.of(entry.site, entry.weather), notes=notes.append)
    model = pv.PlantModel(entry.site, n_jobs=threads).fit(*reader.history(paths, entry.production))
    vars(model).update(n_jobs=None, reading_=reader.habits(), source_=source)
    pvcore.save(model, target)
    return Fitted("fitted", model.physics_.size, notes + [x.message for x in model.findings_])


def predict_plant(entry: Entry, threads: int, *, folder: Path, weather: list[Path]) -> Member:
    """From `weather`, or else from the plant's own forecast file."""
    if not weather and "forecast" not in entry.files:
        raise ValueError("it has no weather ahead; give a file, or fill a column headed 'forecast'")
    model, reader = saved_plant(entry, threads, folder)
    return Member.of(model, reader.weather(weather or [entry.files["forecast"]]))


def history_files(entry: Entry) -> list[Path]:
    if "production" not in entry.files:
        raise ValueError("the table gives no production file for it")
    return [entry.files[key] for key in ("production", "weather") if key in entry.files]


def saved_plant(entry: Entry, threads: int, folder: Path) -> tuple["pv.PlantModel", Reader]:
    """The plant's model, and a reader of its files that keeps quiet."""
    if not entry.model_file(folder).exists():
        raise ValueError(f"it has no model in {folder}; run `pvcore fleet fit`")
    model, reader = load_plant(entry.model_file(folder), entry.weather)
    if model.site != entry.site:
        raise ValueError("its site in the table has changed; run `pvcore fleet fit` again")
    model.n_jobs = threads
    return model, replace(reader, notes=lambda _: None)


def _fingerprint(entry: Entry, paths: list[Path]) -> str:
    """Of contents rather than dates or places, so that a copied folder is not fitted again."""
    parts: list[object] = [vars(entry.site), entry.production, entry.weather]
    for path in paths:
        for file in files_of(path):
            with file.open("rb") as stream:
                parts.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[None]:
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: pip install 'pvcore[dask]'") from None
    with Client(address), joblib.parallel_config(backend="dask"):
        yield
