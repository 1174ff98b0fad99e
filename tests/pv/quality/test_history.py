"""Alignment: zones, steps, order, gaps and overlap."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from pvcore import pv
from pvcore.pv.quality.history import prepare_history
from pvcore.pv.site import Site
from pvcore.pv.stamps import DAY, HOUR, MINUTE

SITE, WEATHER, POWER = pv.demo_plant()
WEATHER = WEATHER["2012-10-13":"2012-11-20"]
POWER = POWER.fillna(WEATHER["ghi"] / 300)[WEATHER.index]


def assert_as_clean(weather, power, label="start", site=SITE):
    history = prepare_history(site, weather, power, label)
    assert list(history.power.index) == list(POWER.index)
    np.testing.assert_allclose(history.weather, WEATHER, atol=1e-4)
    np.testing.assert_allclose(history.power, POWER, atol=1e-4)
    return history


def quarters(table):
    """Each hour as four equal quarters."""
    rows = table.iloc[np.arange(len(table)).repeat(4)]
    return rows.set_axis(rows.index + np.tile(np.arange(4), len(table)) * 15 * MINUTE)


def test_clean_data_passes_unchanged_and_the_inputs_are_not_modified():
    assert assert_as_clean(WEATHER, POWER).findings == []
    weather, power = WEATHER.copy(), POWER.copy()
    weather.iloc[5], power.iloc[12] = -9999, -9999
    before = weather.copy(), power.copy()
    prepare_history(SITE, weather, power)
    assert_frame_equal(weather, before[0])
    assert_series_equal(power, before[1])


def test_stamps_without_a_zone_need_the_sites():
    weather, power = WEATHER.tz_localize(None), POWER.tz_localize(None)
    history = assert_as_clean(weather, power)
    assert len(history.power.loc["2012-11-04"]) == 25
    with pytest.raises(ValueError, match="no time zone: give the site its tz"):
        prepare_history(Site(SITE.latitude, SITE.longitude), weather, power)


def test_mixed_offsets_and_other_zones():
    mixed = pd.Index([pd.Timestamp(stamp.isoformat()) for stamp in POWER.index])
    assert mixed.dtype == object
    assert_as_clean(WEATHER.tz_convert("Asia/Kolkata"), POWER.set_axis(mixed))


def test_unsorted_and_repeated_rows():
    shuffled = pd.concat([POWER, POWER[:30]]).sample(frac=1, random_state=0)
    [finding] = assert_as_clean(WEATHER[::-1], shuffled).findings
    assert (finding.kind, finding.rows) == ("repeats", 30)


def test_end_labels():
    assert_as_clean(WEATHER.shift(freq=HOUR), POWER.shift(freq=HOUR), "end")


def test_instants_are_centred():
    assert_as_clean(WEATHER.shift(freq=HOUR / 2), POWER.shift(freq=HOUR / 2), "instant")


def test_different_steps_meet_at_the_coarser():
    assert_as_clean(quarters(WEATHER), POWER)
    assert_as_clean(WEATHER, quarters(POWER))
    assert_as_clean(WEATHER, pd.concat([POWER[:400], quarters(POWER[400:])]))


def test_a_logger_that_writes_at_uneven_times():
    seconds = np.random.default_rng(0).integers(60, 480, 12_000).cumsum()
    stamps = POWER.index[0] + pd.to_timedelta(seconds, "s")
    uneven = POWER.reindex(stamps, method="ffill") * np.linspace(1, 1.001, len(stamps))
    power = prepare_history(SITE, WEATHER, uneven).power
    assert power.count() > 0.99 * len(power)
    assert (power - POWER).abs().mean() < 0.015


def test_a_joined_table_whose_columns_differ_in_step():
    table = WEATHER.join(quarters(POWER), how="outer")
    assert_as_clean(table, table)


def test_output_never_leaks_into_the_weather():
    table = WEATHER.assign(power=POWER, energy=POWER, remark="fine")
    assert list(assert_as_clean(table, table).weather) == ["ghi", "temp_air"]


def test_energy_becomes_power():
    assert_as_clean(WEATHER, (quarters(POWER) / 4).rename("energy"))


@pytest.mark.parametrize("dtype", ["float32", "Float64", object, "double[pyarrow]"])
def test_other_number_types(dtype):
    assert_as_clean(WEATHER.astype(dtype), POWER.astype(dtype))


def test_a_gap_is_never_zero_output():
    gap = POWER["2012-10-20 09:00":"2012-10-22 13:00"].index
    power = prepare_history(SITE, WEATHER, POWER.drop(gap)).power
    assert list(power.index[power.isna()]) == list(gap)
    thinned = quarters(POWER).drop(gap[[1, 1, 2]] + np.array([0, 15, 0]) * MINUTE)
    power = prepare_history(SITE, WEATHER, thinned).power
    assert np.isnan(power[gap[1]])
    assert power[gap[2]] == pytest.approx(POWER[gap[2]], rel=0.02)


@pytest.mark.parametrize("daily_weather", [False, True])
def test_daily_energy(daily_weather):
    energy = POWER.resample("D").sum().rename("energy")
    means = WEATHER.resample("D").mean()
    history = prepare_history(SITE, means if daily_weather else WEATHER, energy)
    assert history.step == DAY
    np.testing.assert_allclose(history.power, POWER.resample("D").mean())
    np.testing.assert_allclose(history.weather, means)


def test_daily_rows_are_matched_by_date_across_zones():
    means = WEATHER.resample("D").mean()
    dated = means.tz_localize(None).tz_localize("UTC")
    history = prepare_history(SITE, dated, POWER.resample("D").mean())
    np.testing.assert_allclose(history.weather, means)


def test_a_logger_that_sleeps_at_night_still_gives_whole_days():
    history = prepare_history(SITE, WEATHER.resample("D").mean(), POWER[WEATHER["ghi"] > 0])
    np.testing.assert_allclose(history.power, POWER.resample("D").mean(), rtol=0.02, atol=1e-3)


def test_no_overlap_gives_both_spans():
    spans = "runs from 2012-10-13 .* to 2012-10-21 .* power from 2012-11-01 .* to 2012-11-21"
    with pytest.raises(ValueError, match=spans):
        prepare_history(SITE, WEATHER[:"2012-10-20"], POWER["2012-11-01":])


def test_a_stray_stamp_does_not_stretch_the_table():
    table = WEATHER.assign(power=POWER)
    table.loc[pd.Timestamp("2099-06-01 12:00", tz=SITE.tz)] = 1.0
    assert {finding.kind for finding in assert_as_clean(table, table).findings} == {"stray"}


@pytest.mark.parametrize(
    ("weather", "power", "message"),
    [
        (WEATHER.to_numpy(), POWER, "weather must be a pandas DataFrame"),
        (WEATHER, POWER.to_numpy(), "power must be a pandas Series"),
        (WEATHER, WEATHER, "'power' or 'energy' column"),
        (WEATHER.reset_index(drop=True), POWER, "weather must be indexed by time"),
        (WEATHER, POWER[:0], "power has no rows"),
        (WEATHER, POWER[:1], "single time stamp"),
        (WEATHER, (-POWER).mask(POWER < 0.003, 0.003), "change its sign"),
        (WEATHER, POWER * np.nan, "power has no values"),
        (WEATHER.assign(ghi=np.nan), POWER, "ghi has no values"),
        (WEATHER, POWER.resample("W").mean(), "7 days apart"),
        (WEATHER.assign(ghi="cloudy"), POWER, "weather must hold numbers"),
        (WEATHER[["ghi", "ghi"]], POWER, "more than one column named 'ghi'"),
    ],
)
def test_bad_input_is_named(weather, power, message):
    with pytest.raises(ValueError, match=message):
        prepare_history(SITE, weather, power)


def test_an_unknown_label():
    with pytest.raises(ValueError, match="label must be"):
        prepare_history(SITE, WEATHER, POWER, "middle")
