import io
import json

import numpy as np
import pandas as pd
import pytest

from pvcore.learn import comparison


@pytest.fixture
def run(cli, tmp_path):
    def run(table, *options):
        table.to_csv(tmp_path / "table.csv")
        return cli("compare", tmp_path / "table.csv", "--target", "Y", *options)

    return run


def cases(rows=80):
    rng = np.random.default_rng(0)
    x, roof = rng.uniform(-1, 1, rows), rng.choice(["flat", "Pitched", "pitched"], rows)
    y = 3 * x**2 + 2 * (roof == "flat") + rng.normal(0, 0.1, rows)
    return pd.DataFrame({"x": x, "roof": roof, "y": y})


def test_all_ten_models_are_scored_and_subsampling_is_stated(run, monkeypatch):
    monkeypatch.setitem(comparison._MOST_ROWS_OF, "gaussian-process", 40)
    outcome = run(cases())
    table = pd.read_csv(io.StringIO(outcome.out), index_col="model")
    assert table["library"].value_counts().to_dict() == {"pvcore": 6, "scikit-learn": 4}
    assert (table["r2"] > 0.6).all()
    assert table.loc["stacked", "rmse"] == pytest.approx(0.1, abs=0.05)
    assert (table[["train_seconds", "rows_per_second"]] > 0).all(axis=None)
    assert table["coverage"].dropna().between(0.6, 1).sum() == 7
    assert table["train_rows"].value_counts().to_dict() == {60: 9, 40: 1}
    assert "gaussian-process trained on a random 40" in outcome.err


def test_what_is_left_out_is_stated(run):
    table = cases().assign(name=[f"house {k}" for k in range(80)], twin=lambda t: t["y"])
    table["built"] = pd.date_range("2001", periods=80)
    table.loc[:3, "y"] = table.loc[10:15, "x"] = np.nan
    outcome = run(table, "--ignore", "twin", "--models", "Forest,decision-tree")
    assert "Predicting y from x, roof, name." in outcome.err
    assert "Left out 'built'" in outcome.err
    assert "Left out 4 rows with no y" in outcome.err
    assert "Trained on 57 rows and tested on 19" in outcome.err


def r2(outcome):
    return json.loads(outcome.out)[0]["r2"]


def test_repeated_rows_cannot_be_scored_from_memory(run):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), columns=["x", "y"])
    assert r2(run(pd.concat([noise] * 10), "--models", "decision-tree", "--json")) < 0


def test_ordered_tests_on_the_last_rows(run):
    trend = pd.DataFrame({"x": range(100), "y": range(100)})
    options = "--models", "forest", "--json"
    assert r2(run(trend, *options, "--ordered")) < 0 < r2(run(trend, *options))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (cases(10), [], "20 different rows"),
        (cases().drop(columns="y"), [], "no column 'Y'"),
        (cases(), ["--ignore", "x", "--ignore", "roof"], "no column to predict"),
        (cases().assign(x=np.inf), [], "line 2, column 'x'"),
        (cases().assign(y="high"), [], "line 2, column 'y'"),
        (cases(), ["--models", "magic"], "'stacked'"),
    ],
)
def test_a_mistake_gets_one_sentence(run, table, options, message):
    outcome = run(table, *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
