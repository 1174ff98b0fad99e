from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pvcore
from pvcore import pv
from tests.pv.simulated import simulate

KWP = 10 / 0.86  # the simulated plant has no losses
PLACE = 52.1, 5.2, "Europe/Amsterdam"
SITE = pv.Site(*PLACE, tilt=30, azimuth=180, kwp=KWP)
COLUMNS = ["ghi", "temp_air"]


def roof(start, days, azimuths=(180,), tilt=30, **terms):
    faces = [simulate(SITE, start, days, tilt=tilt, azimuth=x, **terms) for x in azimuths]
    return faces[0][0][COLUMNS], sum(power for _, power in faces) / len(faces)


def energy_ratio(model, weather, power):
    return model.predict(weather, kind="observed").mean().sum() / power.sum()


@pytest.mark.parametrize(
    ("columns", "step"),
    [
        (["ghi"], "15min"),
        (["ghi"], "1D"),
        (["dni", "dhi", "temp_air"], "1h"),
        (["poa_global"], "1h"),
    ],
)
def test_the_nameplate_agrees_with_pvlib_on_any_weather(columns, step):
    weather, power = simulate(SITE, "2024-05-01", 10, "15min", noise=0)
    weather = weather[columns].resample(step).mean()
    median = pv.PlantModel.from_nameplate(SITE).predict(weather).quantile(0.5)
    assert median.mean() == pytest.approx(power.mean(), rel=0.05)


def test_arrays_add_up_and_the_capacity_holds():
    weather, power = roof("2024-05-01", 5, (90, 90, 270), noise=0)
    arrays = [pv.Array(2 * KWP / 3, 30, 90), pv.Array(KWP / 3, 30, 270)]
    model = pv.PlantModel.from_nameplate(pv.Site(*PLACE, arrays=arrays))
    np.testing.assert_allclose(model.predict_physics(weather), power, atol=0.35)
    assert model.summary()["face 2"] == "33%, tilt 30°, azimuth 270°"
    capped = pv.PlantModel.from_nameplate(pv.Site(*PLACE, capacity=4, arrays=arrays))
    table = capped.predict(weather).to_frame()
    assert table.max(axis=None) == 4
    assert (table.between_time("23:00", "04:00") == 0).all(axis=None)


def test_guessed_angles_widen_the_intervals():
    weather = roof("2024-05-01", 3)[0]
    known, guessed = (
        pv.PlantModel.from_nameplate(pv.Site(*PLACE, *angles, kwp=KWP)).predict(weather)
        for angles in ((35, 180), ())
    )
    assert guessed.std().sum() > 1.03 * known.std().sum()
    assert "usual" in guessed.notes[0]
    north = pv.PlantModel.from_nameplate(pv.Site(*PLACE, 35, 0, kwp=KWP)).predict(weather)
    assert ["face north" in each.notes[0] for each in (known, north)] == [False, True]


def test_each_day_of_history_moves_the_forecast_towards_the_plant():
    weather, power = roof("2024-05-01", 45)
    power, ahead = 0.8 * power, slice(-240, None)
    models = [pv.PlantModel(SITE).fit(weather[: 24 * n], power[: 24 * n]) for n in (1, 2, 5, 30)]
    models.insert(0, pv.PlantModel.from_nameplate(SITE))
    ratios = [energy_ratio(model, weather[ahead], power[ahead]) for model in models]
    assert ratios == sorted(ratios, reverse=True)
    assert ratios[0] > 1.15
    assert ratios[-1] == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize(("days", "chill"), [(10, 0), (40, 25)], ids=["short", "frosty"])
def test_a_snowy_winter_does_not_ruin_the_spring(days, chill):
    weather, power = roof("2024-01-10", 100)
    snowy, spring = slice(24 * days), slice(24 * 50, None)
    winter = weather[snowy] - [0, chill]
    model = pv.PlantModel(SITE).fit(winter, 0.4 * power[snowy], kind="forecast")
    assert [finding.kind for finding in model.findings_].count("nameplate") == 1
    table = model.predict(weather[spring]).to_frame().assign(actual=power).query("actual > 0.5")
    assert table["median"].sum() > 0.9 * table["actual"].sum()
    assert table["actual"].between(table["lower"], table["upper"]).mean() > 0.9


@pytest.mark.parametrize("days", [0, 2, 6])
def test_it_is_saved_and_joins_a_fleet(tmp_path, days):
    weather, power = roof("2024-05-01", 8)
    site = pv.Site(*PLACE, arrays=[pv.Array(KWP, 30, 180)])
    model = pv.PlantModel.from_nameplate(site)
    if days:
        model.fit(weather[: 24 * days], power[: 24 * days])
    pvcore.save(model, tmp_path / "roof.pvcore")
    loaded = pvcore.load(tmp_path / "roof.pvcore")
    assert loaded.site == site
    one = model.predict(weather[-48:], kind="forecast")
    assert loaded.predict(weather[-48:], kind="forecast").to_frame().equals(one.to_frame())
    both = pv.Fleet({"a": model, "b": loaded}).predict(weather[-48:]).total.energy()
    own = model.predict(weather[-48:]).energy()
    np.testing.assert_allclose(both.mean(), 2 * own.mean(), rtol=0.02)
    assert (both.std() > 1.5 * own.std()).all()  # neighbours share their weather's errors


