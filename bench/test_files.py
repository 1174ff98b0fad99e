"""`pv.read` beside pandas and pvlib, and model files beside pickle.

Each peer is told the format, the columns and their units, which `pv.read` has to find, and gives
the same zoned table of power, energy and weather. pandas runs on its default engine and on Arrow's,
and the faster counts. `pv.read` parses with Arrow too, so it cannot be twice as fast as that: one
figure gives Arrow's share of its time. On a small file, its time is that of finding the layout.
Ten million rows take from 10 to 17 times as long as one million, with the cost of fresh memory.

`save` also computes a checksum and waits for the disk, and `load` checks the checksum and every
index. pickle does none of that.
"""

import gzip
import hashlib
import os
import pickle
import subprocess
import sys
import timeit
import zipfile
from functools import cache, partial

import numpy as np
import pandas as pd
import pyarrow.csv
import pytest
from pvlib import iotools
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor

import pvcore
from bench.command_peers import PLACE
from bench.plant_peers import Boosted
from pvcore import pv

ZONE = "Europe/Amsterdam"
ISO, GERMAN = "ISO dates", "31.01.2024 and decimal commas"
SPELLINGS = {
    ISO: {"date_format": "%Y-%m-%d %H:%M:%S"},
    GERMAN: {"date_format": "%d.%m.%Y %H:%M", "sep": ";", "decimal": ","},
}
# The rows, and the minutes of each.
SIZES = {"a day": (96, 15), "a year": (35_040, 15), "a million rows": (10**6, 1)}
FORESTS = {f"a forest of {rows:,} rows": rows for rows in (200, 2000, 20_000)}
slow = partial(pytest.param, marks=pytest.mark.slow)


@pytest.fixture
def race(race, request):
    """Calls of a few milliseconds need more rounds for a steady best."""
    return partial(race, rounds=5 if "million" in request.node.name else 20)


def readings(rows, minutes):
    """On a wall clock, which skips an hour in spring and repeats one in autumn."""
    times = pd.date_range("2001-01-13", periods=rows, freq=f"{minutes}min", tz=ZONE, name="Time")
    light = np.maximum(-np.cos(np.arange(rows) * minutes / 720 * np.pi), 0)
    light *= np.random.default_rng(0).uniform(300, 1000, rows)
    columns = {"Power (W)": 4 * light, "Irradiance (W/m2)": light}
    return pd.DataFrame(columns, times.tz_localize(None)).round(1)


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    @cache
    def written(size, spelling):
        path = tmp_path_factory.mktemp("export") / "export.csv"
        readings(*SIZES[size]).to_csv(path, **SPELLINGS[spelling])
        return path

    return written


@pytest.fixture
def arrow_threads(threads):
    before = pyarrow.cpu_count()
    pyarrow.set_cpu_count(threads)
    yield
    pyarrow.set_cpu_count(before)


def by_hand(table, size):
    table = table.set_index("Time") if "Time" in table else table
    table = table.tz_localize(ZONE, ambiguous=~table.index.duplicated())
    power = table["Power (W)"] / 1000
    energy = power * (SIZES[size][1] / 60)
    return pd.DataFrame({"ghi": table["Irradiance (W/m2)"], "power": power, "energy": energy})


def read_csv(path, size, spelling, engine):
    options = {"parse_dates": ["Time"], **SPELLINGS[spelling]}
    if (spelling, engine) == (ISO, "pyarrow"):  # which finds these dates faster by itself
        options = {}
    return by_hand(pd.read_csv(path, engine=engine, **options), size)


def same(ours, theirs):
    assert (ours.index == theirs.index).all()
    np.testing.assert_allclose(ours, theirs[ours.columns])


@pytest.mark.usefixtures("arrow_threads")
@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("size", ["a day", "a year", slow("a million rows")])
def test_csv(race, export, size, spelling):
    path = export(size, spelling)
    engines = {"pandas": "c", "pandas on Arrow": "pyarrow"}
    peers = {name: partial(read_csv, path, size, spelling, x) for name, x in engines.items()}
    race(f"pv.read, CSV of {size} with {spelling}", lambda: pv.read(path, ZONE), peers, agree=same)


@pytest.mark.slow
def test_csv_beside_the_default_engine(race, export):
    path = export("a million rows", ISO)
    race(
        f"pv.read, CSV of a million rows with {ISO}, beside pandas' default engine",
        lambda: pv.read(path, ZONE),
        {"pandas": lambda: read_csv(path, "a million rows", ISO, "c")},
        agree=same,
        rounds=3,
    )


@pytest.mark.usefixtures("arrow_threads")
@pytest.mark.parametrize("size", ["a day", "a year", slow("a million rows")])
def test_parquet(race, tmp_path, size):
    path = tmp_path / "export.parquet"
    readings(*SIZES[size]).to_parquet(path)
    peers = {"pandas": lambda: by_hand(pd.read_parquet(path), size)}
    race(f"pv.read, Parquet of {size}", lambda: pv.read(path, ZONE), peers, agree=same)


@pytest.mark.parametrize("size", ["a day", slow("a year")])
def test_workbook(race, tmp_path, size):
    path = tmp_path / "export.xlsx"
    readings(*SIZES[size]).to_excel(path)
    peers = {"pandas on calamine": lambda: by_hand(pd.read_excel(path, engine="calamine"), size)}
    race(f"pv.read, a workbook of {size}", lambda: pv.read(path, ZONE), peers, agree=same)


