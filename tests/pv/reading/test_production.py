import numpy as np
import pandas as pd
import pytest

HOURS = pd.date_range("2024-06-13", periods=48, freq="h")
KW = np.round(np.maximum(0, 4 * np.sin((HOURS.hour - 6) / 14 * np.pi)) * (HOURS.day - 11) / 3, 2)
KW = KW.to_numpy()
OTHER = np.round(1.5 + np.cos(np.arange(48)), 2)


def export(columns, times=HOURS):
    return pd.DataFrame(columns, pd.Index(times, name="Time")).to_csv()


def quarters(heading, values):
    times = pd.date_range("2024-06-13 12:00", periods=len(values), freq="15min")
    return export({heading: values}, times)


@pytest.mark.parametrize(
    ("heading", "value"),
    [
        ("Power (W)", 2000),
        ("power_kw", 2),
        ("Leistung [kW]", 2),
        ("PowerkW", 2),
        ("Output MW", 0.002),
        ("Puissance en watts", 2000),
        ("Moc w kW", 2),
        ("EnergyWh", 500),
        ("Pv(K Wh)", 0.5),
        ("Energía (kWh)", 0.5),
        ("Opbrengst kW·h", 0.5),
        ("Yield [MWh]", 0.0005),
        ("Energy (0.1 kWh)", 5),
        ("发电量(万kWh)", 0.00005),
        ("Generated", "500Wh"),
        ("Production", "2.0 kW"),
    ],
)
def test_four_quarters_of_2_kw_are_2_kwh(read, heading, value):
    frame = read(quarters(heading, [value] * 4))
    np.testing.assert_allclose(frame["power"], 2)
    assert frame["energy"].sum() == pytest.approx(2)


def test_each_cell_may_have_its_own_unit(read):
    assert read(quarters("Power", ["800 W", "1.2 kW"]))["power"].tolist() == [0.8, 1.2]


@pytest.mark.parametrize(
    ("readings", "total"),
    [
        ([100, 101, 103, 106], 6),
        ([100, 101, 103, 106, 1, 3], 9),
        ([100, 101, 103, 0, 2, 5], 8),
        ([100, 101, None, None, 106, 107], 7),
        ([0, 0, 5000, 5001, 0, 0, 5004, 5006, 5007, 0], 7),
        ([5000, 5001, 5003, 2000, 2001, 2003], 6),
        ([5000, 5001, 5003, 4294967295, 5006, 5007], 7),
    ],
    ids=["plain", "reset", "reset to 0", "gap", "asleep", "new meter", "garbled"],
)
def test_a_counter(read, readings, total):
    frame = read(quarters("Energy (kWh)", readings))
    assert frame["energy"].sum() == pytest.approx(total)
    assert frame["energy"].iloc[0] == 1
    assert "a running counter" in frame.attrs["reading"]


def test_a_counter_may_tremble(read):
    frame = read(export({"Energy (kWh)": 900 + np.cumsum(KW) + np.resize([0.002, 0], 48)}))
    assert frame["energy"].sum() == pytest.approx(KW.sum(), abs=0.01)


def test_a_counter_that_starts_again_each_day(read):
    today = pd.Series(KW, HOURS).groupby(HOURS.day).cumsum().shift(fill_value=0)
    today[HOURS.hour == 0] = 0
    frame = read(export({"Energy (kWh)": today.round(2)}))
    np.testing.assert_allclose(frame["power"], KW[:-1], atol=1e-9)


def test_a_long_gap_in_a_counter_keeps_its_energy_but_has_no_power(read):
    counter = pd.Series(1000 + np.cumsum(KW), HOURS).drop(HOURS[10:14])
    frame = read(export({"Total yield (kWh)": counter}, counter.index))
    assert frame["energy"].sum() == pytest.approx(KW.sum())
    assert frame.index[frame["power"].isna()].hour.tolist() == [9, 10, 11, 12, 13]


def test_a_date_s_counter_is_read_when_the_day_is_over(read):
    frame = read("Date,Total yield (kWh)\n2024-06-13,900\n2024-06-14,910\n2024-06-15,930\n")
    assert frame["energy"].set_axis(frame.index.day).to_dict() == {14: 10, 15: 20}