@pytest.mark.parametrize("factor", [1e-3, 0.4, 1e3])
def test_a_kwp_that_cannot_be_is_refused(factor):
    with pytest.raises(ValueError, match="check kwp"):
        pv.PlantModel(pv.Site(*PLACE, kwp=factor * KWP)).fit(*roof("2024-05-01", 5))


def test_mistakes():
    array = pv.Array(3, 35, 90)
    for terms in ({"kwp": 0}, {"arrays": []}, {"arrays": [(3, 35, 90)]}):
        with pytest.raises(ValueError, match="must be"):
            pv.Site(*PLACE, **terms)
    with pytest.raises(ValueError, match="either arrays"):
        pv.Site(*PLACE, kwp=5, arrays=[array])
    with pytest.raises(ValueError, match="needs the site's kwp"):
        pv.PlantModel.from_nameplate(pv.Site(*PLACE))
    with pytest.raises(ValueError, match="needs irradiance"):
        pv.PlantModel.from_nameplate(SITE).predict(roof("2024-05-01", 1)[0][["temp_air"]])


def test_an_east_west_roof_is_told_from_a_level_one():
    site = pv.Site(*PLACE)
    weather, power = roof("2024-04-01", 60, (90, 270), 35)
    model = pv.PlantModel(site).fit(weather[:720], power[:720])
    assert model.summary()["mount"] == "east-west roof, two faces"
    np.testing.assert_allclose(model.physics_.faces, [(0.5, 35, 90), (0.5, 35, 270)], rtol=0.12)
    assert energy_ratio(model, weather[720:], power[720:]) == pytest.approx(1, abs=0.03)
    assert "mount" not in pv.PlantModel(site).fit(*roof("2024-04-01", 30, tilt=2)).summary()


def blurred(weather):
    """As a forecast is: it knows the day's clouds, and not the hour's."""
    clear = weather["ghi"].groupby(weather.index.hour).transform("max")
    sums = pd.concat([weather["ghi"], clear], axis=1).groupby(weather.index.date).transform("sum")
    return weather.assign(ghi=clear * sums.iloc[:, 0] / sums.iloc[:, 1])


def test_a_model_knows_its_kind_of_weather():
    weather, power = roof("2024-05-01", 25)
    model, issued = pv.PlantModel(pv.Site(*PLACE)), weather.index - pd.Timedelta("1D")
    assert model.fit(blurred(weather), power).kind_ == "forecast"
    assert not model.predict(weather, kind="forecast").notes
    assert model.fit(weather, power, kind="forecast").kind_ == "forecast"
    assert model.fit(weather, power).kind_ == "observed"

    seen, told = (model.predict(weather, kind=kind) for kind in (None, "forecast"))
    assert (seen.notes, len(told.notes)) == ([], 1)
    assert told.quantile(0.5).equals(seen.quantile(0.5))
    assert told.std().sum() > 1.5 * seen.std().sum()
    assert model.predict(weather.assign(issued=issued)).notes == told.notes
    years = pd.Timedelta(days=365.25 * 80)
    future = weather.set_axis(weather.index.tz_convert("UTC") + years)
    assert model.predict(future).notes == told.notes
    assert not model.predict(future, kind="observed").notes
    with pytest.raises(ValueError, match="'forecast' or 'observed'"):
        model.predict(weather, kind="measured")


def test_modules_far_larger_than_their_inverter_are_forecast_at_its_limit():
    site = pv.Site(*PLACE, tilt=30, azimuth=180, kwp=KWP, capacity=3)
    weather, power = roof("2024-05-01", 40)
    power, past, ahead = power.clip(upper=3), slice("2024-05-30"), slice("2024-05-31", None)
    model = pv.PlantModel(site).fit(weather[past], power[past])
    assert energy_ratio(model, weather[ahead], power[ahead]) == pytest.approx(1, abs=0.03)


def test_the_zone_shows_a_wrong_longitude_where_no_history_can():
    with pytest.raises(ValueError, match=r"would suit -105\.2: check the sign"):
        pv.PlantModel.from_nameplate(pv.Site(39.7, 105.2, "America/Denver", kwp=5))
    swapped = pv.Site(5.2, 52.1, "Europe/Amsterdam", kwp=5)
    weather = simulate(swapped, "2024-05-01", 2)[0][COLUMNS]
    assert "far from the zone" in pv.PlantModel.from_nameplate(swapped).predict(weather).notes[0]


def test_a_roof_that_faces_north_and_south_is_not_called_east_west():
    model = pv.PlantModel.from_nameplate(SITE)
    model.plant_ = replace(model.plant_, physics=replace(model.physics_, azimuth=9, opposite=0.7))
    assert model.summary()["mount"] == "north-south roof, two faces"