@pytest.mark.parametrize(
    ("service", "reader"),
    [
        ("NSRDB", iotools.read_nsrdb_psm4),
        ("PVGIS", iotools.read_pvgis_hourly),
        ("TMY3", iotools.read_tmy3),
    ],
)
def test_weather_service(race, data, service, reader):
    path = data / f"exports/{service.lower()}.csv"
    race(
        f"pv.read, a year from {service}",
        lambda: pv.read(path),
        {"pvlib": lambda: reader(path)[0]},
        agree=lambda ours, theirs: np.testing.assert_allclose(ours, theirs[ours.columns]),
    )


def best_seconds(call, rounds=5):
    return min(timeit.repeat(call, number=1, repeat=rounds))


@pytest.mark.slow
def test_growth_and_arrow_s_share(figure, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    header, day = readings(1440, 1).to_csv().split("\n", 1)
    seconds = []
    for rows in (10**7, 10**6):
        dates = pd.date_range("2001-01-13", periods=rows // 1440).strftime("%Y-%m-%d")
        path = tmp_path / f"{rows}.csv"
        path.write_text("".join([header, "\n", *(day.replace(dates[0], date) for date in dates)]))
        seconds.append(best_seconds(partial(pv.read, path, ZONE)))
    ten, one = seconds
    case = "pv.read, ten million rows over one million"
    figure(case, ten / one, at_most=12, unit="×", timed=True)
    arrow = best_seconds(
        lambda: pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False))
    )
    case = "pv.read, a million rows: time that Arrow alone needs to parse them"
    figure(case, 100 * arrow / one, unit="%", timed=True)


@cache
def models(name):
    """Ours and its peer, and a function that gives the predictions of such a pair."""
    if name == "a plant model":
        site, weather, power = pv.demo_plant()
        weather, day = weather.loc["2012"], weather.loc["2013-06-13"]
        fitted = pv.PlantModel(site).fit(weather, power), Boosted(PLACE, weather, power, 1)
        return fitted, lambda ours, theirs: (
            ours.predict(day).mean(),
            theirs.quantiles(day, 1)[0.5],
        )
    X, y = make_friedman1(FORESTS[name], 8, noise=1, random_state=0)
    peer = RandomForestRegressor(min_samples_leaf=5, max_features=1 / 3)
    fitted = pvcore.ForestRegressor().fit(X, y), peer.fit(X, y)
    return fitted, lambda ours, theirs: (ours.predict(X[:99]), theirs.predict(X[:99]))


@pytest.mark.parametrize("name", [*map(slow, FORESTS), slow("a plant model")])
@pytest.mark.parametrize("job", ["save", "load"])
def test_model_files(race, tmp_path, job, name):
    (ours, theirs), answers = models(name)
    our_file, their_file = tmp_path / "model.pvcore", tmp_path / "model.pickle"

    def dump():
        with their_file.open("wb") as stream:
            pickle.dump(theirs, stream, pickle.HIGHEST_PROTOCOL)

    def load():
        with their_file.open("rb") as stream:
            return pickle.load(stream)

    def agree(*_):
        np.testing.assert_allclose(answers(pvcore.load(our_file), load()), answers(ours, theirs))

    calls = {"save": (partial(pvcore.save, ours, our_file), dump)}
    calls["load"] = partial(pvcore.load, our_file), load
    for save in calls["save"]:
        save()
    race(f"pvcore.{job}, {name}", calls[job][0], {"pickle": calls[job][1]}, agree=agree)


@pytest.mark.slow
def test_the_checksum_s_share(figure, tmp_path):
    name, path = list(FORESTS)[-1], tmp_path / "model.pvcore"
    save = best_seconds(partial(pvcore.save, models(name)[0][0], path))
    checksum = best_seconds(partial(hashlib.sha256, path.read_bytes()))
    for job, seconds in {"save": save, "load": best_seconds(partial(pvcore.load, path))}.items():
        case = f"pvcore.{job}, {name}: time spent on SHA-256"
        figure(case, 100 * checksum / seconds, unit="%", timed=True)


def write_too_large(path):
    row, header = b"2024-01-13,1\n", b"Time,Power (W)\n"
    if path.suffix == ".csv":
        path.write_bytes(header)
        os.truncate(path, 3 * 10**9)
    elif path.suffix == ".gz":  # the members of a gzip file follow one another
        path.write_bytes(gzip.compress(header) + gzip.compress(row * 10**6) * 200)
    elif path.suffix == ".zip":
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open("export.csv", "w") as stream,
        ):
            stream.writelines([header] + [row * 10**6] * 51)
    else:
        pd.DataFrame({"Power (W)": np.zeros(51 * 10**6, np.int8)}).to_parquet(path)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")
def test_files_past_the_limits(figure, tmp_path):
    import resource

    def refuse(path):
        result = subprocess.run(
            [sys.executable, "-m", "pvcore", "check", path, "--lat=0", "--lon=0"],
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2),
        )
        assert result.returncode == 2 and "the limit of" in result.stderr, result.stderr

    paths = [tmp_path / f"export.{suffix}" for suffix in ("csv", "csv.gz", "zip", "parquet")]
    for path in paths:
        write_too_large(path)
    seconds = [best_seconds(partial(refuse, path), rounds=1) for path in paths]
    case = "Slowest refusal of a file past the limits, under a 2 GB memory cap"
    figure(case, max(seconds), at_most=5, unit="s", timed=True)
