import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pvcore
from pvcore import pv
from pvcore.pv.forecast.copula import USUAL_SHARES, Autocorrelation
from pvcore.pv.forecast.levels import LEVELS
from pvcore.pv.forecast.updating import Measured, Updater
from tests.pv.simulated import simulate

SITE = pv.Site(40, -4, "Europe/Madrid")
WEATHER, POWER = simulate(SITE, "2023-05-01", 75, noise=0.12)
WEATHER = WEATHER[["ghi", "temp_air"]]
AHEAD, NOW = WEATHER["2023-06-16":], pd.Timestamp("2023-07-12 13:00", tz=SITE.tz)
SO_FAR, HOUR = POWER[POWER.index < NOW], pd.Timedelta("1h")


@pytest.fixture(scope="module")
def model():
    return pv.PlantModel(SITE).fit(WEATHER[:"2023-06-15"], POWER[:"2023-06-15"])


def tomorrow(forecast):
    return forecast.energy("D").mean()["2023-07-13"]


def test_the_filter_is_gaussian_conditioning():
    rng, errors = np.random.default_rng(0), Autocorrelation(USUAL_SHARES)
    quantiles, power = np.tile(LEVELS, (40, 1)), np.where(rng.random(40) < 0.6, 0.5, np.nan)
    updater = Updater(LEVELS, quantiles, np.ones(40), Measured(power, power), errors, 1.0, 1.0)
    rows = np.flatnonzero(np.isfinite(power))
    scores = rng.normal(size=len(rows))
    updater._follow_errors(scores)
    parts = errors.shares * np.exp(-np.abs(rows[:, None] - rows)[..., None] / errors.timescales)
    exact = parts[-1].T @ np.linalg.solve(parts.sum(axis=2), scores)
    assert_allclose(updater._states[-1], exact, atol=1e-4)


def test_what_was_produced_is_certain_in_every_form(model):
    live, today = model.predict(AHEAD, measured=SO_FAR), SO_FAR["2023-07-12 08:00":]
    assert_allclose(live.to_frame().loc[today.index], np.tile(today, (4, 1)).T)
    assert_allclose(live.sample(3).loc[today.index], np.tile(today, (3, 1)).T, 1e-6)
    whole, rest = (live.energy("D", since=x).mean() for x in (None, NOW))
    assert whole["2023-07-12"] - rest.iloc[0] == pytest.approx(SO_FAR["2023-07-12"].sum(), 0.01)
    assert live.sample(2000).loc[NOW].mean() == pytest.approx(live.mean()[NOW], 0.01)
    assert live.notes == []


def test_the_next_hour_is_better_known(model):
    times = pd.date_range("2023-06-24 14:00", periods=10, freq="2D", tz=SITE.tz)
    live = [model.predict(AHEAD, POWER[: x - HOUR]).quantile(0.5)[x] for x in times]
    blind = model.predict(AHEAD).quantile(0.5)[times]
    assert (POWER[times] - live).abs().mean() < 0.8 * (POWER[times] - blind).abs().mean()


def test_a_broken_sky_is_less_sure_than_a_calm_one(model):
    calm = model.predict(AHEAD).quantile(0.5)[: NOW - HOUR]
    broken = calm.copy()
    broken.iloc[-4:] *= [0.4, 1.1, 0.4, 1.0]
    rows = [model.predict(AHEAD, x).to_frame().loc[NOW] for x in (calm, broken)]
    assert rows[1]["upper"] - rows[1]["lower"] > 1.3 * (rows[0]["upper"] - rows[0]["lower"])


@pytest.mark.parametrize("factor", [0.5, 1.25])
def test_the_next_days_follow_the_level(model, factor):
    ratio = tomorrow(model.predict(AHEAD, factor * SO_FAR)) / tomorrow(model.predict(AHEAD, SO_FAR))
    assert ratio == pytest.approx(factor, abs=0.06)


def test_a_large_change_of_level_is_told(model):
    [note] = model.predict(AHEAD, SO_FAR / 2).notes
    assert "puts the plant at 5" in note


