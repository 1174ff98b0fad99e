import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from pvcore import transport

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

UNITS = ",Mill,Town,Supply (MWh)\nNorth,4,2.5,1\nSouth,1,5,2\nDemand (kWh),300,350,\n"
ROUTES = "from,to,{}\nA,X,1\nA,Y,9\nB,X,9\nB,Y,1\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def read(saved):
    """The table, with what was said of it in `read.notes`."""

    def run(text, *amounts, **options):
        run.notes = []
        return transport.read_costs(saved(text), *amounts, **options, notes=run.notes.append)

    return run


@pytest.mark.parametrize(
    "text",
    [
        UNITS,
        UNITS.replace("Supply (MWh)", "supply_mwh").replace("(kWh)", "kWh"),
        UNITS.replace("(MWh)", "in MWh").replace("(kWh)", "in kWh"),
        ",Mill (MWh),Town (kWh),Supply (MWh)\nNorth,4,2.5,1\nSouth,1,5,2\nDemand,0.3,350,\n",
        ",North,South,Demand [kWh]\nMill,4,1,300\nTown,2.5,5,350\nSupply [MWh],1,2,\n",
        "EUR/MWh,Mill,Town,Supply (kWh)\nN,4000,2500,1000\nS,1000,5000,2000\nDemand,300,350,\n",
        "from,to,Price (€/MWh),Supply (MWh),Demand (kWh)\nN,Town,2500,1,350\nS,Mill,1000,2,300\n",
        "from,to,cost,supply,demand\n,,€/kWh,MWh,kWh\nNorth,Town,2.5,1,350\nSouth,Mill,1,2,300\n",
    ],
)  # fmt: skip
def test_units_that_differ_are_converted_aloud(read, text):
    table = read(text)
    solution = table.solve()
    assert (solution.cost, solution.surplus.sum(), table.unit) == (1175, 2350, "kWh")
    assert any(note.startswith("Converted") for note in read.notes)


@pytest.mark.parametrize(
    "supply",
    [
        "plant,Supply (MWh)\nsouth,2\nNorth,1\n",
        "plant,MWh\nSouth,2\nNorth,1\n",
        "plant,amount,unit\nSouth,2,MWh\nNorth,1000,kWh\n",
        "North (kWh),South (MWh)\n1000,2\n",
    ],
)
def test_amounts_given_apart_keep_their_unit(read, saved, supply):
    path = saved(supply, "supply.csv")
    for given in (path, transport.read_amounts(path)):
        assert read(UNITS, given).supply.to_dict() == {"North": 1000, "South": 2000}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (UNITS.replace("MWh", "MW"), "is in MW and 'Demand .kWh.' in kWh"),
        (UNITS.replace("MWh", "mWh"), "one unit"),
        (UNITS.replace("MWh", "t").replace("kWh", "kg"), "one unit"),
        (UNITS.replace("MWh", "pallets").replace("kWh", "boxes"), "one unit"),
        ("from,to,cost (€/t),supply (kg),demand\na,b,1,1,1\n", "the cost of one unit"),
        ("from,to,cost,supply (MWh),demand,max (kWh)\na,b,1,1,1,1\n", "'demand' needs a unit too"),
    ],
)
def test_units_that_cannot_be_converted_are_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize("units", [("tonnes", "t"), ("Pallets", "pallet"), ("a_i", "b_j")])
def test_spellings_of_one_unit_change_nothing(read, units):
    assert read(UNITS.replace("MWh", units[0]).replace("kWh", units[1])).supply.sum() == 3


@pytest.mark.parametrize(
    ("text", "options", "total"),
    [
        (ROUTES.format("profit"), {}, 18),
        (ROUTES.format("Net margin per unit (€)"), {}, 18),
        (ROUTES.format("Revenue"), {"cost": "revenue"}, 18),
        (ROUTES.format("profit"), {"maximize": False}, 2),
        (ROUTES.format("cost"), {"maximize": True}, 18),
        ("Profits,X,Y\nA,1,9\nB,9,1\n", {}, 18),
        ("Unit profit\n\n,X,Y\nA,1,9\nB,9,1\n", {}, 18),
        ("from,to,cost,profit\nA,X,5,1\nA,Y,1,7\n", {"maximize": True}, 7),
    ],
)
def test_gains_are_maximised(read, text, options, total):
    assert read(text, 1, 1, **options).solve().cost == total


