"""Each command as a whole process, imports included, beside the script that a user would write.

The scripts are those of the plant calls, between `pandas.read_csv` and `to_csv` or a pickle. The
one for `predict` loads only the three quantiles that it prints. Histories are Golden's hourly 2012,
repeated with fresh noise for ten years.
In a fit on ten years, three fifths of pvcore's time goes to growing forests.

`panel` and `compare` cannot be twice as fast on small tables: they import the same libraries as
their scripts, and that is most of their time.
"""

import io
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

import pvcore
from bench import command_peers as peers
from bench.plant_peers import Boosted
from pvcore import pv
from pvcore.cli.fleets.entries import read_entries
from pvcore.cli.plants import ProductionOptions, WeatherOptions

SITE, WEATHER, POWER = pv.demo_plant()
PLACE = f"--lat {SITE.latitude} --lon {SITE.longitude} --tz {SITE.tz}"
DAYS = {"two days": 2, "a month": 31, "a year": 365, "ten years": 3650}
PANEL = "panel days.csv --lat 39.7 --voc 41.3 --imp 11.7 --gamma -0.35"
COMPARE = "compare cases.csv --target y --models forest,network"


def sizes(*cases, quick=None):
    marked = [x if x == quick else pytest.param(x, marks=pytest.mark.slow) for x in cases]
    return pytest.mark.parametrize("size", marked)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # unless `threads` says more
        monkeypatch.setenv(variable, "1")


def python(line):
    command = [sys.executable, *line.split()]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def best_seconds(line):
    return min(timeit.repeat(lambda: python(line), number=1, repeat=5))


def table(text):
    return pd.read_csv(io.StringIO(text))


@pytest.fixture
def duel(race):
    """Races a command and a script. `agree` is given what they print."""

    def run(case, command, peer, script, agree, rounds=1, before=lambda: None):
        def ours():
            before()
            return python(f"-m pvcore {command}").stdout

        scripts = {peer: lambda: python(f"-m bench.command_peers {script}").stdout}
        race(f"pvcore {case}", ours, scripts, agree=agree, rounds=rounds)

    return run


def history(days, seed=0):
    """The weather and the power of `days` from May."""
    year = WEATHER.assign(power=POWER).loc["2012-05-01":].iloc[: 365 * 24]
    times = pd.date_range(year.index[0], periods=24 * days, freq="h", name="time")
    rows = year.iloc[np.arange(len(times)) % len(year)].set_axis(times)
    rows[["ghi", "power"]] *= np.random.default_rng(seed).lognormal(0, 0.03, (len(rows), 2))
    return rows[["ghi", "temp_air"]].round(1), rows["power"].round(3)


def write_history(size, share_on_the_25th=1.0):
    weather, power = history(DAYS[size])
    power = power.mask(power.index.day == 25, share_on_the_25th * power)
    weather.to_csv("weather.csv")
    power.rename("Power (kW)").to_csv("production.csv")
    return weather, power


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """A folder with a year's fit: ours, and the script's at 19 levels and at three."""
    folder, year = tmp_path_factory.mktemp("models"), history(365, seed=1)
    pvcore.save(pv.PlantModel(SITE).fit(*year), folder / "roof.pvcore")
    (folder / "roof.pickle").write_bytes(pickle.dumps(Boosted(peers.PLACE, *year, 1)))
    (folder / "band.pickle").write_bytes(pickle.dumps(Boosted(peers.PLACE, *year, 1, peers.BAND)))
    return folder


def alike(column):
    def agree(ours, theirs):
        ours, theirs = table(ours)[column], table(theirs)[column]
        assert len(ours) == len(theirs) and (ours - theirs).abs().mean() < 0.15 * theirs.mean()

    return agree


def fitted_alike(our_file, their_file):
    weather, _ = history(31, seed=2)
    ours = pvcore.load(our_file).predict(weather).quantile(0.5)
    theirs = peers.load(their_file).quantiles(weather, 1)[0.5]
    assert (ours - theirs).abs().mean() < 0.15 * theirs.mean()


@sizes("a month", "a year")  # on ten years, the script's search for shifts takes most of a minute
def test_check(duel, size):
    write_history(size, share_on_the_25th=0)

    def agree(ours, theirs):
        rows = sum(x["rows"] for x in json.loads(ours)["findings"] if x["kind"] == "outage")
        assert 0.5 < rows / table(theirs).set_index("kind")["rows"]["outage"] < 2

    files = "production.csv weather.csv"
    duel(f"check, {size}", f"check {files} {PLACE} --json", "pvanalytics", f"check {files}", agree)


@sizes("a month", "a year", "ten years")
def test_fit(duel, threads, size):
    write_history(size)
    duel(
        f"fit, {size}",
        f"fit production.csv weather.csv {PLACE} -o roof.pvcore",
        "LightGBM",
        "fit production.csv weather.csv roof.pickle",
        lambda *_: fitted_alike("roof.pvcore", "roof.pickle"),
    )


@sizes("two days", "a year", "ten years")
def test_predict(duel, threads, models, size):
    write_history(size)
    duel(
        f"predict, {size}",
        f"predict {models}/roof.pvcore weather.csv",
        "LightGBM",
        f"predict {models}/band.pickle weather.csv",
        alike("median_kw"),
    )


@sizes("a month", "a year")
def test_audit(duel, threads, models, size):
    write_history(size, share_on_the_25th=0.3)
    duel(
        f"audit, {size}",
        f"audit {models}/roof.pvcore production.csv weather.csv",
        "LightGBM and SciPy",
        f"audit {models}/roof.pickle production.csv weather.csv",
        alike("expected_kwh"),
    )