def test_the_energy_of_quarter_hours_is_not_taken_for_power(model):
    quarters = SO_FAR.resample("15min").ffill() * np.resize([0.99, 1.01], 4 * len(SO_FAR) - 3)
    with pytest.raises(ValueError, match="name the series 'energy'"):
        model.predict(AHEAD, quarters / 4)


def test_rows_that_are_not_over_are_no_readings(model, monkeypatch):
    monkeypatch.setattr(pd.Timestamp, "now", lambda tz: (NOW + HOUR / 3).tz_convert(tz))
    filled = SO_FAR.reindex(POWER.index, fill_value=0)
    filled[NOW] = POWER[NOW] / 3
    right, live = model.predict(AHEAD, SO_FAR), model.predict(AHEAD, filled)
    assert_allclose(live.to_frame(), right.to_frame())
    assert live.notes == right.notes
    assert "lies in the future" in " ".join(model.predict(AHEAD, POWER).notes)
    days = SO_FAR.resample("D").sum().rename("energy")
    assert_allclose(*(model.predict(AHEAD, x).to_frame() for x in (days, days[:-1])))


@pytest.mark.parametrize(
    ("spoil", "told"),
    [
        (lambda x: x.mask(x.index >= "2023-07-09", 0), "outage"),
        (lambda x: x.mask(x.index >= "2023-07-07", 0.04 + x / 1e4), "outage"),
        (lambda x: x.mask(x.index >= "2023-07-11", 1000 * x), "more than the plant can give"),
        (lambda x: x["2023-07-12":].shift(-2, "h"), "runs 2 hours ahead"),
        (lambda x: x["2023-07-12":].shift(2, "h"), "seems to run 2 hours behind"),
        (lambda x: x["2023-07-10":"2023-07-12 11:00"].resample("D").mean() * [1, 1, 0.5], "unfini"),
        (lambda x: x.mask(x.index >= "2023-07-10", 1.234), "stuck"),
        (lambda x: x.mask(x.index >= "2023-07-12", -9999), "code for missing"),
        (lambda x: x.mask(x.index >= "2023-07-09", x.clip(upper=2)), "cap"),
        (lambda x: x.shift(1, "h"), "1 hour behind"),
        (lambda x: x.shift(-7, "h"), "7 hours ahead"),
        (lambda x: 0.3 * x[:"2023-05-20"], "does not meet the weather"),
        (lambda x: x[:0], "no values"),
        (lambda x: x * np.nan, "no values"),
    ],
)
def test_faults_do_not_drag_tomorrow_down(model, spoil, told):
    live = model.predict(AHEAD, spoil(SO_FAR))
    assert tomorrow(live) == pytest.approx(tomorrow(model.predict(AHEAD, SO_FAR)), 0.06)
    assert told in " ".join(live.notes)


@pytest.mark.parametrize("factor", [1000, 0.001, 4])
def test_another_unit_is_refused(model, factor):
    with pytest.raises(ValueError, match="mean kW"):
        model.predict(AHEAD, factor * SO_FAR)


def test_weather_that_begins_now_still_follows_the_last_reading(model):
    blind = model.predict(AHEAD[NOW:]).mean()
    for dull in 0.3 * SO_FAR[-1:], 0.3 * SO_FAR:
        live = model.predict(AHEAD[NOW:], dull)
        assert live.mean()[NOW] < 0.85 * blind[NOW]
    assert "does not reach back" in live.notes[0]


def test_finer_readings_count_once_their_row_is_whole(model):
    quarters = POWER.resample("15min").ffill() * np.resize([0.99, 1.01], 4 * len(POWER) - 3)
    live = model.predict(AHEAD, (quarters[: NOW + HOUR / 2] / 4).rename("energy"))
    assert_allclose(live.to_frame(), model.predict(AHEAD, SO_FAR).to_frame(), atol=0.02)


def test_daily_totals_and_a_nameplate_give_the_level(model):
    days = POWER[:"2023-07-11"].resample("D").sum().rename("energy")
    plate = pv.PlantModel.from_nameplate(pv.Site(40, -4, SITE.tz, 30, 180, kwp=10))
    for each, power in (model, days), (plate, SO_FAR):
        half, whole = (tomorrow(each.predict(AHEAD, x * power)) for x in (0.5, 1))
        assert 0.45 < half / whole < 0.65


