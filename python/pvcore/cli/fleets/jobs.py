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
from pvcore.cli import fetching
from pvcore.cli.fleets.entries import Entry
from pvcore.cli.output import note, progress_bar, unlogged
from pvcore.cli.plants import Reader, load_plant, without_past_days
from pvcore.pv.fleets.members import Member
from pvcore.pv.fleets.workers import Outcome, run_each
from pvcore.pv.reading.reader import files_of

FETCHED_AT_ONCE = 200  # plants, whose past weather is held in memory

Cluster = tuple[int | None, str | None]  # the number of workers, and a scheduler's address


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


def run_on_history(
    label: str,
    job: Callable[..., Any],
    entries: list[Entry],
    need: Callable[..., Any],
    cluster: Cluster,
) -> Iterator[Outcome]:
    """As `run`. Weather is fetched here and not by the workers, so that sites share requests.

    `need` is a job that says what a plant without a weather file needs fetched, if anything.
    """
    needs, unsure = {}, [x for x in entries if set(x.files) - {"forecast"} == {"production"}]
    if unsure:
        needs = {str(x.name): x.result for x in run("Reading", need, unsure, *cluster) if x.result}
    if others := [entry for entry in entries if entry.name not in needs]:
        yield from run(label, job, others, *cluster)
    waiting = [entry for entry in entries if entry.name in needs]
    for first in range(0, len(waiting), FETCHED_AT_ONCE):
        batch = waiting[first : first + FETCHED_AT_ONCE]
        wanted = {entry.name: needs[entry.name] for entry in batch}
        weather = fetching.past_weather(wanted, lambda name, text: note(f"{name}: {text}"))
        yield from run(label, job, [replace(x, fetched=weather[x.name]) for x in batch], *cluster)


def fit_plants(entries: list[Entry], folder: Path, cluster: Cluster) -> Iterator[Outcome]:
    job, need = (partial(each, folder=folder) for each in (fit_plant, _need_to_fit))
    if not any(entry.weather.service for entry in entries):
        return run("Fitting", job, entries, *cluster)
    return run_on_history("Fitting", job, entries, need, cluster)


def fit_plant(entry: Entry, threads: int, *, folder: Path) -> Fitted:
    """Saves the plant's model, unless the saved one came from the same files and settings."""
    paths = history_files(entry) if "production" in entry.files or not entry.site.kwp else []
    source = _fingerprint(entry, paths)
    if unchanged := _unchanged(entry.model_file(folder), source):
        return unchanged
    notes: list[str] = []
    reader = _for_worker(Reader.of(entry.site, entry.weather), entry, notes.append)
    if paths:
        weather, power = reader.history(paths, entry.production)
        model = pv.PlantModel(entry.site, n_jobs=threads).fit(weather, power)
    else:
        model, power = pv.PlantModel.from_nameplate(entry.site), None
        model.service_ = entry.weather.service
    vars(model).update(
        n_jobs=None, reading_=reader.remembered(entry.production, power), source_=source
    )
    pvcore.save(model, entry.model_file(folder))
    status = "fitted" if model.learners_ else "nameplate"
    return Fitted(status, model.physics_.size, notes + [x.message for x in model.findings_])


def need_to_audit(entry: Entry, threads: int, *, folder: Path) -> fetching.Need | None:
    return _need(saved_plant(entry, threads, folder)[1], entry)


def with_forecasts(entries: list[Entry], folder: Path, days: int | None) -> list[Entry]:
    """With fetched weather for the plants that have no file of it, and that ask for the service."""

    def asks(entry: Entry) -> bool:
        with contextlib.suppress(ValueError, OSError):  # its worker will say what is wrong
            return bool(load_plant(entry.model_file(folder), entry.weather)[1].service)
        return False

    sites = {x.name: x.site for x in entries if "forecast" not in x.files and asks(x)}
    live = any(entry.measured is not None for entry in entries)
    weather = fetching.forecasts(sites, days, live) if sites else {}
    return [replace(entry, fetched=weather.get(entry.name)) for entry in entries]


def predict_plant(entry: Entry, threads: int, *, folder: Path, weather: list[Path]) -> Member:
    """From `weather`, or else from the plant's own forecast file, or what was fetched for it."""
    model, reader = saved_plant(entry, threads, folder)
    ahead = entry.fetched
    if ahead is None:
        if not weather and "forecast" not in entry.files:
            raise ValueError(
                "it has no weather ahead; give a file, fill a column headed 'forecast', "
                f"or give --weather {fetching.FORECASTS}"
            )
        ahead = reader.weather(weather or [entry.files["forecast"]])
    with unlogged():
        member = Member.of(model, ahead, entry.measured)
    return replace(member, forecast=without_past_days(member.forecast, ahead))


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
    return model, _for_worker(reader, entry, lambda _: None)


def _for_worker(reader: Reader, entry: Entry, notes: Callable[[str], None]) -> Reader:
    """A plant's own weather file comes before any service."""
    service = None if "weather" in entry.files else reader.service
    return replace(reader, notes=notes, service=service, fetched=entry.fetched)


def _need_to_fit(entry: Entry, threads: int, *, folder: Path) -> fetching.Need | None:
    if _unchanged(entry.model_file(folder), _fingerprint(entry, history_files(entry))):
        return None
    return _need(_for_worker(Reader.of(entry.site, entry.weather), entry, lambda _: None), entry)


def _need(reader: Reader, entry: Entry) -> fetching.Need | None:
    if not reader.service:
        return None
    return reader.need(reader.production(history_files(entry), entry.production, None)["power"])


def _unchanged(model_file: Path, source: str) -> Fitted | None:
    with contextlib.suppress(ValueError, FileNotFoundError):  # damaged, or not there yet
        saved = pvcore.load(model_file)
        if getattr(saved, "source_", None) == source:
            return Fitted("unchanged", saved.physics_.size, [])
    return None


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
