"""Writes a small file of each model to tests/files/saved, with what it answers.

Every later version must load these and give the same answers. So once a version is released, add
files, but replace none:

    python -m scripts.save_examples [NAME ...]

It uses public names only, so it also runs against the releases that wrote the earlier formats.
"""

import json
import re
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import pvcore
from pvcore import pv, transport
from scripts.example_plants import PLANTS

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "files" / "saved"


def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(30, 2)), columns=["a", "b"])
    return X, np.sin(3 * X["a"]) + X["b"] + rng.normal(0, 0.05, len(X))


def plant():
    """Four days of a 5 kW roof on the equator."""
    rng = np.random.default_rng(0)
    times = pd.date_range("2024-03-18", periods=96, freq="h", tz="UTC")
    sun = np.maximum(np.cos((times.hour.to_numpy() - 11.6) / 12 * np.pi), 0)
    weather = pd.DataFrame(
        {"ghi": 1000 * sun * rng.uniform(0.5, 1, 96), "temp_air": 20 + 8 * sun}, times
    )
    return weather, weather["ghi"] / 200 * rng.uniform(0.95, 1.05, 96)


def fleet():
    weather, power = plant()
    models = {name: pv.PlantModel(pv.Site(0, 0)) for name in ("east", "west")}
    return pv.Fleet(models, n_jobs=1).fit(weather, {"east": power, "west": power**0.8})


def fleet_with_a_failure():
    weather, power = plant()
    models = {7: pv.PlantModel(pv.Site(0, 0)), "idle": pv.PlantModel(pv.Site(0, 0))}
    with warnings.catch_warnings(action="ignore"):
        return pv.Fleet(models, n_jobs=1).fit(weather, {7: power, "idle": 0 * power})


def lifelike(name):
    site, weather, power, _ = PLANTS[name]()
    return pv.PlantModel(site).fit(weather, power)


def fitted_by_the_command():
    weather, power = plant()
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("power.csv", "weather.csv", "roof.pvcore")]
        power.rename("PV power (kW)").rename_axis("time").to_csv(paths[0])
        weather = weather.rename(columns={"ghi": "Sensor 2"}).tz_localize(None)
        weather.rename_axis("time").to_csv(paths[1])
        options = ["--lat=0", "--lon=0", "--weather-tz=UTC", "--inputs=ghi=Sensor 2,temp_air"]
        command = [sys.executable, "-m", "pvcore", "fit", *paths[:2], *options, "-o", paths[2]]
        subprocess.run(command, check=True, capture_output=True)
        return pvcore.load(paths[2])


def decisions():
    rng = np.random.default_rng(0)
    supplies, demands = rng.dirichlet([3, 3], 12), rng.dirichlet([3, 3, 3], 12)
    plans = transport.solve_many([[4, 2, 3], [1, 5, 4]], supplies, demands).plan
    return [pd.DataFrame(plan, ["a", "b"], ["x", "y", "z"]) for plan in plans]


def network():
    return pvcore.MLPRegressor((3,), max_iter=20, random_state=0)


EXAMPLES = {
    "GRNNRegressor": lambda: pvcore.GRNNRegressor().fit(*table()),
    "MLPRegressor": lambda: network().fit(*table()),
    "ForestRegressor": lambda: pvcore.ForestRegressor(10, random_state=0).fit(*table()),
    "BootstrapRegressor": lambda: pvcore.BootstrapRegressor(network(), 5, random_state=0).fit(
        *table()
    ),
    "PairwiseRegressor": lambda: pvcore.PairwiseRegressor(network(), 5, random_state=0).fit(
        *table()
    ),
    "StackedRegressor": lambda: pvcore.StackedRegressor(
        [pvcore.GRNNRegressor(0.2), network()], cv=3, random_state=0
    ).fit(*table()),
    "CostLearner": lambda: transport.CostLearner().fit(decisions()),
    "Panel": lambda: pv.Panel.from_cec("Sharp_NU_U180FC"),
    "PlantModel": lambda: pv.PlantModel(pv.Site(0, 0)).fit(*plant()),
    "Fleet": fleet,
}
# With these, the examples hold every record of the schema.
FURTHER_EXAMPLES = {
    "MLPRegressor-quantiles": lambda: pvcore.MLPRegressor(
        (3,), solver="adam", max_iter=20, quantiles=[0.1, 0.5, 0.9], random_state=0
    ).fit(*table()),
    "PairwiseRegressor-default": lambda: pvcore.PairwiseRegressor(random_state=0).fit(*table()),
    "CostLearner-criteria": lambda: transport.CostLearner().fit(
        decisions(), criteria={"km": [[4, 2, 3], [1, 5, 4]], "hours": [[1, 3, 1], [2, 1, 1]]}
    ),
    "Fleet-failure": fleet_with_a_failure,
    "PlantModel-command": fitted_by_the_command,
    **{f"PlantModel-{name}": partial(lifelike, name) for name in PLANTS},
}


def weather_ahead(stem):
    """For the saved model of a lifelike plant; None for any other. It too is never replaced."""
    name = re.sub(r"^PlantModel-|-format-\d+$", "", stem)
    if name not in PLANTS:
        return None
    path = FOLDER / f"weather-{name}.csv"
    if not path.exists():
        PLANTS[name]().ahead.tz_convert("UTC").round(2).to_csv(path, index_label="time")
    return pd.read_csv(path, index_col="time", parse_dates=True)


def answers(model, weather=None):
    """Numbers that depend on every part of a model."""
    if weather is not None:
        forecast = model.predict(weather)
        quantiles = forecast.quantile([0.05, 0.5, 0.95]).to_numpy()
        return np.append(quantiles, model.predict_physics(weather))
    if isinstance(model, transport.CostLearner):
        return np.append(model.cost_, model.score(decisions()))
    if isinstance(model, pv.Panel):
        return model.power(np.array([200.0, 900.0]), 30.0)
    if isinstance(model, pv.Fleet):
        whole = model.without(*model.failures_.index)
        return whole.predict(plant()[0][:24]).total.to_frame()[8:12].to_numpy().ravel()
    if isinstance(model, pv.PlantModel):
        forecast = model.predict(plant()[0][:24])
        return np.append(forecast.to_frame()[8:12], forecast.energy("D").mean())
    X = table()[0][:3] + 0.05
    return np.append(model.predict(X), model.predict_distribution(X).interval(0.9))


def main(names):
    FOLDER.mkdir(exist_ok=True)
    examples = EXAMPLES | FURTHER_EXAMPLES
    for name in names or examples:
        model, draft = examples[name](), FOLDER / "draft.pvcore"
        pvcore.save(model, draft)
        version = int(re.search(rb'format\\":(\d+)', draft.read_bytes())[1])
        stem = f"{name}-format-{version}"
        draft.replace(FOLDER / f"{stem}.pvcore")
        found = [float(f"{x:.7g}") for x in answers(model, weather_ahead(stem))]
        (FOLDER / f"{stem}.json").write_text(json.dumps(found) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
