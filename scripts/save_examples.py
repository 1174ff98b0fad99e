"""Writes a small file of each model to tests/files/saved, with what it answers.

Every later version must load these and give the same answers. So once a version is released, add
files, but replace none:

    python scripts/save_examples.py [NAME ...]
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import pvcore
from pvcore import pv, transport
from pvcore.files.models.container import FORMAT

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


def answers(model):
    """Numbers that depend on every part of a model."""
    if isinstance(model, transport.CostLearner):
        return np.append(model.cost_, model.score(decisions()))
    if isinstance(model, pv.Panel):
        return model.power(np.array([200.0, 900.0]), 30.0)
    if isinstance(model, pv.Fleet):
        return model.predict(plant()[0][:24]).total.to_frame()[8:12].to_numpy().ravel()
    if isinstance(model, pv.PlantModel):
        forecast = model.predict(plant()[0][:24])
        return np.append(forecast.to_frame()[8:12], forecast.energy("D").mean())
    X = table()[0][:3] + 0.05
    return np.append(model.predict(X), model.predict_distribution(X).interval(0.9))


def main(names):
    FOLDER.mkdir(exist_ok=True)
    for name in names or EXAMPLES:
        model = EXAMPLES[name]()
        stem = f"{name}-format-{FORMAT}"
        pvcore.save(model, FOLDER / f"{stem}.pvcore")
        (FOLDER / f"{stem}.json").write_text(json.dumps(answers(model).tolist()) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
