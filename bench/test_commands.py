"""Each command is a whole process, imports included, beside a script of pandas, pvlib and LightGBM.
The script learns only the three quantiles that `predict` prints, and checks nothing. Histories are
Golden's hourly 2012, repeated with fresh noise. A command's start is its time on two days of data,
less that of importing the libraries that it loads.
"""

import io
import os
import re
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pvcore import pv

pytestmark = pytest.mark.slow
SITE, WEATHER, POWER = pv.demo_plant()
DAYS = {"a month": 31, "a year": 365, "ten years": 3650}
SCRIPT = f"""
import pickle, sys, pandas as pd
from bench.plant_peers import Boosted
job, folder = sys.argv[1:]
read = lambda name: pd.read_csv(f"{{folder}}/{{name}}.csv", index_col=0, engine="pyarrow")
weather = read("weather").tz_convert("{SITE.tz}")
if job == "fit":
    place = {SITE.latitude}, {SITE.longitude}, 45, 158
    model = Boosted(place, weather, read("production").iloc[:, 0], 1, [0.05, 0.5, 0.95])
    pickle.dump(model, open(f"{{folder}}/roof.pickle", "wb"))
else:
    pickle.load(open(f"{{folder}}/roof.pickle", "rb")).quantiles(weather, 1).to_csv(sys.stdout)
"""
PLACE = f"--lat {SITE.latitude} --lon {SITE.longitude} --tz {SITE.tz}"
COMMANDS = {
    "fit": f"-m pvcore fit {{0}}/production.csv {{0}}/weather.csv {PLACE} -o {{0}}/roof.pvcore",
    "predict": "-m pvcore predict {0}/roof.pvcore {0}/weather.csv",
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)


def write_history(days):
    """Into a folder named by its days."""
    year = WEATHER.assign(power=POWER).loc["2012-05-01":].iloc[: 365 * 24]
    times = pd.date_range(year.index[0], periods=24 * days, freq="h", name="time")
    rows = year.iloc[np.arange(len(times)) % len(year)].set_axis(times)
    rows[["ghi", "power"]] *= np.random.default_rng(0).lognormal(0, 0.03, (len(rows), 2))
    Path(str(days)).mkdir(exist_ok=True)
    rows[["ghi", "temp_air"]].round(1).to_csv(f"{days}/weather.csv")
    rows["power"].round(3).rename("Power (kW)").to_csv(f"{days}/production.csv")


def alike(ours, theirs):
    if ours.stdout.startswith("time,"):  # the fits are compared through their forecasts
        ours, theirs = (pd.read_csv(io.StringIO(each.stdout)) for each in (ours, theirs))
        assert (ours["median_kw"] - theirs["0.5"]).abs().mean() < 0.15 * theirs["0.5"].mean()


def test_fit_and_predict(family):
    def member(job, size):
        ours = partial(python, *COMMANDS[job].format(DAYS[size]).split())
        return size, ours, {"LightGBM": partial(python, "-c", SCRIPT, job, str(DAYS[size]))}, alike

    for days in DAYS.values():
        write_history(days)
    for job in COMMANDS:
        family(f"`pvcore {job}`", [member(job, size) for size in DAYS], rounds=2, short=True)


def test_start(figure):
    def seconds(*arguments):
        return min(timeit.repeat(lambda: python(*arguments), number=1, repeat=3))

    figure("`pvcore --help`", seconds("-m", "pvcore", "--help"), at_most=0.3, unit="s", timed=True)
    write_history(31)
    python(*COMMANDS["fit"].format(31).split())
    write_history(2)
    command = ["-m", "pvcore", "predict", "31/roof.pvcore", "2/weather.csv"]
    loaded = re.findall(r"^import '([\w.]+)'", python("-v", *command).stderr, re.MULTILINE)
    libraries = [name for name in loaded if not name.startswith("pvcore")]
    imports = f"import importlib\nfor name in {libraries}: importlib.import_module(name)"
    beyond = seconds(*command) - seconds("-c", imports)
    figure("The start of `pvcore predict`", beyond, at_most=0.15, unit="s", timed=True, short=True)
