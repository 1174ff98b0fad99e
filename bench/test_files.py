"""`pv.read` beside pandas, which is told the separator, the date format, the columns and their
units, and gives the same zoned table. `pv.read` has to find and check all that. The CSV has ISO
dates, or 31.01.2024 and decimal commas. `pv.read` parses with Arrow, as pandas' faster engine does.
"""

import json
from functools import partial

import numpy as np
import pandas as pd
import pyarrow
import pytest

from pvcore import pv

ZONE = "Europe/Amsterdam"
SPELLINGS = {
    "ISO": {"date_format": "%Y-%m-%d %H:%M:%S"},
    "German": {"date_format": "%d.%m.%Y %H:%M", "sep": ";", "decimal": ","},
}


def readings(rows):
    """A row a minute, on a wall clock that skips an hour in spring and repeats one in autumn."""
    times = pd.date_range("2001-01-13", periods=rows, freq="min", tz=ZONE, name="Time")
    light = np.maximum(-np.cos(np.arange(rows) / 720 * np.pi), 0)
    light *= np.random.default_rng(0).uniform(300, 1000, rows)
    columns = {"Power (W)": 4 * light, "Irradiance (W/m2)": light}
    return pd.DataFrame(columns, times.tz_localize(None)).round(1)


def by_hand(table):
    table = table.set_index("Time")
    table = table.tz_localize(ZONE, ambiguous=~table.index.duplicated())
    power = table["Power (W)"] / 1000
    return pd.DataFrame({"ghi": table["Irradiance (W/m2)"], "power": power, "energy": power / 60})


def read_csv(path, spelling, engine):
    options = {"parse_dates": ["Time"], **SPELLINGS[spelling]}
    if (spelling, engine) == ("ISO", "pyarrow"):  # which finds these dates faster by itself
        options = {}
    return by_hand(pd.read_csv(path, engine=engine, **options))


def same(ours, theirs):
    assert (ours.index == theirs.index).all()
    np.testing.assert_allclose(ours, theirs[ours.columns])


@pytest.mark.slow
def test_a_million_rows(family, tmp_path, request):
    request.addfinalizer(partial(pyarrow.set_cpu_count, pyarrow.cpu_count()))
    pyarrow.set_cpu_count(1)
    table, paths = readings(10**6), {name: tmp_path / f"{name}.csv" for name in SPELLINGS}
    for name, path in paths.items():
        table.to_csv(path, **SPELLINGS[name])
    for engine, peer in {"c": "pandas.read_csv", "pyarrow": "pandas on Arrow"}.items():
        members = [
            (
                name,
                partial(pv.read, path, ZONE),
                {peer: partial(read_csv, path, name, engine)},
                same,
            )
            for name, path in paths.items()
        ]
        family(f"Read a million rows of CSV, beside {peer}", members, target=1, short=engine != "c")


def test_json(race, tmp_path):
    path = tmp_path / "export.json"
    readings(100_000).reset_index().to_json(path, orient="records", date_format="iso")

    def peer():
        table = pd.DataFrame(json.loads(path.read_bytes()))
        return by_hand(table.assign(Time=pd.to_datetime(table["Time"], format="ISO8601")))

    ours, peers = partial(pv.read, path, ZONE), {"json and pandas": peer}
    race("Read 100,000 JSON records", ours, peers, agree=same, target=1, short=True)
