import numpy as np
import pandas as pd
import pytest

from pvcore import pv
from pvcore.pv.quality.history import prepare_history
from pvcore.pv.site import Site
from pvcore.pv.solar.physics import Physics
from pvcore.pv.stamps import HOUR, MINUTE

SITE, WEATHER, POWER = pv.demo_plant()
WEATHER, POWER = WEATHER.loc["2013"], POWER.loc["2013"]
CLOCK_FAULTS = ("clock", "daylight saving")
PLANTS = ["golden", "hebei01-forecast", "hebei01-measured", "hebei02-forecast", "hebei06-forecast"]
PLANTS += ["bangkok-forecast", "hongkong-sq8", "zone1", "zone2", "zone3"]


def hidden_daylight_saving(table, zone):
    """The table on a clock that goes forward in summer, though its stamps do not say so."""
    offsets = table.index.tz_convert(zone).tz_localize(None) - table.index.tz_convert(None)
    moved = table.set_axis(table.index + (offsets - offsets.min()))
    return moved[~moved.index.duplicated()]


def restored(found, true):
    """The share of productive rows that are back in their place."""
    lit = true[true > 0.05 * true.max()]
    return np.isclose(found.reindex(lit.index), lit).mean()


def clock_messages(history):
    return [finding.message for finding in history.findings if finding.kind in CLOCK_FAULTS]


def read_plant(data, name):
    if name.startswith("zone"):
        site, path = Site(-35.3, 149.1), data / "gefcom2014" / f"{name}.csv"
    else:
        row = pd.read_csv(data / "plants/plants.csv", index_col=0).loc[name]
        site, path = Site(row.latitude, row.longitude), data / "plants" / f"{name}.csv"
    return site, pd.read_csv(path, index_col=0, parse_dates=True)


@pytest.mark.parametrize(
    ("hours", "words"),
    [(1, "1 hour behind"), (-1, "1 hour ahead"), (-7, "7 hours ahead"), (24, "1 day behind")],
)
def test_a_wrong_zone_is_put_right(hours, words):
    history = prepare_history(SITE, WEATHER, POWER.shift(freq=hours * HOUR))
    assert restored(history.measured, POWER) > 0.99
    [message] = clock_messages(history)
    assert f"Power runs {words}" in message


@pytest.mark.parametrize("hours", [1, 7])
def test_weather_and_power_that_share_a_fault(hours):
    history = prepare_history(
        SITE, WEATHER.shift(freq=hours * HOUR), POWER.shift(freq=hours * HOUR)
    )
    assert restored(history.measured, POWER) > 0.99
    assert restored(history.weather["ghi"], WEATHER["ghi"]) > 0.99
    assert history.timing.weather_shifts == (hours,)


def test_hidden_daylight_saving():
    history = prepare_history(SITE, WEATHER, hidden_daylight_saving(POWER, SITE.tz))
    assert restored(history.measured, POWER) > 0.99
    [finding] = [finding for finding in history.findings if finding.kind == "daylight saving"]
    assert abs(finding.start - pd.Timestamp("2013-03-10", tz=SITE.tz)).days <= 2
    assert abs(finding.end - pd.Timestamp("2013-11-03", tz=SITE.tz)).days <= 2


def test_a_clock_that_ignores_the_daylight_saving_of_its_zone():
    standard = POWER.tz_convert("Etc/GMT+7").tz_localize(None)
    assert restored(prepare_history(SITE, WEATHER, standard).measured, POWER) > 0.99


def test_daily_energy_labelled_by_its_end():
    daily = POWER.resample("D").mean()
    assert restored(prepare_history(SITE, WEATHER, daily.shift(1)).measured, daily) > 0.99


@pytest.mark.parametrize("minutes", [30, 330])
def test_half_hours(minutes):
    weather = WEATHER["2013-06":"2013-08"].resample("30min").interpolate().shift(freq=15 * MINUTE)
    weather["ghi"] *= np.random.default_rng(0).uniform(0.6, 1, len(weather))
    power = weather["ghi"] / 300
    history = prepare_history(SITE, weather, power.shift(freq=minutes * MINUTE))
    assert restored(history.measured, power) > 0.99


