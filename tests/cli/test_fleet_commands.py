import io
import json
import shutil

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pvcore.cli.app import main
from tests.pv.fleets.roofs import town

PLANTS = """Name,Lat,Lon,Time zone,Production,Weather,Forecast,Unit
../School,48.2,16.4,Europe/Vienna,school.csv,weather.csv,ahead.csv,
<b>Barn</b>,48.2,16.4,Europe/Vienna,barn.csv,weather.csv,ahead.csv,W
"""
COSTS = "plant,Shop,$Pool$\n../school,0.1,0.2\n<b>Barn</b>,0.3,\n"
ALLOCATE = "fleet", "allocate", "plants.csv", "models", "--scenarios", 20
FIT = "fleet", "fit", "plants.csv", "-o", "models"
PREDICT = "fleet", "predict", "plants.csv", "models"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    weather, powers = town(2, 8)
    weather[:-24].to_csv(folder / "weather.csv")
    weather[-24:].to_csv(folder / "ahead.csv")
    powers["roof 0"][:-24].rename("Power (kW)").to_csv(folder / "school.csv")
    (1000 * powers["roof 1"][:-24]).rename("Power").to_csv(folder / "barn.csv")
    times = pd.date_range("2024-05-08", periods=96, freq="15min", name="time")
    demand = pd.DataFrame({"shop (kWh)": 1.0, "$Pool$ (W)": 2000, "Total (kWh)": 1.5}, times)
    demand.assign(Remarks="read by hand").to_csv(folder / "demand.csv")
    (folder / "plants.csv").write_text(PLANTS)
    (folder / "costs.csv").write_text(COSTS)
    with pytest.raises(SystemExit, match="0"):
        main(["fleet", "fit", str(folder / "plants.csv"), "-o", str(folder / "models")])
    return folder


