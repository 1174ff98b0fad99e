import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pvcore.pv.resampling.grids import Readings, Spans, grid_over, regrid
from pvcore.pv.stamps import DAY, HOUR, MINUTE, intervals, localize, usual_step

VIENNA = "Europe/Vienna"


def hours_of(index, label="start"):
    return Spans(*intervals(index, label)).hours.tolist()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("first", ["2023-03-25", "2023-10-28"])
def test_wall_clock_stamps_are_read_across_a_change_of_the_clocks(first, order):
    true = pd.date_range(first, periods=4 * 72, freq="15min", tz=VIENNA)[::order]
    assert list(localize(true.tz_localize(None), VIENNA)) == list(true)


def test_a_skipped_hour_has_no_time_but_a_skipped_midnight_keeps_its_date():
    assert localize(pd.DatetimeIndex(["2023-03-26 02:30"]), VIENNA).isna().all()
    assert localize(pd.DatetimeIndex(["2023-09-03"]), "America/Santiago")[0].day == 3


@pytest.mark.parametrize(("first", "odd"), [("2023-03-25", 23), ("2023-10-28", 25)])
def test_days_have_23_and_25_hours(first, odd):
    days = pd.date_range(first, periods=3, tz=VIENNA)
    assert hours_of(days) == [24, odd, 24]
    assert hours_of(days, "end") == [24, 24, odd]
    assert usual_step(days) == DAY


@pytest.mark.parametrize(("label", "minutes"), [("start", 0), ("end", -60), ("instant", -30)])
def test_labels_place_the_interval_and_a_gap_stays_a_gap(label, minutes):
    index = pd.date_range("2023-06-01", periods=30, freq="h", tz="UTC").delete([10, 11, 20])
    starts, ends = intervals(index, label)
    assert list(starts) == list(index + minutes * MINUTE)
    assert list(ends) == list(starts + HOUR)


def test_the_step_may_change_along_the_way():
    parts = [("2023-05-20", 12, "D"), ("2023-06-01", 48, "h"), ("2023-06-03", 96, "15min")]
    first, *rest = (pd.date_range(t, periods=n, freq=step, tz="UTC") for t, n, step in parts)
    assert hours_of(first.append(rest)) == [24] * 12 + [1] * 48 + [0.25] * 96


@given(st.integers(0, 1000))
def test_lost_rows_do_not_pass_for_a_longer_step(seed):
    index = pd.date_range("2023-06-01", periods=500, freq="h", tz="UTC")
    assert set(hours_of(index[np.random.default_rng(seed).random(500) < 0.7])) == {1}


@given(st.sampled_from(["1min", "5min", "20min"]), st.sampled_from(["1h", "3h", "D"]))
def test_regridding_agrees_with_pandas(fine, coarse):
    index = pd.date_range("2023-10-28", "2023-10-31", freq=fine, tz=VIENNA, inclusive="left")
    series = pd.Series(np.random.default_rng(0).random(len(index)), index)
    spans = Spans(*intervals(index))
    grid = grid_over(spans, pd.Timedelta("1D" if coarse == "D" else coarse), index[0])
    expected = series.resample(coarse).mean()
    assert list(grid.starts) == list(expected.index)
    np.testing.assert_allclose(regrid(Readings(spans, series.to_numpy()), grid, 0.1), expected)


def test_a_grid_past_the_limit_is_refused():
    years = Spans(*intervals(pd.date_range("1900-01-01", "2020-01-01", freq="D", tz="UTC")))
    with pytest.raises(ValueError, match="limit is 50,000,000 rows"):
        grid_over(years, MINUTE, years.starts[0])


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_long_log_is_placed_as_pandas_made_it(zone, order):
    times = pd.date_range("2024-01-01", "2025-01-01", freq="15min", tz=zone)[::order]
    assert list(localize(times.tz_localize(None), zone)) == list(times)
