"""Spoils real plants with random mixes of faults, and counts what becomes of their forecasts.

    python -m scripts.spoil_plants 0 2000 --log spoilt.jsonl

The plants are those of plants/ and more-plants/ in the folder PVCORE_DATA. Seeds that the log
already has are not run again. The exit status is 1 if any forecast was silently wrong.
"""

import argparse
import json
import os
import sys
from dataclasses import asdict
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from pvcore import pv
from tests.pv.spoiling import REPAIRED, Window, judge

CASES_A_WINDOW = 20  # consecutive seeds share a window, and so its clean fit
DAYS = (30, 45, 60, 90)  # of history
LEAST_MEASURED = 0.7  # of a window's hours


@cache
def plants():
    """By name: the site, the weather, and the power."""
    found = {}
    for folder in ("plants", "more-plants"):
        path = Path(os.environ["PVCORE_DATA"]) / folder
        for name, row in pd.read_csv(path / "plants.csv", index_col=0).iterrows():
            table = pd.read_csv(path / f"{name}.csv", index_col=0, parse_dates=True)
            site, weather = pv.Site(row.latitude, row.longitude), table.drop(columns="power")
            found[name] = site, weather, table["power"]
    return found


def window(number):
    """Of each plant in turn, at a random time when it was measured."""
    name = list(plants())[number % len(plants())]
    site, weather, power = plants()[name]
    rng = np.random.default_rng([number, 1])
    while True:
        days = int(rng.choice(DAYS))
        first = weather.index[rng.integers(len(weather) - 24 * (days + 14))]
        chosen = Window.of(f"{name} {first:%Y-%m-%d} +{days}", site, weather, power, first, days)
        past, ahead = chosen.case.power, chosen.power[chosen.cut :]
        if min(past.count() / days, ahead.count() / 14) > LEAST_MEASURED * 24:
            return chosen


def report(outcomes):
    table = pd.DataFrame(outcomes)
    single = table["faults"].str.len() == 1
    table["fault"] = table["faults"].str[0].where(single, "a mix")
    counts = pd.crosstab(table["fault"], table["verdict"], margins=True)
    print(counts.reindex(columns=["right", "refused", "wrong", "All"], fill_value=0))
    right = table["verdict"][table["fault"].isin(REPAIRED)] == "right"
    print(f"\nSingle faults that should be put right, and are: {right.mean():.1%}")
    for row in table[table["verdict"] == "wrong"].itertuples():
        print(f"{row.seed}: {row.window}, {row.ratio:.2f} times the error: {'; '.join(row.faults)}")
    return int((table["verdict"] == "wrong").any())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("stop", type=int, help="the seed after the last")
    parser.add_argument("--log", type=Path, default=Path("spoilt.jsonl"), help="a line a case")
    options = parser.parse_args()
    lines = options.log.read_text().splitlines() if options.log.exists() else []
    done = {outcome["seed"]: outcome for outcome in map(json.loads, lines)}
    seeds, window_of = range(options.first, options.stop), lru_cache(1)(window)
    with options.log.open("a") as log:
        for seed in (seed for seed in seeds if seed not in done):
            done[seed] = asdict(judge(window_of(seed // CASES_A_WINDOW), seed))
            print(json.dumps(done[seed]), file=log, flush=True)
    sys.exit(report([done[seed] for seed in seeds]))


if __name__ == "__main__":
    main()