def test_a_few_rising_days_under_total_are_ambiguous(read):
    text = "Date,Total yield (kWh)\n2024-06-13,9\n2024-06-14,21\n2024-06-15,30\n"
    with pytest.raises(ValueError, match="--no-counter"):
        read(text)
    assert read(text, counter=False)["energy"].sum() == 60


@pytest.mark.parametrize("values", [[1, 2, 3, 4], [0, 2, 2, 0, 2, 2], [3, 3, 3, 3]])
def test_energy_per_row_is_no_counter(read, values):
    assert read(quarters("Energy (kWh)", values))["energy"].tolist() == values


def test_the_option_overrides_the_kind(read):
    text = quarters("Energy (kWh)", [100, 101, 103, 106])
    assert read(text, counter=False)["energy"].sum() == 410
    assert read(quarters("Energy (kWh)", [1, 2, 3, 4]), counter=True)["energy"].sum() == 3
    assert read(text, unit="W")["power"].tolist() == [0.1, 0.101, 0.103, 0.106]


@pytest.mark.parametrize(
    ("production", "decoys"),
    [
        (
            "PV Yield (kWh)",
            "Theoretical Yield (kWh)|Inverter Yield (kWh)|Specific Energy (kWh/kWp)",
        ),
        ("Solar (kW)", "Home (kW)|Powerwall (kW)|Grid (kW)"),
        ("Solar Energy (kWh)", "From Powerwall (kWh)|To Grid (kWh)"),
        ("PV Produktion [kWh]", "Direkt verbraucht [kWh]|Energie ins Netz eingespeist [kWh]"),
        ("Pac(kW)", "Ppv1(kW)|Ppv(kW)|PacR(kW)|Vpv1(V)|Power Factor"),
        ("Active power(kW)", "Reactive power(kvar)|Total input power DC(kW)|Peak power (kW)"),
        ("Opgewekt (kWh)", "Verbruik (kWh)|Teruglevering (kWh)"),
        ("Production (kWh)", "Consommation (kWh)|Autoconsommation (kWh)|Injection (kWh)"),
        ("Generación (kWh)", "Consumo (kWh)|Energía comprada (kWh)"),
        ("Energia prodotta (kWh)", "Energia immessa (kWh)|Energia prelevata (kWh)"),
        ("Geração (kWh)", "Consumo (kWh)|Geração prevista (kWh)"),
        ("発電電力量[kWh]", "消費電力量[kWh]|売電電力量[kWh]"),
        ("Produkcja (kWh)", "Zużycie (kWh)|Energia z sieci (kWh)"),
        ("Production Power(kW)", "Consumption Power(kW)|Battery Power(kW)|SoC(%)"),
    ],
)
def test_production_among_decoys(read, production, decoys):
    columns = dict.fromkeys(decoys.split("|"), OTHER) | {production: KW}
    frame = read(export(columns))
    assert list(frame) == ["power", "energy"]
    np.testing.assert_allclose(frame["power"], KW)


@pytest.mark.parametrize(
    "names", [("East (kW)", "West (kW)"), ("Inverter 1 (kW)", "Inverter 2 (kW)")]
)
def test_several_candidates_are_listed_and_can_be_added(read, names):
    text = export(dict.fromkeys(names, KW))
    with pytest.raises(ValueError, match="several columns") as refusal:
        read(text)
    assert all(name in str(refusal.value) for name in names)
    np.testing.assert_allclose(read(text, column=names[1].upper())["power"], KW)
    np.testing.assert_allclose(read(text, column=names)["power"], 2 * KW)


def test_a_total_beside_its_parts_is_plain(read):
    frame = read(export({"East (kW)": KW, "West (kW)": OTHER, "Total (kW)": KW + OTHER}))
    np.testing.assert_allclose(frame["power"], KW + OTHER)


def test_power_is_taken_where_the_counter_is_too_coarse(read):
    times = pd.date_range("2024-06-13", periods=48 * 12, freq="5min")
    watts = np.repeat(KW, 12) * 1000
    counter = np.floor(9000 + np.cumsum(watts) / 1200) / 10
    frame = read(export({"Pac(W)": watts, "Eac_total(kWh)": counter}, times))
    np.testing.assert_allclose(frame["power"], watts / 1000)
    assert frame.index[1].time() == times[0].time()


