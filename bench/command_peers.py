"""The scripts that the commands replace. Each reads CSV files, and writes CSV or a pickle.

python -m bench.command_peers SCRIPT FILE...
"""

import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from bench import plant_peers as plants

ZONE = "America/Denver"
PLACE = 39.7406, -105.1774, 45, 158
BAND = [0.05, 0.5, 0.95]
THREADS = int(os.environ.get("OMP_NUM_THREADS", "1"))


def read(path):
    return pd.read_csv(path, index_col=0, engine="pyarrow").tz_convert(ZONE)


def history(production, weather):
    return read(weather), read(production).iloc[:, 0]


def load(path):
    return pickle.loads(Path(path).read_bytes())


def check(production, weather):
    marks, *_ = plants.check(PLACE, *history(production, weather))
    return marks.sum().rename_axis("kind").rename("rows")


def fit(production, weather, model, threads=THREADS):
    boosted = plants.Boosted(PLACE, *history(production, weather), threads)
    Path(model).write_bytes(pickle.dumps(boosted))
    return pd.Series(boosted.levels)


def predict(model, weather):
    """From a model of the three levels of `BAND`."""
    quantiles = load(model).quantiles(read(weather), THREADS)
    return quantiles.set_axis(["lower_kw", "median_kw", "upper_kw"], axis=1).round(4)


def audit(model, production, weather):
    days = plants.audit(load(model), *history(production, weather), THREADS)
    return days.rename(columns={"expected": "expected_kwh"}).round(3)


def backtest(production, weather, start):
    weather, power = history(production, weather)
    median = plants.backtest(PLACE, weather, power, start, THREADS)[0.5]
    return pd.DataFrame({"actual_kw": power.reindex(median.index), "median_kw": median}).round(4)


def fleet_fit(table, folder):
    def fit_one(plant):
        return fit(plant.production, plant.weather, f"{folder}/{plant.name}.pickle", 1)

    with ThreadPoolExecutor(THREADS) as pool:
        return pd.concat(pool.map(fit_one, pd.read_csv(table).itertuples()))


def fleet_quantiles(table, folder, weather):
    def predict_one(name):
        return load(f"{folder}/{name}.pickle").quantiles(ahead, 1)

    ahead = read(weather)
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(predict_one, pd.read_csv(table)["name"]))


def fleet_predict(*files):
    return plants.fleet_total(fleet_quantiles(*files), 0.95).add_suffix("_kw").round(4)


def fleet_allocate(table, folder, weather, demand, costs):
    """The kWh that each consumer can expect in each hour, over 500 scenarios."""
    quantiles = fleet_quantiles(table, folder, weather)
    demand, cost = read(demand), pd.read_csv(costs, index_col=0).to_numpy()
    lit, each_plant = plants.fleet_scenarios(quantiles, 0.95, 500)
    _, plans = plants.loop_over_pot(np.dstack(list(each_plant)), demand.to_numpy()[lit], cost)
    received = 0 * demand
    received[lit] = plans[:, :-1, :-1].sum(axis=1)
    return received.stack().rename("received_kwh").round(4)


def panel(weather, latitude, voc, imp, gamma):
    days = pd.read_csv(weather, index_col=0, parse_dates=True)
    declination = np.radians(23.45) * np.sin(2 * np.pi * (284 + days.index.day_of_year) / 365)
    hours = 24 / np.pi * np.arccos(-np.tan(np.radians(float(latitude))) * np.tan(declination))
    suns = days["radiation_mj_m2"] / 3.6 / hours
    volts = float(voc) * suns**0.06706
    power = 0.78 * volts * (1 + float(gamma) / 100 * (days["temp_max"] - 25)) * float(imp) * suns
    columns = {"day_length_h": hours, "irradiance_w_m2": 1000 * suns, "voc_v": volts}
    return pd.DataFrame(columns | {"power_w": power, "energy_kwh": power * hours / 1000}).round(4)


def compare(table, target):
    """The counterparts of pvcore's forest and network, without their intervals."""
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.model_selection import train_test_split
    from sklearn.neural_network import MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X = pd.read_csv(table)
    y = X.pop(target)
    X, X_test, y, y_test = train_test_split(X, (y - y.mean()) / y.std(), random_state=0)
    forest = RandomForestRegressor(min_samples_leaf=5, max_features=1 / 3, n_jobs=THREADS)
    network = MLPRegressor(hidden_layer_sizes=10, activation="tanh", solver="lbfgs")
    models = {"forest": forest, "network": make_pipeline(StandardScaler(), network)}
    scores = {name: model.fit(X, y).score(X_test, y_test) for name, model in models.items()}
    return pd.Series(scores, name="r2")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:]).to_csv(sys.stdout)