def test_a_fleet_follows_each_plant(model):
    fleet = pv.Fleet({"a": model, "b": model})
    live = fleet.predict(AHEAD, measured={"a": SO_FAR / 2})
    apart = model.predict(AHEAD, SO_FAR / 2), model.predict(AHEAD)
    assert tomorrow(live.total) == pytest.approx(sum(map(tomorrow, apart)), 0.01)
    [level] = apart[0].notes
    told = level, "Measured power has no values."
    assert live.notes == [f"For 1 of 2 plants: {note}" for note in told]
    with pytest.raises(ValueError, match="not given for any"):
        fleet.predict(AHEAD, measured={"c": SO_FAR})


def test_the_commands_take_measured_power(model, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pvcore.save(model, "roof.pvcore")
    AHEAD.to_csv("ahead.csv")
    (500 * SO_FAR).rename("Power (W)").to_csv("now.csv")
    assert not cli(
        "predict", "roof.pvcore", "ahead.csv", "--measured=now.csv", "-o", "a.csv"
    ).status
    expected = model.predict(AHEAD, SO_FAR / 2).mean()
    assert_allclose(pd.read_csv("a.csv")["mean_kw"], expected, atol=1e-3)
    assert cli("predict", "roof.pvcore", "ahead.csv", "--measured=now.csv", "-o", "now.csv").status

    (tmp_path / "plants.csv").write_text("name,lat,lon,tz,kwp\nroof,40,-4,Europe/Madrid,10\n")
    (500 * SO_FAR).rename("Roof (W)").to_csv("all.csv")
    assert not cli("fleet", "fit", "plants.csv", "-o", "models", "--jobs=1").status
    arguments = "plants.csv", "models", "ahead.csv", "--measured=all.csv", "--jobs=1"
    assert not cli("fleet", "predict", *arguments, "-o", "b.csv").status
    total = pd.read_csv("b.csv").set_index(AHEAD.index)["mean_kw"]
    assert total[NOW - HOUR] == pytest.approx(SO_FAR.iloc[-1] / 2, abs=1e-3)

    for rows in "", "2023-07-12 12:00,1\n":
        (tmp_path / "all.csv").write_text(f"time,Roof (W)\n{rows}")
        assert "has no values" in cli("fleet", "predict", *arguments).err
    pd.DataFrame({"Roof (kW)": SO_FAR, "Shed (kW)": SO_FAR}).to_csv("all.csv")
    assert "for no plant, which are left out: 'Shed'" in cli("fleet", "predict", *arguments).err


def test_a_file_that_has_just_begun_is_read_as_the_history_was(cli, tmp_path, monkeypatch):
    def export(power, name):
        stamps = power.index.strftime("%d.%m.%Y %H:%M").rename("Datum")
        power.set_axis(stamps).rename("Energy (kWh)").to_csv(name)

    monkeypatch.chdir(tmp_path)
    WEATHER["2023-06-16":].to_csv("weather.csv")
    export(POWER["2023-06-16":"2023-06-30"], "past.csv")
    place = "--lat=40", "--lon=-4", "--tz=Europe/Madrid"
    assert not cli("fit", "past.csv", "weather.csv", *place, "-o", "m.pvcore").status
    command = "predict", "m.pvcore", "weather.csv", "--measured=now.csv", "-o", "out.csv"
    rising = SO_FAR["2023-07-12":] * 0 + [*[0] * 6, 0.05, 0.2, 1, 2.5, 4, 5.5, 6.5]
    export(rising, "now.csv")
    assert not cli(*command).status
    out = pd.read_csv("out.csv").set_index(AHEAD.index)["mean_kw"]
    assert_allclose(out[rising.index[-5:]], rising[-5:])

    for few in rising[:0], rising[-1:], rising * np.nan:
        export(few, "now.csv")
        result = cli(*command)
        assert not result.status and "has no values" in result.err
    SO_FAR.rename("PV").to_csv("now.csv")
    assert "--measured-unit:" in cli(*command, "--measured-column=PV").err