@pytest.mark.parametrize(
    "heading", ["power", "Production", "AC_POWER", "Power (mW)", "Power (x10 W)"]
)
def test_a_missing_unit_is_asked_for(read, heading):
    with pytest.raises(ValueError, match="--unit"):
        read(export({heading: KW}))
    np.testing.assert_allclose(read(export({heading: KW}), unit="MW")["power"], 1000 * KW)


def test_beside_pvlib_s_names_power_is_in_kw(read):
    np.testing.assert_allclose(read(export({"ghi": 200 * KW, "power": KW}))["power"], KW)


def test_a_grid_meter_alone_is_not_taken_for_production(read):
    with pytest.raises(ValueError, match=r"Feed-in.*--column"):
        read(export({"Feed-in (kWh)": KW}))


def test_codes_are_missing_before_units_are_converted(read):
    frame = read(quarters("Power (W)", [500, -9999, 700]))
    np.testing.assert_array_equal(frame["power"].round(9), [0.5, np.nan, 0.7])


def inverters(key="Inverter", names=("A", "B"), late="0s"):
    parts = [
        pd.DataFrame(
            {"Time": HOURS + i * pd.Timedelta(late), key: name, "Power (kW)": (i + 1) * KW}
        )
        for i, name in enumerate(names)
    ]
    return pd.concat(parts).sort_values("Time", kind="stable", ignore_index=True)


@pytest.mark.parametrize(
    "table",
    [
        inverters(),
        inverters("Serial number", (7001, 7002)),
        inverters("SOURCE_KEY", ("x1Y", "q9Z")),
        inverters("Name", ("WR 1", "WR 2")),
        inverters(names=("A", "B", "Total")),
        inverters(late="40s"),
    ],
)
def test_rows_per_inverter_are_summed(read, table):
    np.testing.assert_allclose(read(table.to_csv(index=False))["power"], 3 * KW)


def test_each_inverter_has_its_own_counter(read):
    table = inverters()
    table["Yield (kWh)"] = 500 + table.groupby("Inverter")["Power (kW)"].cumsum()
    frame = read(table.drop(columns="Power (kW)").to_csv(index=False))
    np.testing.assert_allclose(frame["energy"], 3 * KW[1:], atol=1e-9)


def test_a_silent_inverter_is_no_drop_in_power(read):
    power = read(inverters().drop(25).to_csv(index=False))["power"]
    assert power.index[power.isna()].hour.tolist() == [12]


def test_rows_of_unnamed_devices_are_refused(read):
    with pytest.raises(ValueError, match="different values"):
        read(inverters().drop(columns="Inverter").to_csv(index=False))


@pytest.mark.parametrize(
    "table",
    [
        inverters("Array", ("East", "West")).assign(**{"Power (kW)": KW.repeat(2)}),
        inverters("Array", (1, 2)).assign(**{"Power (kW)": KW.repeat(2)}),
        inverters("Array").query("Array == 'A' or Time > '2024-06-14 18:00'"),
        inverters("Array", late="40s"),
    ],
    ids=["same values", "numbered", "one added late", "seconds apart"],
)
def test_devices_under_an_unknown_heading_are_no_repeated_rows(read, table):
    with pytest.raises(ValueError, match="in column 'Array'; choose with --column"):
        read(table.to_csv(index=False))


@pytest.mark.parametrize("labels", [HOURS.strftime("h%H"), np.where(KW > 1, "high", "low")])
def test_labels_that_take_turns_are_no_devices(read, labels):
    text = export({"Tariff": labels, "Power (kW)": KW})
    np.testing.assert_allclose(read(text)["power"], KW)
    np.testing.assert_allclose(read(text + text)["power"], KW)


def test_a_long_table_of_quantities_for_each_inverter(read):
    table = inverters().assign(metric="Power (kW)").rename(columns={"Power (kW)": "value"})
    np.testing.assert_allclose(read(table.to_csv(index=False))["power"], 3 * KW)


def test_a_meter_that_counts_generation_as_negative(read):
    frame = read(export({"Solar (kW)": 0.003 - KW}))
    np.testing.assert_allclose(frame["power"], KW - 0.003)
    assert "sign reversed" in frame.attrs["reading"]
    assert read(export({"Solar (kW)": np.where(KW > 3.9, KW / 9, -OTHER / 9)}))["power"].min() < 0


def test_plants_are_not_summed(read):
    text = inverters("Plant", ("Barn", "Shop")).to_csv(index=False)
    with pytest.raises(ValueError, match="'Barn', 'Shop'"):
        read(text)
    np.testing.assert_allclose(read(text, column="shop")["power"], 2 * KW)


