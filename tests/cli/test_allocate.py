import json

import pandas as pd
import pytest

MATRIX = ",Mill,Town,Supply\nNorth,1,4,3\nSouth,3,2,2\nDemand,2,2,\n"
COSTS = ",Mill,Town\nNorth,1,4\nSouth,3,2\n"
FLOWS = "from,to,amount,unit_cost,cost\nNorth,Mill,2,1,2\nSouth,Town,2,2,4\n"


@pytest.fixture
def allocate(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(table, *options):
        (tmp_path / "costs.csv").write_text(table, "utf-8")
        return cli("allocate", "costs.csv", *options)

    return run


@pytest.mark.parametrize(
    "table",
    [
        MATRIX,
        "Coal\n\nPlant;Mill;Town;Capacity (t)\nNorth;1,0;4;3\nSouth;3;2;2\nTotal demand;2;2;4\n",
        "Supply,Plant,Mill,Town,Notes\n3,North,1,4,new\n2,South,3,2,\n,Demand,2,2,\n,Total,6,8,\n",
        ",Mill,Town,Total,Supply\nNorth,1,,1,3\nSouth,-,2,2,2\nSum,1,2,3,5\nDemand,2,2,,\n",
        ",North,South,Demand\nMill,1,3,2\nTown,4,2,2\nSupply,3,2,\n",
        "from,to,cost,supply,demand\nNorth,Mill,1,3,2\nnorth.,Town,4,3,2\nSouth,Town,2,2,2\n",
        "Source,Destination,Price (€),Supply,Demand\n"
        "North,Mill,1,3,2\nSouth,Town,2,2,2\nSouth,Mill,3,,\n",
        "from,to,cost,supply,demand\nNorth,Mill,1,,\nSouth,Town,2,,\nNorth,,,3,\nSouth,,,2,\n,Mill,,,2\n,Town,,,2\n",
    ],
)  # fmt: skip
def test_layouts_give_the_same_plan(allocate, table):
    outcome = allocate(table)
    assert (outcome.status, outcome.out) == (0, FLOWS)
    assert "Total cost 6. Supply of 1 is left over." in outcome.err.replace("1 t ", "1 ")


@pytest.mark.parametrize(
    "supply",
    ["3,2", "south=2, North=3", "name,kWh\nSouth,2\nNorth,3\n",
     "North,3\nSouth,2\n", "South,North\n2,3\n"],
)  # fmt: skip
@pytest.mark.parametrize("table", [COSTS, "from,to,cost\nNorth,Mill,1\nSouth,Town,2\n"])
def test_amounts_may_come_apart_from_the_costs(allocate, tmp_path, table, supply):
    if "\n" in supply:
        (tmp_path / "supply.csv").write_text(supply)
        supply = "supply.csv"
    assert allocate(table, "--supply", supply, "--demand", "2").out == FLOWS


@pytest.mark.parametrize(
    "table", ["1,4\n3,2\n", ",1,2\n1,1,4\n2,3,2\n", "from/to,1,2\n1,1,4\n2,3,2\n"]
)
def test_numbers_for_names(allocate, table):
    outcome = allocate(table, "--supply", "3,2", "--demand", "2")
    assert outcome.out.splitlines()[1:] == ["1,1,2,1,2", "2,2,2,2,4"]


def test_a_name_matches_however_its_accents_are_composed(allocate):
    outcome = allocate(
        COSTS.replace("North", "Évora"), "--supply", "e\u0301vora=3,South=2", "--demand", "2"
    )
    assert outcome.out == FLOWS.replace("North", "Évora")


def test_the_encoding_holds_for_every_file(allocate, cli, tmp_path):
    (tmp_path / "old.csv").write_text(COSTS.replace("North", "Łódź"), "cp1250")
    (tmp_path / "supply.csv").write_text("name,supply\nŁódź,3\nSouth,2\n", "cp1250")
    outcome = cli(
        "allocate", "old.csv", "--supply", "supply.csv", "--demand", "2", "--encoding", "cp1250"
    )
    assert outcome.out == FLOWS.replace("North", "Łódź")


def test_a_long_list_is_not_taken_for_a_path(allocate):
    assert allocate(COSTS, "--supply", "3." + "0" * 300 + ",2", "--demand", "2").out == FLOWS


def test_columns_may_be_named(cli, data):
    options = "--cost", "Dij", "--supply", "Oi", "--demand", "Dj", "--json"
    result = json.loads(cli("allocate", data / "transport/austria-migration.csv", *options).out)
    assert sum(flow["amount"] for flow in result["flows"]) == 89_575


def test_json_holds_everything(allocate):
    pytest.importorskip("cvxpy")
    result = json.loads(allocate(MATRIX, "--json", "--check").out)
    assert (result["cost"], result["surplus"]) == (6, {"North": 1, "South": 0})
    assert result["column_prices"] == {"Mill": 1, "Town": 2}
    assert result["check"]["agrees"]
    assert result["check"]["reduced"] == pytest.approx(6)


def test_files_are_written_and_names_stay_text(allocate, tmp_path):
    allocate(MATRIX.replace("North", "=1+1"), "-o", "flows.csv", "--prices", "prices.csv")
    assert (tmp_path / "flows.csv").read_text() == FLOWS.replace("North", "'=1+1")
    assert pd.read_csv(tmp_path / "prices.csv").left_over.tolist() == [1, 0, 0, 0]


LIMITED = """from,to,cost,max,supply,demand
A,X,1,10,50,30
A,Y,2,10,50,30
B,X,5,100,50,30
B,Y,3,100,50,30
"""


def test_routes_keep_to_their_limits(allocate):
    outcome = allocate(LIMITED, "--check")
    assert (outcome.status, outcome.out.splitlines()[1]) == (0, "A,X,10,1,10")
    assert "Total cost 190." in outcome.err and "4 routes have a capacity" in outcome.err
    assert "Total cost 190." in allocate(LIMITED.replace("max", "kabel"), "--capacity", "kabel").err
    at_least = LIMITED.replace("max", "min").replace(",100,", ",25,")
    assert (
        "Total cost 230."
        in allocate(at_least.replace(",10,", ",,").replace("A,X,1,", "A,X,4,")).err
    )
    too_narrow = allocate(LIMITED.replace("B,X,5,100", "B,X,5,15"))
    assert too_narrow.status == 2 and "'X'" in too_narrow.err


def test_even_ties_and_gains(allocate):
    even = allocate(",a,b\nsun,1,1\n", "--supply", "0.3", "--demand", "1,2", "--ties", "even")
    assert even.out.splitlines()[1:] == ["sun,a,0.1,1,0.1", "sun,b,0.2,1,0.2"]
    assert "Demand of 2.7 is not met" in even.err
    assert "Total gain 14." in allocate(MATRIX, "--maximize").err


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (COSTS, [], "gives no supply"),
        (COSTS, ["--supply", "1,2,3"], "3 amounts for 2 names"),
        (COSTS, ["--supply", "plants.csv"], "'plants.csv' is no file"),
        (COSTS, ["--supply", "North=1", "--demand", "1"], "supply lacks 'South'"),
        (MATRIX, ["-o", "costs.csv"], "is an input"),
        (MATRIX.replace("3,2,2", "3,2,"), [], "supply of 'South' is empty"),
        (MATRIX.replace("1,4", "1,four"), [], "line 2, column 'Town'"),
        (MATRIX.replace("1,4", "shut,shut"), [], "line 2"),
        (MATRIX.replace("1,4", "1,#DIV/0!"), [], "spreadsheet error"),
        (MATRIX.replace("1,4", "1,").replace("3,2,2", "3,,2"), [], "'Town' (demand 2) cannot be"),
        (MATRIX.replace("South", "North"), [], "line 3 repeats the name 'North'"),
        (MATRIX.replace("Town", "Mill"), [], "more than one column 'Mill'"),
        ("a,b\n1,2\n3,4\n", [], "may be names or costs"),
        ("from,to,km,hours\na,b,1,2\n", [], "Name it with --cost"),
        ("from,to,cost\na,b,1\na,b,2\n", [], "line 3, column 'cost' is 2, but an earlier line"),
    ],
)
def test_a_mistake_gets_one_sentence(allocate, table, options, message):
    outcome = allocate(table, *options)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