def test_what_only_may_be_a_gain_must_be_settled(read):
    with pytest.raises(ValueError, match="--maximize or --minimize"):
        read(ROUTES.format("lost profit"), 1, 1, cost="lost profit")


@pytest.mark.parametrize(
    ("columns", "cells", "used"),
    [
        ("supply,max", "9,4\nA,Y,1,9,5", "capacity"),
        ("supply,Line limit", "9,4\nA,Y,1,9,5", "capacity"),
        ("supply,capacity", "9,4\nA,Y,1,9,4", "capacity"),
        ("demand,capacity", "9,4\nA,Y,1,9,5", "capacity"),
        ("demand,capacity", "9,4\nA,Y,1,9,4", "supply"),
        ("supply,Min. flow", "9,4\nA,Y,1,9,", "minimum"),
    ],
)
def test_a_limit_is_known_by_its_heading(read, columns, cells, used):
    table = read(f"from,to,cost,{columns}\nA,X,1,{cells}\n")
    assert (getattr(table, used)[0, 0] if used != "supply" else table.supply["A"]) == 4
    assert not read.notes


def test_columns_that_are_not_used_are_named(saved):
    path = saved("from,to,cost,km,min,carrier,notes,blank\nA,X,1,20,15,DB,new,\n")
    with pytest.warns(UserWarning, match="Not used in .*: 'km', 'min', 'carrier'. A column"):
        assert transport.read_costs(path).minimum is None


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("A,X,1,-2,", "line 2, column 'max' must not be negative"),
        ("A,X,1,2,\nA,X,1,2,", "line 3, column 'max' limits a route for the second time"),
        ("A,X,1,2,\nA,Y,,2,1", "line 3, column 'min' is on a route without a cost"),
        ("A,X,1,2,\nA,Y,1,#REF!,", "spreadsheet error"),
    ],
)
def test_impossible_limits_are_named(read, lines, message):
    with pytest.raises(ValueError, match=message):
        read(f"from,to,cost,max,min\n{lines}\n")


def test_a_long_table_is_sparse_and_keeps_routes_that_are_free(read):
    table = read("from,to,cost\nA,X,0\nA,Y,\nB,X,5\nB,Y,inf\n")
    assert (table.cost.nnz, table.cost.shape) == (2, (2, 2))
    assert read("from,to,cost\nA,X,0\nB,X,5\n", 1, 1).solve().to_frame()["from"].tolist() == ["A"]


@pytest.mark.memory
def test_a_long_table_is_solved_in_the_memory_of_its_routes(read):
    """As a matrix, these 20,000 places a side would take 3.2 GB."""
    lines = (f"p{k},c{(k + j) % 20_000},{2 - j}" for k in range(20_000) for j in (0, 1))
    text = "\n".join(["from,to,cost", *lines])
    tracemalloc.start()
    flows = read(text, 1, 1).solve().to_frame()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(flows), *flows.iloc[0]) == (20_000, "p0", "c1", 1)
    assert peak < 50e6


def log_with(headings, keys):
    """The k-th decision ships k + 1."""
    lines = [f"{key},{ends},{k + 1}" for k, key in enumerate(keys) for ends in ("A,X", "B,Y")]
    return "\n".join([f"{headings},from,to,amount", *np.random.default_rng(1).permutation(lines)])