def test_a_long_table_of_quantities(read):
    series = {("pv_power", "W"): 1000 * KW, ("house_load", "W"): OTHER, ("air_temp", "°F"): 68}
    parts = [
        pd.DataFrame({"time": HOURS, "sensor": name, "value": values, "unit": unit})
        for (name, unit), values in series.items()
    ]
    frame = read(pd.concat(parts).to_csv(index=False))
    np.testing.assert_allclose(frame["power"], KW)
    np.testing.assert_allclose(frame["temp_air"], 20)


def test_a_few_rising_days_are_no_counter(read):
    days = pd.date_range("2024-06-13", periods=4)
    frame = read(export({"Production (kWh)": [20.1, 20.5, 20.6, 21]}, days))
    assert frame["energy"].sum() == pytest.approx(82.2)


def test_a_value_holds_until_it_changes(read):
    rng = np.random.default_rng(0)
    seconds, power = rng.integers(5, 600, 100), rng.uniform(1, 3, 100)
    seconds[-1] = seconds[-2]
    times = HOURS[8] + pd.to_timedelta(np.cumsum(seconds) - seconds, "s")
    frame = read(export({"Power (kW)": power}, times))
    assert frame["energy"].sum() == pytest.approx(power @ seconds / 3600)
    assert set(frame.index.diff()[1:]) == {pd.Timedelta("5min")}


def test_hourly_means_before_recent_fine_readings(read):
    lit = KW > 0
    times = HOURS[lit].append(pd.date_range("2024-06-15 12:00", periods=120, freq="30s"))
    frame = read(export({"Power (kW)": [*KW[lit], *[3] * 120]}, times))
    np.testing.assert_allclose(frame["energy"], [*KW[lit], 3])


@pytest.mark.parametrize("heading", ["Power (kW)", "Energy (kWh)"])
def test_hourly_values_among_finer_rows(read, heading):
    times = pd.date_range(HOURS[0], periods=4 * 48, freq="15min")
    frame = read(export({"ghi": pd.Series(5.0, times), heading: pd.Series(KW, HOURS)}, times))
    np.testing.assert_allclose(frame[["power", "energy"]].dropna().T, [KW, KW])


def test_readings_under_a_device_s_name_are_not_its_serial_numbers(read):
    frame = read(export({"Inverter": KW.round()}), column="Inverter", unit="kW")
    np.testing.assert_allclose(frame["power"], KW.round())


def test_an_inverter_that_replaces_another(read):
    days = pd.date_range("2024-06-13", periods=4)
    frame = read(export({"Inverter": list("AABB"), "Yield (kWh)": [24, 12, 48, 6]}, days))
    assert list(frame.index.tz_localize(None)) == list(days)
    assert frame["power"].tolist() == [1, 0.5, 2, 0.25]


def test_a_column_without_values_is_named_as_the_cause(read):
    with pytest.raises(ValueError, match="no numbers beside its times"):
        read(export({"Power (kW)": np.nan}))


def test_one_word_that_cannot_be_read_is_enough(read):
    heading = "Inverter 1 Потребление (kWh)".encode("cp1251").decode("cp1252")
    with pytest.raises(ValueError, match="--encoding"):
        read(export({heading: KW}))


@pytest.mark.parametrize(
    "decoy",
    [
        "PV production P50",
        "Solar power capability",
        "PV Ausfallarbeit",
        "PV clipping",
        "PV power stddev",
        "PV production previous day",
    ],
)
def test_what_might_have_been_produced_is_not_taken(read, decoy):
    text = f"Time,{decoy} (kW),AC power (kW)\n2024-06-13 12:00,5,4\n2024-06-13 13:00,6,3\n"
    assert read(text)["power"].tolist() == [4, 3]


def test_a_meter_s_net_flow_is_not_taken_beside_the_strings(read):
    rows = [
        f"2024-06-13 {6 + 2 * i:02}:00,{x},{x},{2 * x - 1}\n" for i, x in enumerate([0, 1, 3, 1, 0])
    ]
    text = "Time,PV1 power (kW),PV2 power (kW),Meter power (kW)\n" + "".join(rows)
    with pytest.raises(ValueError, match=r"flows both ways.*--column"):
        read(text)
    assert read(text, column="PV*")["power"].max() == 6
