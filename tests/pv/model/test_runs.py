import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pvcore
from pvcore import pv
from tests.pv.simulated import simulate

SITE, DAY = pv.Site(40, -4, "Europe/Madrid"), pd.Timedelta("1D")
TRUE, POWER = simulate(SITE, "2023-09-20", 42)  # the clocks change on 29 October
TRUE = TRUE[["ghi", "temp_air"]]


def run_of(age):
    """Issued at 06:00, so many days before; its error grows with that."""
    noise = np.random.default_rng(age).normal(0, 0.05 + 0.08 * age, len(TRUE)).clip(-0.6, 0.4)
    issued = TRUE.index.tz_localize(None).normalize() - age * DAY + DAY / 4
    return TRUE.assign(ghi=TRUE["ghi"] * (1 + noise), issued=issued.tz_localize(SITE.tz))


RUNS = pd.concat(map(run_of, [2, 1, 3])).rename_axis("time")


@pytest.fixture(scope="module")
def model():
    return pv.PlantModel(SITE).fit(RUNS, POWER[:"2023-10-20"])


def width(forecast):
    table = forecast.to_frame()
    return table["upper"] - table["lower"]


def test_the_latest_run_with_light_is_taken(model):
    pd.testing.assert_frame_equal(
        *(model.predict(x).to_frame() for x in (RUNS, run_of(1))),
        check_names=False,
        check_freq=False,
    )
    holed = pd.concat([run_of(2), run_of(1).assign(ghi=np.nan)])
    holed["issued"] = holed["issued"].astype(str)  # as read_csv leaves it
    assert_allclose(model.predict(holed).mean(), model.predict(run_of(2)).mean())


def test_the_error_grows_as_the_runs_show(model, tmp_path):
    assert model.lead_growth_.lead == pytest.approx(31, abs=2)
    assert model.lead_growth_.per_day > 0.5
    pvcore.save(model, tmp_path / "m.pvcore")
    late = run_of(1).assign(issued=lambda x: x["issued"] - 2 * DAY)
    assert (
        width(pvcore.load(tmp_path / "m.pvcore").predict(late)).sum()
        > 1.3 * width(model.predict(run_of(1))).sum()
    )


def test_without_runs_the_days_ahead_widen():
    plate = pv.PlantModel.from_nameplate(pv.Site(0, 0, "UTC", 10, 180, kwp=10))
    times = pd.date_range(pd.Timestamp.now("UTC").normalize() + DAY, periods=7 * 24, freq="h")
    ghi = 450 * np.sin((times.hour.to_numpy() - 5.5) / 12 * np.pi).clip(0)
    days = width(plate.predict(pd.DataFrame({"ghi": ghi}, times))).resample("D").sum()
    assert 1.15 < days.iloc[-1] / days.iloc[0] < 1.5


@pytest.mark.parametrize(
    "written",
    [
        lambda x: x.map(pd.Timestamp.timestamp).astype(int),
        lambda x: x.dt.strftime("%Y%m%d%H").astype(int),
        lambda x: x.dt.strftime("%d.%m.%Y %H:%M"),
    ],
)
def test_issues_may_be_numbers_or_text(model, written, tmp_path):
    runs, expected = RUNS.assign(issued=written(RUNS["issued"])), model.predict(RUNS).to_frame()
    runs.to_csv(tmp_path / "runs.csv")
    for each in runs, pv.read(tmp_path / "runs.csv", SITE.tz):
        assert_allclose(model.predict(each).to_frame(), expected, atol=1e-6)


def test_runs_that_are_not_plain_are_refused(model):
    with pytest.raises(ValueError, match="rename it to 'issued'"):
        model.predict(RUNS.rename(columns={"issued": "init_time"}))
    with pytest.raises(ValueError, match="several orders"):
        model.predict(run_of(1).assign(issued="01.09.2023 06:00"))
    with pytest.raises(ValueError, match="must hold times"):
        model.predict(RUNS.assign(issued=3))


