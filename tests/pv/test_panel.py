import numpy as np
import pandas as pd
import pytest
from pvlib import solarposition

from pvcore import pv
from pvcore.pv.panel import day_length

DAYS = pd.date_range("2021-03-21", periods=3)


@pytest.fixture(scope="module")
def panel():
    return pv.Panel.from_cec("Sharp_NU_U180FC")


def test_it_gives_the_first_day_of_the_papers_table_4(panel):
    assert panel.open_circuit_voltage(274.841223) == pytest.approx(27.181649, rel=1e-6)
    assert panel.power(274.841223, 32) == pytest.approx(42.6518, rel=0.01)


def test_power_at_standard_conditions_and_when_hot():
    panel = pv.Panel(voc=40, imp=10, gamma=-0.4, voltage_ratio=0.8)
    assert panel.power([1000, 1000, 0, -3], [25, 50, 25, 25]) == pytest.approx([320, 288, 0, 0])


def test_a_data_sheet_gives_back_the_law_that_made_it():
    light = np.array([1000, 600, 200])
    voc = 41 * (light / 1000) ** 0.045
    panel = pv.Panel.from_datasheet(light, voc, 0.83 * voc, imp=9, gamma=-0.35)
    assert list(vars(panel).values()) == pytest.approx([41, 9, -0.35, 0.045, 0.83])


def test_module_names_match_as_printed_and_a_near_miss_is_helped(panel):
    assert pv.Panel.from_cec("sharp NU-U180FC") == panel
    with pytest.raises(ValueError, match="did you mean Sharp_NU_U180FC"):
        pv.Panel.from_cec("NU-U180")


def test_series_are_matched_by_label_and_gaps_stay(panel):
    light = pd.Series([1000, 500, np.nan], DAYS)
    power = panel.power(light, pd.Series([10, 20, 30], DAYS)[::-1])
    expected = pd.Series([panel.power(1000, 10), panel.power(500, 20), np.nan], DAYS)
    pd.testing.assert_series_equal(power, expected, check_freq=False)


@pytest.mark.parametrize("latitude", [-55, 0, 2.7, 48])
def test_day_length_agrees_with_pvlib(latitude):
    days = pd.date_range("2021-01-01", periods=365, tz="UTC")
    declination = solarposition.declination_cooper69(days.day_of_year)
    rise, fall, _ = solarposition.sun_rise_set_transit_geometric(days, latitude, 0, declination, 0)
    assert day_length(latitude, days.day_of_year) == pytest.approx(
        (fall - rise) / pd.Timedelta("1h")
    )


def test_a_day_at_the_equator(panel):
    table = panel.daily(pd.Series([21.6, 0, 43.2], DAYS), pd.Series([25], DAYS[2:]), latitude=0)
    assert table["irradiance"].tolist() == pytest.approx([500, 0, 1000])
    assert table["energy"].iloc[2] == pytest.approx(12 * panel.power(1000, 25) / 1000)
    assert np.isnan(table["power"].iloc[0])


def test_polar_day_and_night(panel):
    radiation = pd.Series([25.92, 0.1], pd.to_datetime(["2021-06-21", "2021-12-21"]))
    table = panel.daily(radiation, 0, latitude=80)
    assert table["day_length"].tolist() == pytest.approx([24, 0])
    assert table["irradiance"].tolist() == pytest.approx([300, 0])
    with pytest.raises(ValueError, match="2021-06-21 is more than the sun gives"):
        panel.daily(radiation, 0, latitude=-80)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.power(800, 300), "temperature must be from -90 to 110 °C, not 300"),
        (lambda p: p.power(pd.Series([1, -9999, 1], DAYS), 20), "-9999 at 2021-03-22"),
        (lambda p: p.daily(pd.Series(5000, DAYS), 20, 0), "MJ/m² a day"),
        (lambda p: p.daily(pd.Series(20, DAYS), 20, 91), "latitude"),
        (lambda p: p.daily([20, 21], 20, 0), "indexed by date"),
        (lambda p: p.daily(pd.Series(1, DAYS.repeat(2)), 20, 0), "one row a day"),
        (lambda p: p.daily(pd.Series(1, DAYS), pd.Series([1, 2, 3]), 0), "no date in common"),
        (lambda p: pv.Panel(30, 8, -0.0045), "%/K"),
        (lambda p: pv.Panel(np.nan, 8, -0.45), "NaN"),
        (lambda p: pv.Panel.from_datasheet([1000], [30], [24], 8, -0.4), "two or more"),
    ],
)
def test_impossible_input_is_named(panel, call, message):
    with pytest.raises(ValueError, match=message):
        call(panel)


@pytest.mark.parametrize("rows", [0, 1, 37])
def test_power_follows_its_equation_on_every_instruction_set(simd, rows):
    panel, rng = pv.Panel(37.0, 8.0, -0.4, 0.3, 0.8), np.random.default_rng(0)
    light = np.resize([np.nan, 0, -3, 1e-200, *rng.uniform(0, 1400, 9) ** 2 / 1400], rows)
    warmth = rng.uniform(-20, 70, rows)
    volts = 0.8 * panel.open_circuit_voltage(light) * (1 - 0.004 * (warmth - 25))
    expected = volts * 8 * light.clip(0) / 1000
    np.testing.assert_allclose(panel.power(light, warmth), expected, rtol=1e-11, atol=1e-90)