@pytest.mark.parametrize(
    ("headings", "keys"),
    [
        ("date", ["2023-12-31", "2024-01-14", "2024-02-02"]),
        ("date", ["31.12.2023", "14.01.2024", "02.02.2024"]),
        ("date", ["12/31/2023", "1/14/2024", "2/2/2024"]),
        ("date", ["01/02/2024", "02/02/2024", "03/02/2024"]),  # in this order, however it is read
        ("date", ["45263", "45305", "45344"]),  # as a spreadsheet counts days
        ("timestamp", ["999999999", "1700000000", "1700000060"]),
        ("month", ["Dec 2023", "Jan 2024", "Feb 2024"]),
        ("date,time", ["2024-01-01,9:00 AM", "2024-01-01,12:30 PM", "2024-01-01,1:00 PM"]),
        ("decision", ["8", "9", "10"]),
        ("period", ["Week 8", "Week 9", "Week 10"]),
        ("period", ["Q3 2023", "Q4 2023", "Q1 2024"]),
        ("decision,date", ["9,2024-01-01", "3,2024-01-02", "5,2024-01-03"]),
        ("decision,hour", ["1,23", "2,0", "3,1"]),
        ("plan,date", ["red,2024-01-01", "blue,2024-01-02", "green,2024-01-03"]),
        ("date,time", ["2024-01-01,23:00", "2024-01-02,9:00", "2024-01-02,10:00"]),
        ("date,period", ["2024-01-01,48", "2024-01-02,1", "2024-01-02,48"]),
        ("year,week", ["2023,51", "2023,52", "2024,1"]),
        ("month,day", ["1,30", "1,31", "2,1"]),
    ],
)
def test_a_log_may_come_in_any_order(saved, headings, keys):
    path = saved(log_with(headings, keys))
    for log in (transport.read_decisions(path), pd.read_csv(path)):
        learner = transport.CostLearner("average").fit(log)
        assert learner.log_.totals.tolist() == [2, 4, 6]


@pytest.mark.parametrize(
    ("headings", "keys"),
    [
        ("month", ["12.2023", "01.2024", "02.2024"]),
        ("Shipped on", ["2023-12-31", "2024-01-14", "2024-02-02"]),
        ("plan,Decided on", ["red,2024-01-01", "blue,2024-01-02", "green,2024-01-03"]),
    ],
)
def test_a_file_may_be_dated_in_other_ways(saved, headings, keys):
    log = transport.read_decisions(saved(log_with(headings, keys)))
    assert log["amount"].tolist() == [1, 1, 2, 2, 3, 3]


def test_an_order_that_is_not_known_is_not_guessed_in_silence(saved):
    path = saved(log_with("date", ["01/03/2024", "02/01/2024"]))
    with pytest.raises(ValueError, match=r"table\.csv.*--day-first"):
        transport.read_decisions(path)
    assert transport.read_decisions(path, day_first=True)["amount"].tolist() == [2, 2, 1, 1]
    with pytest.warns(UserWarning, match="counts as the latest"):
        transport.read_decisions(saved(log_with("plan", ["red", "blue"])))


def test_a_travel_time_does_not_split_a_decision(saved):
    path = saved("date,time,from,to,amount\n2024-01-01,5,A,X,1\n2024-01-01,3,B,Y,1\n")
    assert transport.read_decisions(path, criteria=["time"])["decision"].nunique() == 1
    assert len(transport.CostLearner("average").fit(pd.read_csv(path)).log_) == 1


def test_a_logs_amounts_come_in_one_unit(saved):
    log = transport.read_decisions(saved("from,to,Amount (kWh),Supply (MWh)\nA,X,300,0.5\n"))
    assert (log.loc[0, "supply"], log.attrs["unit"]) == (500, "kWh")


def test_solving_arrays_loads_no_reader():
    code = "import sys, pvcore; pvcore.transport.solve([[1]]); sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("supply", "unit"), [("supply", None), ("supply (kWh)", "kWh")])
def test_a_column_min_is_not_in_minutes(read, supply, unit):
    table = read(f"from,to,cost,min,{supply},demand\nA,X,1,,9,5\nB,X,2,3,9,5\n")
    assert table.unit == unit and table.solve().cost == 8


def test_limits_on_a_matrix_are_explained(read):
    with pytest.raises(ValueError, match="name columns of a table with a line for each route"):
        read(UNITS, capacity="20")


def test_the_limit_of_several_routes_is_told_as_their_sum(read):
    table = read("from,to,cost,max\nA,X,4,5\nB,X,1,15\n", {"A": 50, "B": 50}, {"X": 30})
    with pytest.raises(transport.InfeasibleError, match=r"together the routes .* are full at 20"):
        table.solve()