def test_a_run_of_codes_gives_way_to_an_earlier_one(model):
    coded = pd.concat([run_of(2), run_of(1).assign(ghi=-9999.0)])
    assert_allclose(model.predict(coded).mean(), model.predict(run_of(2)).mean())


def test_a_blank_issue_is_refused(model):
    with pytest.raises(ValueError, match="'issued' is blank on"):
        model.predict(RUNS.assign(issued=RUNS["issued"].where(RUNS["ghi"] < 500)))


def test_members_give_a_mean_and_a_spread(tmp_path):
    members = pd.concat(run_of(1).assign(ghi=x * TRUE["ghi"], member=f"m{x}") for x in (0.8, 1))
    members.to_csv(tmp_path / "members.csv", index_label="time")
    merged = pv.read(tmp_path / "members.csv", SITE.tz, inputs=["ghi", "temp_air", "ghi_spread"])
    assert_allclose(merged[["ghi", "ghi_spread"]], np.outer(TRUE["ghi"], [0.9, 0.02**0.5]))
    model = pv.PlantModel(SITE).fit(members, POWER[:"2023-09-30"])
    assert "ghi_spread" in model.summary()["weather"]
    assert_allclose(model.predict(members).mean(), model.predict(merged).mean(), atol=1e-3)


def in_order(runs):
    return runs.reset_index().sort_values(["time", "issued"], ignore_index=True)


@pytest.mark.parametrize("local", [False, True])
def test_a_file_of_runs(tmp_path, local):
    table = RUNS.reset_index()
    for name in ["time", "issued"] * local:
        table[name] = table[name].dt.tz_localize(None)
    table.rename(columns={"issued": "Issue time"}).to_csv(tmp_path / "runs.csv", index=False)
    read = pv.read(tmp_path / "runs.csv", SITE.tz)
    pd.testing.assert_frame_equal(in_order(read), in_order(RUNS), check_dtype=False)
    assert "44 runs" in read.attrs["reading"] and "source" not in read.attrs["reading"]


@pytest.mark.parametrize(
    "name", ["run_%Y-%m-%dT%H%M.csv", "%j.csv", "gfs.%Y%m%d.t04z.csv", "%Y%m%d_04_UTC.csv"]
)
def test_a_folder_of_downloads(tmp_path, name):
    some = RUNS[RUNS["issued"].between("2023-10-01", "2023-10-06")]
    for issued, run in some.groupby("issued"):
        run.drop(columns="issued").sort_index().to_csv(tmp_path / issued.strftime(name))
    if "%j" in name:
        some = some.assign(issued=some["issued"] + 0.75 * DAY)  # its first row
    read = pv.read(tmp_path, SITE.tz)
    pd.testing.assert_frame_equal(in_order(read), in_order(some), check_dtype=False)


def test_a_backtest_uses_no_run_from_after_the_gate():
    now = pd.Timestamp("2023-10-27 05:00", tz=SITE.tz)
    poisoned = RUNS.assign(ghi=RUNS["ghi"] * np.where(RUNS["issued"] > now, 0.5, 1))
    clean, spoilt = (
        pv.backtest(pv.PlantModel(SITE), x, POWER, 1, "2023-10-26", gate="05:00").quantiles
        for x in (RUNS, poisoned)
    )
    pd.testing.assert_frame_equal(clean[:"2023-10-28"], spoilt[:"2023-10-28"], check_exact=True)
    assert spoilt.loc["2023-10-29", 0.5].sum() < 0.8 * clean.loc["2023-10-29", 0.5].sum()


def test_the_commands_take_runs(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RUNS.to_csv("runs.csv")
    POWER[:"2023-09-30"].rename("Power (kW)").to_csv("power.csv")
    place = "--lat=40", "--lon=-4", "--tz=Europe/Madrid"
    assert not cli("fit", "power.csv", "runs.csv", *place, "-o", "m.pvcore").status
    assert not cli("predict", "m.pvcore", "runs.csv", "-o", "out.csv").status
    expected = pvcore.load("m.pvcore").predict(run_of(1)).mean()
    assert_allclose(pd.read_csv("out.csv")["mean_kw"], expected, atol=1e-3)
