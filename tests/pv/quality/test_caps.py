import numpy as np
import pandas as pd
import pytest

from pvcore import pv
from pvcore.pv.quality.caps import find_caps
from tests.pv.simulated import simulate

SITE = pv.Site(48.2, 16.4)
WEATHER, POWER = simulate(SITE, "2023-04-01", 100)
WEATHER = WEATHER[["ghi", "temp_air"]]
DAY = np.arange(len(POWER)) // 24


@pytest.mark.parametrize("curtailed", [DAY % 5 == 0, DAY >= 80], ids=["scattered", "the last"])
def test_a_fit_forecasts_what_a_curtailed_plant_can_give(curtailed):
    limits = np.random.default_rng(0).uniform(2, 5, 100)[DAY]
    model = pv.PlantModel(SITE).fit(WEATHER, POWER.mask(curtailed, np.minimum(POWER, limits)))
    assert model.predict(WEATHER).mean().sum() == pytest.approx(POWER.sum(), rel=0.03)
    assert [finding.kind for finding in model.findings_] == ["cap"]


def test_a_limit_that_always_holds_is_the_plants_own():
    model = pv.PlantModel(SITE).fit(WEATHER, POWER.clip(upper=5))
    assert model.physics_.limit == pytest.approx(5, rel=0.02)
    assert "cap" not in [finding.kind for finding in model.findings_]


@pytest.mark.parametrize("step", ["2min", "15min", "1h"])
def test_the_capped_rows_are_found_at_any_step(step):
    expected = simulate(SITE, "2023-06-01", 10, step, noise=0)[1]
    free = simulate(SITE, "2023-06-01", 10, step)[1].to_numpy()
    power = np.where(expected.index.day <= 5, np.minimum(free, 3), free)
    assert not find_caps(free, expected.to_numpy(), free.max(), pd.Timedelta(step)).any()
    found = find_caps(power, expected.to_numpy(), free.max(), pd.Timedelta(step))
    assert (found != (power < free)).sum() < 0.1 * (power < free).sum()


def test_a_trackers_clear_day_is_no_cap(data):
    table = pd.read_csv(data / "more-plants/garnacha.csv", index_col=0, parse_dates=True)
    assert "cap" not in set(pv.check(pv.Site(41.6, -5.9), table, table).to_frame()["kind"])


def test_a_backtest_does_not_score_capped_rows():
    power = POWER.mask(DAY >= 80, POWER.clip(upper=3))
    assert pv.backtest(pv.PlantModel(SITE), WEATHER, power, folds=1).scores["bias"] < 0.15
