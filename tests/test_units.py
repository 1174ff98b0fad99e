import pytest

from pvcore._units import ELECTRIC, Quantity, parse_unit, require_unit, split_unit


@pytest.mark.parametrize(
    ("heading", "name", "quantity", "size"),
    [
        ("Supply (MWh)", "Supply", "Wh", 1e6),
        ("supply_mwh", "supply", "Wh", 1e6),
        ("Power kW (A)", "Power (A)", "W", 1e3),
        ("Inverter 1 kW", "Inverter 1", "W", 1e3),
        ("PowerkW", "Power", "W", 1e3),
        ("power_w", "power", "W", 1),
        ("Moc w kW", "Moc w", "W", 1e3),
        ("kWh produced", "produced", "Wh", 1e3),
        ("Power (kW AC)", "Power ( AC)", "W", 1e3),
        ("Ertrag/kWh", "Ertrag", "Wh", 1e3),
        ("Yield (kWh/day)", "Yield", "Wh", 1e3),
        ("Energy [Ws]", "Energy", "Wh", 1 / 3600),
        ("Energy (0.1 kWh)", "Energy", "Wh", 100),
        ("发电量（万kWh）", "发电量", "Wh", 1e7),
        ("Выработка, кВт·ч", "Выработка", "Wh", 1e3),
        ("Size kWp", "Size", "Wp", 1e3),
        ("Cost (EUR/MWh)", "Cost", "per Wh", 1e-6),
        ("ssrd (J m**-2)", "ssrd", "Wh/m²", 1 / 3600),
        ("radiation_mj_m2", "radiation", "Wh/m²", 1e6 / 3600),
        ("Sun (kW-hr/m^2/day)", "Sun", "Wh/m²", 1e3),
        ("GHI (W/mÂ²)", "GHI", "W/m²", 1),
        ("Wind km/h", "Wind", "m/s", 1 / 3.6),
        ("T (0.1 ℃)", "T", "°C", 0.1),
        ("Bus(V)", "Bus", Quantity.ELECTRICAL, 1),
        ("Reactive power (kvar)", "Reactive power", Quantity.ELECTRICAL, 1),
        ("Specific yield (kWh/kWp)", "Specific yield", "other", 1),
        ("yield_kwh_per_kwp", "yield", "other", 1),
    ],
)
def test_a_heading_s_unit(heading, name, quantity, size):
    rest, unit = split_unit(heading)
    assert (rest, unit.quantity, unit.size) == (name, quantity, pytest.approx(size))


@pytest.mark.parametrize(
    "heading",
    [
        "Inverter A",
        "WS",
        "Feed in",
        "temp_min",
        "West",
        "Roof (2)",
        "Roof 6.6 kW",
        "Roof (5 kW)",
        "Roof 5kW",
    ],
)
def test_names_are_no_units(heading):
    assert split_unit(heading) == (heading, None)


def test_a_letter_is_a_unit_where_one_is_expected():
    unit = split_unit("temp_f", Quantity.TEMPERATURE)[1]
    assert 68 * unit.size + unit.offset == pytest.approx(20)


@pytest.mark.parametrize("text", ["mW", "x10 W", "kW/h"])
def test_spellings_with_two_meanings(text):
    assert parse_unit(text).is_ambiguous


def test_an_option_lists_its_choices():
    assert require_unit("kwh", *ELECTRIC).symbol == "kWh"
    with pytest.raises(ValueError, match="unit must be W, kW, MW, Wh, kWh or MWh, not 'V'"):
        require_unit("V", *ELECTRIC)
