import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, mean_pinball_loss, root_mean_squared_error

from pvcore import pv

SITE, WEATHER, POWER = pv.demo_plant()
WEATHER = WEATHER["2013-04-25":"2013-07-23"]


@pytest.fixture(scope="module")
def result():
    return pv.backtest(pv.PlantModel(SITE), WEATHER, POWER, folds=2)


def test_the_scores_agree_with_scikit_learn(result):
    rows = result.predictions.query("scored")
    actual, scores, quantiles = POWER[rows.index], result.scores, result.quantiles.loc[rows.index]
    pinball = [mean_pinball_loss(actual, quantiles[level], alpha=level) for level in quantiles]
    rmse = root_mean_squared_error(actual, rows["mean"])
    assert scores["mae"] == pytest.approx(mean_absolute_error(actual, quantiles[0.5]))
    assert scores["rmse"] == pytest.approx(rmse)
    assert scores["bias"] == pytest.approx(rows["mean"].mean() - actual.mean())
    assert scores["pinball"] == pytest.approx(np.mean(pinball))
    assert scores["skill_physics"] == pytest.approx(
        1 - rmse / root_mean_squared_error(actual, rows["physics"])
    )
    np.testing.assert_array_equal(rows["persistence"], POWER.shift(24)[rows.index])
    assert scores["skill_persistence"] > 0.3
    assert 0.8 < scores["coverage"] < 0.98
    assert f"covers {100 * scores['coverage']:.1f} %" in str(result)


def test_hours_and_seasons_add_up_to_the_whole(result):
    assert result.by_season.index.tolist() == ["Jun–Aug"]
    hours = result.by_hour
    assert hours.index.min() >= 5 and hours.index.max() <= 20
    coverage = np.average(hours["coverage"], weights=hours["rows"])
    assert coverage == pytest.approx(result.scores["coverage"])
    assert (result.reliability - result.reliability.index).abs().max() < 0.2


def test_a_fold_knows_nothing_of_its_own_days(result):
    model, calls = pv.PlantModel(SITE), []
    first = result.predictions.index[0]
    altered = POWER.where(POWER.index < first, 0.9 * POWER)
    again = pv.backtest(model, WEATHER, altered, folds=2, progress=lambda *done: calls.append(done))
    pd.testing.assert_frame_equal(again.quantiles[: 20 * 24], result.quantiles[: 20 * 24])
    assert again.quantiles[0.5][-20 * 24 :].sum() < result.quantiles[0.5][-20 * 24 :].sum()
    assert calls == [(1, 2), (2, 2)]
    assert not hasattr(model, "timing_")


def test_daily_energy_from_a_given_start():
    weather = pv.demo_plant()[1]["2012-06":"2013-04"]
    energy = POWER.resample("D").sum(min_count=23).rename("energy")
    result = pv.backtest(pv.PlantModel(SITE), weather, energy, folds=1, start="2013-03-05")
    assert f"{result.daily.index[0]:%Y-%m-%d}" == "2013-03-05"
    whole = result.daily["actual"].dropna()
    np.testing.assert_allclose(whole, energy[whole.index])
    assert result.predictions["persistence"]["2013-03-11"] == pytest.approx(
        energy["2013-03-10"] / 23
    )
    assert result.scores["skill_persistence"] > 0.3


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (24 * 15, {}, "needs 14 days .* but has 14 and 1"),
        (None, {"start": "2020-01-01"}, "needs 14 days"),
        (None, {"folds": 0}, "folds must be"),
    ],
)
def test_mistakes(rows, options, message):
    with pytest.raises(ValueError, match=message):
        pv.backtest(pv.PlantModel(SITE), WEATHER[:rows], POWER, **options)
