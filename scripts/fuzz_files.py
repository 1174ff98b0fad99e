"""Feeds damaged tables and model files to pvcore. Each must be read, or refused with a ValueError.

    python -m scripts.fuzz_files [ROUNDS] [FIRST_SEED]

A round's seed reproduces it. If the core crashes, its input is left in the folder that is printed.
"""

import contextlib
import copy
import gzip
import io
import json
import random
import sys
import tempfile
import traceback
import warnings
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import pvcore
from pvcore import files, pv
from pvcore.files.models import container as models
from scripts.save_examples import FOLDER, answers

SPLINTERS = [
    *',;\t"\n\r.:-+/ \0[]{}',
    "",
    "\n\n",
    "1e999",
    "-9999",
    "NaN",
    "Total",
    "kWh",
    "24:00",
    "é",
]
SPLINTERS += ["2099-01-01", "0001-01-01", "31/02/2024", "+99:99", "9" * 30, "UTC+1", "sep=;\n", "0"]
NUMBERS = [0, 1, -1, 2, 255, 2**31 - 1, -(2**31), 2**62, 1e300, -1e300, np.nan, np.inf]
NODES = [None, True, "", "a", [], [[]], {}, {"type": "Site", "state": {}}, *NUMBERS[:-2]]


@cache
def tables():
    """Sound files to start from, by name."""
    times = pd.date_range("2024-10-26 20:00", periods=12, freq="h", tz="Europe/Paris", name="Time")
    frame = pd.DataFrame({"GHI (Wh/m²)": np.arange(12) * 50.5, "Power (W)": 1200.0}, times)
    local = frame.tz_localize(None)
    counter = local.assign(**{"Total yield (kWh)": 900 + np.arange(12) / 4})
    long = pd.concat([counter.assign(Inverter=name) for name in "AB"])
    entities = local.stack().rename_axis(["time", "sensor"]).rename("value")
    parts = local.assign(Year=2024, Month=10, Day=local.index.day, Hour=local.index.hour)
    reply = {"time": list(local.index.strftime("%FT%H:%M")), "shortwave_radiation": [5.5] * 12}
    hours = [f"2024,6,13,{hour},0,?{',1' * 29}\n" for hour in range(1, 13)]
    texts = {
        "plain.csv": frame.to_csv(),
        "german.csv": "Zeitzone;UTC+01:00\n\n"
        + counter.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"),
        "american.csv": long.to_csv(date_format="%m/%d/%Y %I:%M %p") + 'Total,,"1,200"\n',
        "entities.csv": entities.to_csv(),
        "parts.csv": parts.to_csv(index=False),
        "service.csv": "latitude,utc_offset_seconds,timezone\n1,0,GMT\n\n" + local.to_csv(),
        "across.csv": counter.T.to_csv(),
        "day_2024-10-26.csv": local.to_csv(date_format="%I:%M %p"),
        "records.json": long.reset_index().to_json(orient="records", date_format="iso"),
        "keyed.json": frame.to_json(),
        "reply.json": json.dumps({"utc_offset_seconds": 0, "hourly": reply, "hourly_units": {}}),
        "year.epw": "LOCATION,a,-,b,c,0,52,5,1,4\n" + "COMMENTS\n" * 7 + "".join(hours),
        "matrix.csv": ",x,y,supply\nA,1,inf,3\nB,,2.5,4\ndemand,3,4,\n",
    }
    found = {name: text.encode() for name, text in texts.items()}
    workbook, archive = io.BytesIO(), io.BytesIO()
    counter.to_excel(workbook)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("plain.csv", found["plain.csv"])
    return found | {
        "plain.parquet": frame.to_parquet(),
        "plain.csv.gz": gzip.compress(found["plain.csv"], mtime=0),
        "plain.zip": archive.getvalue(),
        "counter.xlsx": workbook.getvalue(),
    }


def damaged_bytes(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        splinter = rng.choice(SPLINTERS).encode()
        data = rng.choice(
            [
                data[:at] + splinter + data[at:],
                data[:at] + splinter + data[at + rng.randrange(12) :],
                data[:at] + rng.randbytes(1) + data[at + 1 :],
                data[:at] + data[other:],
                data[:at],
            ]
        )
    return data


def try_table(seed, folder):
    rng = random.Random(seed)
    name, data = rng.choice(sorted(tables().items()))
    path = folder / name
    path.unlink(missing_ok=True)
    path.write_bytes(damaged_bytes(data, rng))
    with contextlib.suppress(ValueError):
        table = files.read_table(path)
        for name in table.names:
            table.numbers(name) if table.is_numeric(name) else table.text(name)
    with contextlib.suppress(ValueError):
        frame = pv.read(path, "Europe/Paris")
        assert frame.index.is_unique and frame.index.is_monotonic_increasing
        assert not np.isinf(frame.to_numpy()).any()


def damaged_array(array, rng):
    choice = rng.randrange(8)
    if choice < 4 and array.size:
        array = array.copy()
        with np.errstate(all="ignore"):
            array.flat[rng.randrange(array.size)] = np.array(rng.choice(NUMBERS)).astype(
                array.dtype
            )
        return array
    flat = array.ravel()
    shapes = [flat[:0], flat[1:], np.append(flat, flat), array[np.newaxis], flat[::-1], array.T]
    if array.ndim:
        shapes += [array[1:], array[..., 1:], array[:1], array[:0]]
    return np.array(rng.choice([*shapes, array != 0]), order="C")


def slots(node):
    """Each container in a description, with each of its keys."""
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from slots(node[key])


@cache
def saved_models():
    return [models.unpack(path) for path in sorted(FOLDER.glob("*.pvcore"))]


def try_model(seed, folder):
    """The checksum is made right again, so that the damage reaches the checks behind it."""
    rng = random.Random(seed)
    description, arrays, version = copy.deepcopy(rng.choice(saved_models()))
    if arrays and rng.random() < 0.7:
        name = rng.choice(sorted(arrays))
        arrays[name] = damaged_array(arrays[name], rng)
    else:
        node, key = rng.choice(list(slots(description)))
        node[key] = rng.choice(NODES)
        if rng.random() < 0.2:
            del node[key]
    path = folder / "model.pvcore"
    path.unlink(missing_ok=True)
    path.write_bytes(models.pack(description, arrays, version))
    # Changed weights are still a model, though its sums may overflow.
    with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
        answers(pvcore.load(path))


def main(rounds=10_000, first=0):
    if sys.platform == "linux":  # so that an absurd size is a failure, and not the machine's end
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2)
    folder, failures = Path(tempfile.mkdtemp()), 0
    print(f"Working in {folder}", flush=True)
    for seed in range(first, first + rounds):
        for attempt in (try_table, try_model):
            try:
                attempt(seed, folder)
            except Exception:
                failures += 1
                print(f"{attempt.__name__}, seed {seed}:\n{traceback.format_exc(-2)}", flush=True)
    print(f"{failures} failures in {rounds:,} rounds")
    return failures


if __name__ == "__main__":
    sys.exit(bool(main(*map(int, sys.argv[1:]))))