def test_a_flipped_longitude_is_an_error_that_names_the_shift():
    with pytest.raises(ValueError, match=r"10 hours ahead of the sun.*longitude -105\.177"):
        prepare_history(Site(SITE.latitude, -SITE.longitude), WEATHER, POWER)


@pytest.mark.parametrize("months", [slice("2013-05", "2013-07"), slice("2013-11", "2013-12")])
def test_a_flipped_latitude_is_an_error(months):
    with pytest.raises(ValueError, match=r"as long as they are at latitude 39\.7"):
        prepare_history(Site(-SITE.latitude, SITE.longitude), WEATHER[months], POWER[months])


def test_weather_of_another_year_is_pointed_out():
    other = pv.demo_plant()[1].loc["2012"].shift(freq=366 * 24 * HOUR)
    assert "unrelated" in [x.kind for x in prepare_history(SITE, other, POWER).findings]


@pytest.mark.parametrize("hours", [0, 3, -6])
def test_rows_of_three_hours(hours):
    power = POWER.tz_convert("UTC").resample("3h").mean()
    history = prepare_history(SITE, WEATHER, power.shift(freq=hours * HOUR))
    assert restored(history.measured, power) > 0.99


def test_a_shift_that_the_rows_are_too_coarse_to_measure_is_an_error():
    power = POWER.tz_convert("UTC").resample("5h").mean().shift(freq=10 * HOUR)
    with pytest.raises(ValueError, match=r"Power has .* at night.* hours (behind|ahead)"):
        prepare_history(SITE, WEATHER, power)


@pytest.mark.parametrize(("tilt", "azimuth"), [(45, 90), (45, 270), (90, 90), (90, 270), (30, 0)])
def test_a_roof_that_faces_away_is_no_clock_fault(tilt, azimuth):
    output = Physics(5, tilt, azimuth, 0.004, None).predict(SITE, WEATHER, HOUR)
    power = pd.Series(np.maximum(output - 0.04, 0), WEATHER.index)
    assert clock_messages(prepare_history(SITE, WEATHER, power)) == []


def test_polar_day_and_night_are_no_fault():
    site, weather = Site(78.2, 15.6), pd.DataFrame(index=WEATHER.index)
    clear = pd.Series(Physics(5, 40, 180, 0.004, None).predict(site, weather, HOUR), weather.index)
    assert prepare_history(site, weather, clear).findings == []


@pytest.mark.parametrize("name", PLANTS)
def test_real_plants_are_not_repaired(data, name):
    site, table = read_plant(data, name)
    if name == "hongkong-sq8":  # its output runs on for half an hour after sunset
        assert "Power runs 1 hour behind" in clock_messages(prepare_history(site, table, table))[0]
        table["power"] = table["power"].shift(freq=-HOUR)
    for part in (table, table[: len(table) // 2], table[-24 * 60 :]):
        history = prepare_history(site, part, part)
        assert clock_messages(history) == []
        kept = history.power.dropna()
        np.testing.assert_array_equal(kept, part["power"].reindex(kept.index).clip(0))
        # Hong Kong's irradiance sensor really was dead for five weeks.
        assert len(kept) > (0.95 if name == "hongkong-sq8" else 0.985) * part["power"].count()


@pytest.mark.parametrize("name", [name for name in PLANTS if name != "hongkong-sq8"])
def test_faults_put_into_real_plants_are_undone(data, name):
    site, table = read_plant(data, name)
    power, zone = table["power"], "Europe/Berlin" if site.latitude > 0 else "Australia/Sydney"
    true = prepare_history(site, table, power).measured
    for faulty in (power.shift(freq=HOUR), hidden_daylight_saving(power, zone)):
        assert restored(prepare_history(site, table, faulty).measured, true) > 0.96


def test_the_published_files_of_system_50(data):
    raw = data / "raw/system_50_ac_power_2_full_DST"
    watts = pd.read_parquet(f"{raw}.parquet").set_index("measured_on")["ac_power_2"]
    weather = pd.read_parquet(f"{raw}_psm3.parquet").set_index("index")[["ghi", "temp_air"]]
    history = prepare_history(SITE, weather, watts / 1000)
    assert "daylight saving" in clock_messages(history)[0]
    errors = (history.measured.resample("h").mean().reindex(POWER.index) - POWER)[POWER > 0.1].abs()
    assert (errors < 0.002).mean() > 0.98
