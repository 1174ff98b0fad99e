import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pvcore import pv
from tests.pv.simulated import simulate

SITE = pv.Site(40, -4, "Europe/Madrid", capacity=10)
WEATHER, POWER = simulate(SITE, "2023-03-01", 30, noise=0.12)  # the clocks change on the 26th
WEATHER = WEATHER[["ghi", "temp_air"]]
FIRST, HOUR = pd.Timestamp("2023-03-21", tz=SITE.tz), pd.Timedelta("1h")


def run(weather=WEATHER, power=POWER, **options):
    return pv.backtest(pv.PlantModel(SITE), weather, power, 1, FIRST, **options)


@pytest.fixture(scope="module")
def results():
    return {"gate": run(gate="12:00"), "lead": run(lead="1h")}


@pytest.mark.parametrize(
    ("name", "value", "now"),
    [
        ("gate", "12:00", "03-20 12:00"),
        ("gate", "12:00", "03-26 12:00"),
        ("lead", "1h", "03-24 13:00"),
    ],
)
def test_nothing_after_the_issue_has_a_say(results, name, value, now):
    now, clean = pd.Timestamp(f"2023-{now}", tz=SITE.tz), results[name]
    early = clean.predictions.index[clean.predictions["issued"] <= now]
    poison = 0.6 * POWER.shift(1, fill_value=0) * (POWER.index.day != 28)
    later = WEATHER.index.normalize() > early[-1]
    weather = WEATHER.mul(np.where(later, 0.7, 1), axis=0)
    again = run(weather, POWER.where(POWER.index < now, poison), **{name: value})
    pd.testing.assert_frame_equal(
        *(x.quantiles.loc[early] for x in (again, clean)), check_exact=True
    )
    assert_allclose(*(x.predictions["persistence"][early] for x in (again, clean)))
    assert (again.quantiles - clean.quantiles).abs().max().max() > 0.5


def test_a_lead_gives_what_predict_would_have(results):
    past, now = WEATHER.index < FIRST, pd.Timestamp("2023-03-27 14:00", tz=SITE.tz)
    model = pv.PlantModel(SITE).fit(WEATHER[past], POWER[past])
    live = model.predict(WEATHER[:"2023-03-27"], POWER[: now - HOUR]).to_frame().loc[now]
    assert_allclose(results["lead"].predictions.loc[now, live.index].astype(float), live, 0.01)


def test_scores_by_lead_and_as_shares(results):
    gate, lead = results["gate"], results["lead"]
    assert (gate.predictions["issued"].dt.hour == 12).all()
    assert 18 < gate.by_lead.index.min() < gate.by_lead.index.max() < 34
    assert gate.by_lead["rows"].sum() == gate.scores["rows"]
    assert lead.by_lead.index.tolist() == [1]
    assert lead.scores["pinball"] < 0.85 * gate.scores["pinball"]
    assert lead.scores["nmae"] == pytest.approx(lead.scores["mae"] / 10)
    rival = gate.predictions["persistence"]
    assert_allclose(
        rival[["2023-03-23 10:00", "2023-03-23 15:00"]],
        POWER[["2023-03-22 10:00", "2023-03-21 15:00"]],
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"gate": "12:00", "lead": "1h"}, "not both"),
        ({"gate": "noon"}, "like '12:00'"),
        ({"gate": 12}, "like '12:00'"),
        ({"lead": 1}, "like '15min'"),
        ({"lead": "-1h"}, "like '15min'"),
        ({"lead": "15min"}, "at least the rows' step"),
    ],
)
def test_a_schedule_that_cannot_be_kept(options, words):
    with pytest.raises(ValueError, match=words):
        run(**options)


def test_the_command_takes_a_gate(cli, tmp_path):
    WEATHER.assign(**{"Power (kW)": POWER}).to_csv(tmp_path / "plant.csv")
    place = "--lat=40", "--lon=-4", "--tz=Europe/Madrid", "--folds=1", "--start=2023-03-28"
    outcome = cli("backtest", tmp_path / "plant.csv", *place, "--gate=9:30", "--json")
    assert set(json.loads(outcome.out)) == {"scores", "by_hour", "by_season", "by_lead"}
