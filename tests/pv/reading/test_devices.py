import numpy as np
import pandas as pd
import pytest

from pvcore import pv

TIMES = pd.date_range("2024-06-13", periods=192, freq="15min", tz="UTC", name="Time")
SUN = np.sin((np.arange(192) / 4 % 24 - 6) / 12 * np.pi).clip(0).round(3)
POWERS = pd.DataFrame({"INV 1": 3 * SUN, "INV 2": 4 * SUN**2, "INV 3": 5 * SUN}, TIMES)
TOTAL = POWERS.sum(axis=1)
WIDE = POWERS.assign(Plant=TOTAL).add_suffix(" (kW)")


def long(key):
    return WIDE.set_axis([*POWERS, "Barn"], axis=1).stack().rename_axis(["Time", key])


LAYOUTS = {
    "wide": WIDE.assign(**{"Consumption (kW)": 1, "Voltage (V)": 230}),
    "energy": (WIDE / 4).rename(columns=lambda name: name.replace("kW", "kWh")),
    "long": long("Inverter").rename("Power (kW)"),
    "entities": long("sensor").rename("value").to_frame().assign(unit="kW"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_column_for_each_device_or_their_total(read, layout):
    text = LAYOUTS[layout].to_csv()
    devices = read(text, "UTC", devices=True)
    assert list(devices) == list(POWERS)
    np.testing.assert_allclose(devices, POWERS)
    np.testing.assert_allclose(read(text)["power"], TOTAL)
    np.testing.assert_allclose(read(text, column="INV*")["power"], TOTAL)
    np.testing.assert_allclose(read(text, column="inv 2")["power"], POWERS["INV 2"])


def test_devices_under_names_that_say_nothing(read):
    text = POWERS.set_axis(["North", "South", "Shed"], axis=1).to_csv()
    np.testing.assert_allclose(read(text, devices=True, unit="kW"), POWERS)


def test_twins_are_no_total_and_its_part(read):
    twins = pd.DataFrame({"A": SUN, "B": SUN}, TIMES).stack().rename_axis(["Time", "Inverter"])
    np.testing.assert_allclose(read(twins.rename("Power (kW)").to_csv())["power"], 2 * SUN)


def test_a_battery_among_the_inverters(read):
    text = LAYOUTS["long"].to_csv().replace("Barn", "Battery")
    with pytest.raises(ValueError, match=r"'INV 3', 'Battery'.*--column"):
        read(text)


def save(folder, names, late="0s"):
    for i, (name, power) in enumerate(zip(names, POWERS.T.to_numpy(), strict=False)):
        times = TIMES + i * pd.Timedelta(late)
        for day, rows in (("13", slice(96)), ("14", slice(96, None))):
            part = pd.Series(power, times, name="Power (kW)")[rows]
            part.to_csv(folder / f"{name}-{day}.csv")


@pytest.mark.parametrize("late", ["0s", "2min"])
def test_files_of_different_inverters_are_added_or_refused(tmp_path, late):
    save(tmp_path, ["east", "west"], late)
    with pytest.raises(ValueError, match=r"east.*west.*--add-files"):
        pv.read(tmp_path)
    np.testing.assert_allclose(pv.read(tmp_path, add_files=True)["power"], TOTAL - 5 * SUN)
    np.testing.assert_allclose(pv.read(tmp_path, devices=True), POWERS.iloc[:, :2])


def test_files_that_are_named_after_inverters_are_added(tmp_path):
    save(tmp_path, ["inverter1", "inverter2", "inverter3"])
    np.testing.assert_allclose(pv.read(tmp_path)["power"], TOTAL)


def test_columns_of_different_files_are_added(tmp_path):
    for name in WIDE.columns[:2]:
        WIDE[name].to_csv(tmp_path / f"export{name[4]}.csv")
    frame = pv.read(tmp_path, column=["INV 1", "INV 2"])
    np.testing.assert_allclose(frame["power"], TOTAL - 5 * SUN)


def test_an_unfinished_download_is_not_averaged_with_the_next(tmp_path):
    power = TOTAL.rename("Power (kW)")
    power.where(TIMES[140] > TIMES, 0).to_csv(tmp_path / "b.csv")
    power[96:].to_csv(tmp_path / "a.csv")
    np.testing.assert_allclose(pv.read(tmp_path)["power"], TOTAL)


def test_rows_under_other_labels_can_be_chosen(read):
    text = long("Array").rename("Power (kW)").to_csv()
    np.testing.assert_allclose(read(text, column=["INV 1", "INV 3"])["power"], 8 * SUN)


def test_two_loggers_rows_in_one_column_are_not_averaged(read):
    both = pd.concat([POWERS["INV 1"], POWERS["INV 3"].shift(freq="2min")]).sort_index()
    with pytest.raises(ValueError, match="as if from two inverters"):
        read(both.rename("Power (kW)").to_csv())


def test_a_total_is_known_though_a_device_is_often_silent(read):
    power = LAYOUTS["long"].copy()
    power.loc[TIMES[30:130], "INV 2"] = np.nan
    assert list(read(power.to_csv(), devices=True)) == list(POWERS)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("column", [None, "INV*"])
def test_devices_that_are_kept_apart_are_not_said_to_be_added(read, layout, column):
    line = read(LAYOUTS[layout].to_csv(), "UTC", devices=True, column=column).attrs["reading"]
    assert "3 devices" in line or "each of 3" in line
    assert " plus " not in line
    assert "summed" not in line
