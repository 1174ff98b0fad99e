import numpy as np
import pandas as pd
import pytest

TIMES = pd.date_range("2024-06-13", periods=8 * 24, freq="h", name="Time")
KW = (
    4
    * np.sin((TIMES.hour.to_numpy() - 6) / 14 * np.pi).clip(0)
    * (1 - TIMES.day.to_numpy() % 3 / 4)
)
LIFETIME = pd.Series(9000 + np.cumsum(KW) - KW, TIMES).round(3)
TODAY = (LIFETIME - LIFETIME.groupby(TIMES.day).transform("first")).round(3)


def export(**columns):
    names = {"energy": "Energy (kWh)", "power": "Power (kW)"}
    return pd.DataFrame(columns).rename(columns=names).rename_axis("Time").to_csv()


def test_a_counter_that_freezes_and_catches_up_loses_nothing(read):
    frozen = LIFETIME.copy()
    frozen["2024-06-15":"2024-06-18"] = frozen["2024-06-15 00:00"]
    frame = read(export(energy=frozen))
    assert frame["energy"].sum() == pytest.approx(KW.sum(), abs=0.01)
    assert frame.loc["2024-06-15":"2024-06-18", "power"].isna().all()


def test_a_sum_of_counters_from_which_one_drops_out(read):
    total = 2 * LIFETIME
    total["2024-06-15 09:00":"2024-06-16 15:00"] /= 2
    assert read(export(energy=total))["energy"].sum() == pytest.approx(2 * KW.sum(), abs=0.01)


def test_a_daily_counter_knows_nothing_of_days_that_it_missed(read):
    frame = read(export(energy=TODAY.drop(TIMES[46:106])))
    assert frame.loc["2024-06-15":"2024-06-16", "energy"].isna().all()
    assert frame.loc["2024-06-17", "energy"].sum() == pytest.approx(KW[96:120].sum(), abs=0.01)


def test_a_counter_in_a_log_of_changes(read):
    seconds = np.cumsum(np.random.default_rng(0).integers(20, 200, 3000))
    values = np.interp(seconds, 3600 * np.arange(len(TIMES)), LIFETIME).round(2)
    log = pd.Series(values, TIMES[0] + pd.to_timedelta(seconds, "s")).drop_duplicates()
    frame = read(export(energy=log))
    assert frame["energy"].sum() == pytest.approx(np.ptp(values))
    assert frame["power"].max() < 1.1 * KW.max()


def test_power_settles_what_the_shape_leaves_open(read):
    power = pd.Series(KW, TIMES).shift()[7:16]
    frame = read(export(energy=TODAY[7:16], power=power))
    assert frame["energy"].sum() == pytest.approx(KW[7:15].sum(), abs=0.01)


def test_a_counter_and_a_power_must_agree(read):
    text = export(energy=LIFETIME, power=pd.Series(KW / 2, TIMES))
    with pytest.raises(ValueError, match=r"'Energy \(kWh\)', 'Power \(kW\)'.*--column"):
        read(text)
    with pytest.raises(ValueError, match="disagree"):
        read(text.replace("Energy", "PV energy"))
    assert read(text, column="Power")["energy"].sum() == pytest.approx(KW.sum() / 2)


def test_neither_a_counter_nor_solar_energy(read):
    noise = pd.Series(np.random.default_rng(0).uniform(1, 2, len(TIMES)), TIMES)
    with pytest.raises(ValueError, match=r"not zero at night.*--no-counter"):
        read(export(energy=noise))
    assert read(export(energy=noise), counter=False)["energy"].sum() == pytest.approx(noise.sum())
    with pytest.raises(ValueError, match=r"not zero at night.*--column"):
        read(export(power=noise))


def test_a_week_that_grows_sunnier(read):
    days = pd.Series([13, 14.2, 20.5, 21, 21.2, 22.3, 22.4], TIMES[::24][:7])
    with pytest.raises(ValueError, match="--no-counter"):
        read(export(energy=days))
    daily = read(export(energy=days).replace("Energy", "Daily yield"))
    assert daily["energy"].tolist() == days.tolist()
    light = read(export(energy=days).replace("Energy (kWh)", "Radiation (MJ/m2)"))
    np.testing.assert_allclose(light["ghi"], days * 1e6 / 86400)