@sizes("a month", "a year")
def test_backtest(duel, threads, size):
    weather, _ = write_history(size)
    start = weather.index[len(weather) // 2].date()

    def agree(_, theirs):
        both = pd.read_csv("rows.csv"), table(theirs)
        errors = [(rows["median_kw"] - rows["actual_kw"]).abs().mean() for rows in both]
        assert errors[0] < 1.1 * errors[1] < 2 * errors[0]

    duel(
        f"backtest, the second half of {size}",
        f"backtest production.csv weather.csv {PLACE} --start {start} -o rows.csv",
        "LightGBM",
        f"backtest production.csv weather.csv {start}",
        agree,
    )


def write_fleet(count):
    write_history("a month")
    for name in range(count):
        history(31, seed=name)[1].rename("Power (kW)").to_csv(f"{name}.csv")
    plants = {"name": range(count), "lat": SITE.latitude, "lon": SITE.longitude, "tz": SITE.tz}
    files = {"production": [f"{name}.csv" for name in range(count)], "weather": "weather.csv"}
    pd.DataFrame(plants | files).to_csv("plants.csv", index=False)


@sizes(2, 10)
def test_fleet_fit(duel, threads, size):
    write_fleet(size)
    duel(
        f"fleet fit, {size} plants of a month each",
        "fleet fit plants.csv -o models",
        "LightGBM",
        "fleet_fit plants.csv .",
        lambda *_: fitted_alike(next(Path("models").glob("1-*")), "1.pickle"),
        before=lambda: shutil.rmtree("models", ignore_errors=True),
    )


def write_fitted_fleet(count, models):
    write_fleet(count)
    weather, _ = write_history("two days")
    for plant in read_entries(Path("plants.csv"), ProductionOptions(), WeatherOptions()):
        plant.model_file(Path()).hardlink_to(models / "roof.pvcore")
        Path(f"{plant.name}.pickle").hardlink_to(models / "roof.pickle")
    return weather.index


@sizes(2, 20)
def test_fleet_predict(duel, threads, models, size):
    write_fitted_fleet(size, models)
    duel(
        f"fleet predict, two days of {size} plants",
        "fleet predict plants.csv . weather.csv",
        "LightGBM and SciPy",
        "fleet_predict plants.csv . weather.csv",
        alike("median_kw"),
    )


@sizes(2, 20)
def test_fleet_allocate(duel, threads, models, size, monkeypatch):
    monkeypatch.setenv("POT_BACKEND_DISABLE_PYTORCH", "1")  # or POT would import it
    times, rng = write_fitted_fleet(size, models), np.random.default_rng(size)
    homes = [f"home {k}" for k in range(3 * size)]
    pd.DataFrame(rng.random((len(times), len(homes))), times, homes).round(3).to_csv("demand.csv")
    pd.DataFrame(rng.uniform(1, 9, (size, len(homes))), columns=homes).round(3).to_csv("costs.csv")
    duel(
        f"fleet allocate, two days of {size} plants and {len(homes)} consumers",
        "fleet allocate plants.csv . weather.csv --demand demand.csv --unit kW --costs costs.csv",
        "LightGBM and POT",
        "fleet_allocate plants.csv . weather.csv demand.csv costs.csv",
        alike("received_kwh"),
    )


def write_days(count):
    days = history(count)[0].resample("D").agg({"temp_air": "max", "ghi": "sum"})[:count]
    days = pd.DataFrame({"temp_max": days["temp_air"], "radiation_mj_m2": days["ghi"] * 0.0036})
    days.tz_localize(None).rename_axis("date").round(1).to_csv("days.csv")


@sizes("a month", "a year", "ten years", quick="a month")
def test_panel(duel, size):
    write_days(DAYS[size])

    def agree(ours, theirs):
        pd.testing.assert_frame_equal(table(ours), table(theirs), rtol=1e-3)

    duel(f"panel, {size}", PANEL, "pandas", "panel days.csv 39.7 41.3 11.7 -0.35", agree, rounds=2)


def write_cases(rows):
    X, y = make_friedman1(rows, 8, noise=1, random_state=0)
    pd.DataFrame(X).add_prefix("x").assign(y=y).round(4).to_csv("cases.csv", index=False)


@sizes(300, 3000, 30_000)
def test_compare(duel, threads, size):
    write_cases(size)

    def agree(ours, theirs):
        np.testing.assert_allclose(table(ours)["r2"], table(theirs)["r2"], atol=0.15)

    case = f"compare, a forest and a network on {size:,} rows"
    duel(case, COMPARE, "scikit-learn", "compare cases.csv y", agree)


@pytest.mark.slow
@pytest.mark.parametrize("command", [PANEL, COMPARE])
def test_share_of_imports(figure, command):
    write_days(365)
    write_cases(3000)
    start = time.perf_counter()
    log = python(f"-X importtime -m pvcore {command}").stderr
    seconds = time.perf_counter() - start
    others = sum(map(int, re.findall(r"time: +(\d+) \| +\d+ \| +(?!pvcore| )", log))) / 1e6
    case = f"pvcore {command.split()[0]}, usual size: time spent importing other libraries"
    figure(case, 100 * others / seconds, unit="%", timed=True)


@pytest.mark.slow
def test_predict_beyond_its_libraries(figure, models):
    write_history("two days")
    Path("libraries.py").write_text("import numpy, pandas, pyarrow.csv, safetensors.numpy, typer")
    whole = best_seconds(f"-m pvcore predict {models}/roof.pvcore weather.csv")
    case = "pvcore predict for two days, beyond importing its libraries"
    figure(case, whole - best_seconds("libraries.py"), at_most=0.3, unit="s", timed=True)


def test_help(figure):
    figure("pvcore --help", best_seconds("-m pvcore --help"), at_most=0.3, unit="s", timed=True)