@pytest.fixture(autouse=True)
def here(fitted, tmp_path, monkeypatch):
    shutil.copytree(fitted, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def table(outcome):
    return pd.read_csv(io.StringIO(outcome.out))


def test_a_second_fit_does_only_what_is_missing_damaged_or_changed(cli, here):
    def statuses():
        return table(cli(*FIT))["status"].tolist()

    assert statuses() == ["unchanged", "unchanged"]
    barn, school = sorted((here / "models").iterdir())
    school.unlink()
    assert statuses() == ["fitted", "unchanged"]
    barn.write_bytes(barn.read_bytes()[:-9])
    assert statuses() == ["unchanged", "fitted"]
    (here / "school.csv").write_text((here / "school.csv").read_text().replace("7\n", "8\n"))
    assert statuses() == ["fitted", "unchanged"]
    (here / "plants.csv").write_text(PLANTS.replace("</b>,48.2", "</b>,48.3"))
    assert "site in the table has changed" in cli(*PREDICT).err
    assert statuses() == ["unchanged", "fitted"]


def test_a_bad_plant_is_named_and_never_silently_left_out(cli, here):
    whole = cli(*PREDICT).out
    (here / "plants.csv").write_text(PLANTS + "Shed,48,16,,absent.csv,,ahead.csv,\n")
    outcome = cli(*FIT[:-1], "new")
    assert (outcome.status, table(outcome)["status"].tolist()) == (
        2,
        ["fitted", "fitted", "failed"],
    )
    refused = cli(*PREDICT[:-1], "new")
    assert (refused.status, refused.out) == (2, "")
    assert "'Shed'" in outcome.err and "'Shed'" in refused.err
    assert cli(*PREDICT[:-1], "new", "--without", "shed", "--report", "r.html").out == whole
    assert "<li>Shed</li>" in (here / "r.html").read_text(encoding="utf-8")


def test_the_total_is_that_of_the_plants(cli):
    total = table(cli(*PREDICT, "--each", "each.csv"))
    each = pd.read_csv("each.csv")
    assert_allclose(total["mean_kw"], each.groupby("time")["mean_kw"].sum(), 0.01, 0.01)
    assert each.groupby("plant")["mean_kw"].max().between(2, 15).all()
    day = table(cli(*PREDICT, "ahead.csv", "--daily", "--below", "1MWh"))
    assert_allclose(day[["mean_kwh", "prob_below_1000_kwh"]], [[total["mean_kw"].sum(), 1]], 0.01)


def test_allocation_reads_units_and_names_and_reports(cli, here):
    terms = "--demand", "demand.csv", "--costs", "costs.csv"
    rows = table(cli(*ALLOCATE, *terms, "--flows", "flows.csv", "--report", "r.html"))
    assert rows.groupby("consumer")["demand_kwh"].sum().to_dict() == {"Shop": 96, "$Pool$": 48}
    flows = pd.read_csv("flows.csv").groupby(["plant", "consumer"])["amount_kwh"].sum()
    assert ("<b>Barn</b>", "$Pool$") not in flows
    assert_allclose(flows @ [0.2, 0.1, 0.3], rows["cost"].sum(), rtol=1e-3)
    steady = cli(*ALLOCATE, "--demand", "shop=4,$pool$=2", "--costs", "costs.csv")
    pd.testing.assert_frame_equal(table(steady), rows)
    page = (here / "r.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;Barn" in page and "<b>" not in page and "Demand met" in page


def test_a_period_is_settled_from_the_meters_without_models(cli, here):
    shutil.rmtree("models")
    powers = town(2, 8)[1].set_axis(["../school", "<b>barn</b>"], axis=1)
    (powers * 1000).add_suffix(" (Wh)").to_csv("meters.csv")
    (here / "costs.csv").write_text(
        "from,to,Price (€/MWh)\n../School,shop,100\n<b>Barn</b>,shop,300"
    )
    school, barn = powers.loc["2024-05-03"].to_numpy().T
    received = school.clip(max=4), (4 - school).clip(0, barn)
    for source in ([], ["meters.csv"]):
        terms = "--demand", "shop=4", "--costs", "costs.csv", "--totals", "bills.csv"
        rows = table(cli(*ALLOCATE[:3], *source, "--metered", "--period", "2024-05-03", *terms))
        assert_allclose(rows["received_kwh"], sum(received), atol=1e-6)
        bill = pd.read_csv("bills.csv").loc[0, "cost"]
        assert bill == pytest.approx(0.1 * received[0].sum() + 0.3 * received[1].sum())


def test_the_demands_stamps_may_mark_ends(cli, here):
    lines = [f"2024-05-03 {hour}:00,{hour}" for hour in (11, 12, 13)]
    (here / "demand.csv").write_text("\n".join(["time,shop (kWh)", *lines]))
    terms = "--metered", "--demand", "demand.csv", "--costs", "1", "--label", "end"
    first = table(cli(*ALLOCATE[:3], *terms)).iloc[0]
    assert (first["time"][11:16], first["demand_kwh"]) == ("10:00", 11)


@pytest.mark.parametrize("source", [["models"], ["--metered"]])
def test_a_line_carries_no_more_than_its_limit(cli, here, source):
    lines = "from,to,price,Line limit (W)\n../School,shop,0.1,500\n<b>Barn</b>,shop,0.3,\n"
    (here / "costs.csv").write_text(lines)
    cli(*ALLOCATE[:3], *source, "--demand", "2", "--costs", "costs.csv", "--flows", "flows.csv")
    most = pd.read_csv("flows.csv").groupby("plant")["amount_kwh"].max()
    assert most["../School"] == 0.5 and 1.5 <= most["<b>Barn</b>"] <= 2


def test_tariffs_may_change_with_the_hour(cli, here):
    lines = [
        f"{hour},{plant},shop,{price}"
        for hour, price in [(12, 0.5), (22, 0.25)]
        for plant in ("../School", "<b>Barn</b>")
    ]
    (here / "costs.csv").write_text("\n".join(["hour,from,to,price", *lines]))
    outcome = cli(*ALLOCATE, "--demand", "0.1", "--costs", "costs.csv", "--json")
    assert_allclose([row["cost"] for row in json.loads(outcome.out)["times"][11:13]], [0.025, 0.05])


@pytest.mark.parametrize(
    ("plants", "message"),
    [
        ("name,lat\na,1\n", "headed 'longitude'"),
        ("name,lat,lon\na,1,2\nb,,2\n", "line 3: the latitude is empty"),
        ("name,lat,lon\na,1,2\nb,91,2\n", "line 3: latitude must be"),
        ("name,lat,lon\na b,1,2\nA  B,1,2\n", "line 3: an earlier plant is named"),
        ("name,lat,lon\na,1,2\n", "no production file"),
    ],
)
def test_mistakes_in_the_table_are_named(cli, here, plants, message):
    (here / "plants.csv").write_text(plants)
    outcome = cli(*FIT)
    assert outcome.status == 2 and message in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*PREDICT, "-o", "school.csv"), "is an input"),
        ((*PREDICT, "-o", "a.csv", "--each", "a.csv"), "another output"),
        ((*PREDICT, "--without", "Shed"), "no plant 'Shed'"),
        ((*ALLOCATE, "--demand", "a=1", "--costs", "absent.csv"), "no file"),
        ((*ALLOCATE, "--demand", "a=1", "--costs", "1", "--unit", "kWh"), "steady power"),
        ((*ALLOCATE, "--demand", "barn.csv", "--costs", "1"), "--unit"),
        ((*ALLOCATE, "--demand", "a=1", "--costs", "1", "--period", "2024"), "give --metered"),
        ((*ALLOCATE, "--demand", "5", "--costs", "1"), "name"),
        ((*ALLOCATE, "--demand", "shop=1", "--costs", "costs.csv"), "demand lacks '$Pool$'"),
    ],
)
def test_mistakes_in_the_options_are_named(cli, arguments, message):
    outcome = cli(*arguments)
    assert outcome.status == 2 and message in outcome.err