def test_a_clear_day_that_ends_in_the_afternoon_is_no_counter(read):
    times = pd.date_range("2024-06-13 04:00", "2024-06-13 16:00", freq="15min")
    amounts = pd.Series(np.sin(np.linspace(0.01, 0.65 * np.pi, len(times))), times)
    assert read(export(energy=amounts))["energy"].sum() == pytest.approx(amounts.sum())


@pytest.mark.parametrize("minutes", [1, 15])
def test_a_value_lasts_through_a_plateau_and_the_night(read, minutes):
    times = pd.date_range("2024-06-13", "2024-06-15", freq=f"{minutes}min")
    watts = pd.Series(np.interp(np.arange(len(times)) * minutes / 60, range(len(KW)), KW), times)
    watts = watts.clip(upper=2).round(3)
    frame = read(export(power=watts[watts.diff() != 0]))
    assert frame["energy"].sum() == pytest.approx(watts.sum() * minutes / 60, rel=0.005)
    assert (frame.loc["2024-06-14 00:00":"2024-06-14 04:00", "power"] == 0).sum() > 15


def test_a_logger_that_runs_late(read):
    seconds = 300 + np.resize([0, 0, 0, 200, 0, 0, 410], 60)
    times = TIMES[8] + pd.to_timedelta(np.cumsum(seconds) - seconds, "s")
    frame = read(export(power=pd.Series(2.0, times)))
    assert frame["energy"].sum() == pytest.approx(2 * seconds.sum() / 3600, rel=0.02)


def test_a_dropout_in_the_morning_does_not_undo_the_night_s_reset(read):
    today = TODAY.copy()
    today["2024-06-14"] = today["2024-06-14"] / 4
    today["2024-06-15 10:00":"2024-06-15 12:00"] = 0
    total = today.groupby(TIMES.day).max().sum()
    assert read(export(energy=today))["energy"].sum() == pytest.approx(total)


def test_readings_halfway_into_and_out_of_a_dropout_give_no_power(read):
    today = TODAY.copy()
    today["2024-06-15 10:00":"2024-06-15 14:00"] *= [0.7, 0, 0, 0, 0.1]
    frame = read(export(energy=today))
    assert frame["energy"].sum() == pytest.approx(KW.sum(), abs=0.01)
    assert (frame["power"] - KW[:-1]).abs().max() < 0.01


def test_a_dropout_after_the_day_s_first_reading(read):
    today = TODAY.copy()
    today["2024-06-15 09:00":"2024-06-15 10:00"] = 0
    frame = read(export(energy=today))
    assert frame["energy"].sum() == pytest.approx(KW.sum(), abs=0.01)
    assert (frame["power"] - KW[:-1]).abs().max() < 0.01
    assert (frame.loc["2024-06-15 00:00":"2024-06-15 06:00", "energy"] == 0).all()


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_a_counter_that_changes_its_unit_is_refused(read, factor):
    mixed = LIFETIME.where(TIMES < "2024-06-16 12:00", LIFETIME * factor)
    with pytest.raises(ValueError, match=r"changes its unit.*2024-06-16 12:00"):
        read(export(energy=mixed))


@pytest.mark.parametrize(
    ("heading", "values"),
    [("Total yield", [12, 18, 25, 31, 33, 40, 41]), ("Yield", [30, 30.1, 30.2, 30.25, 30.4])],
)
def test_rising_days_are_not_taken_for_a_counter_without_proof(read, heading, values):
    text = export(energy=pd.Series(values, TIMES[::24][: len(values)]))
    with pytest.raises(ValueError, match="--no-counter"):
        read(text.replace("Energy", heading))
    assert read(text.replace("Energy", "Daily yield"))["energy"].tolist() == values


def test_a_single_day_whose_best_hours_are_frozen(read):
    rises = np.repeat([0, 2, 6, 0, 160, 14, 10, 4, 0], [6, 1, 1, 6, 1, 1, 1, 1, 6])
    frame = read(export(energy=pd.Series(90_000 + rises.cumsum(), TIMES[:24])))
    assert frame["energy"].sum() == pytest.approx(rises.sum())
