"""Tables as they come: wild cells, skew, categories and labels."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from sklearn.datasets import make_friedman1

from pvcore import ForestRegressor, GRNNRegressor, MLPRegressor
from pvcore.learn import coverage
from pvcore.learn.tables.encoding import Encoding
from pvcore.learn.tables.rows import DistinctRows

X, Y = make_friedman1(3000, 6, noise=1, random_state=0)
RNG = np.random.default_rng


def network():
    return MLPRegressor(max_iter=100, random_state=0)


def error(model, table, y=Y, rows=1000):
    return np.sqrt(
        np.mean((model.fit(table[:rows], y[:rows]).predict(table[rows:]) - y[rows:]) ** 2)
    )


def encoded(table, y, levels=None):
    rows = DistinctRows(table, y, np.ones(len(y)), np.arange(len(y)))
    return Encoding.fit(rows, levels or {}, None, rescale=True)


def test_a_clean_table_is_not_touched():
    rng = RNG(0)
    table = np.column_stack(
        [X, rng.normal(size=3000), rng.integers(2, size=3000), rng.poisson(4, 3000)]
    )
    assert encoded(table, Y)[1] is table


@pytest.mark.parametrize(
    "model", [network, GRNNRegressor, lambda: ForestRegressor(30, "random", random_state=0)]
)
def test_wild_cells_and_skew_cost_little(model):
    wild, skewed = X.copy(), np.exp(3 * ndtri(X))
    wild[5, 3], wild[9, 0], wild[2000, 4], skewed[7, 1] = -9999, 1e12, -9999, -9999
    clean = error(model(), X)
    assert error(model(), wild) < 1.08 * clean
    assert error(model(), skewed) < 1.08 * clean


def test_far_values_stay_as_they_are_if_the_target_goes_with_them():
    sizes = np.column_stack(
        [np.exp(2 * ndtri(X[:, 0])), X[:, 1] + 500 * X[:, 1] * (X[:, 2] > 0.97)]
    )
    assert encoded(sizes, sizes @ [1, 2] + Y)[1] is sizes


def test_a_grnn_with_a_given_spread_keeps_the_papers_scaling():
    x = np.append(np.linspace(0, 1, 20), 1000)[:, None]
    assert np.ptp(GRNNRegressor(0.05).fit(x, np.arange(21.0)).predict(x[:20])) < 0.1


def test_hundreds_of_levels_are_learnt_and_names_of_rows_are_not():
    levels = RNG(1).integers(200, size=3000)
    table = pd.DataFrame(X).assign(town=levels.astype(str), name=[f"r{k}" for k in range(3000)])
    table["town"] = table["town"].astype("category")
    y, model = Y + RNG(2).normal(0, 3, 200)[levels], network()
    assert error(model, table, y, rows=2000) < 1.5
    assert 0.85 < coverage(y[2000:], *model.predict_distribution(table[2000:]).interval(0.9)) < 0.95


def test_no_row_is_encoded_with_its_own_target():
    table = np.column_stack([X[:500], RNG(1).integers(50, size=500)])
    y, levels = Y[:500] + table[:, -1], {6: [f"{k:02}" for k in range(50)]}
    before, after = (
        encoded(table, y + step * (np.arange(500) == 7), levels)[1] for step in (0, 50)
    )
    assert after[7] == pytest.approx(before[7])
    assert np.abs(after - before).max() > 1


def test_rows_that_agree_by_chance_are_not_held_out_together():
    kind = RNG(0).integers(4, size=6000)
    table, y = pd.DataFrame({"kind": kind}).astype("category"), RNG(1).poisson(kind + 0.2)
    distribution = network().fit(table[:3000], y[:3000]).predict_distribution(table[3000:])
    assert distribution.prob_above(0) == pytest.approx(1 - np.exp(-kind[3000:] - 0.2), abs=0.07)


def test_every_spelling_of_a_table_gives_the_same_result():
    words = np.array(["a", "b", "c"])[(3 * X[:80, 1]).astype(int)].astype(object)
    words[:9] = None
    frame = pd.DataFrame({"x": np.where(X[:80, 2] < 0.2, np.nan, X[:80, 0]), "word": words})

    def predictions(table):
        return ForestRegressor(5, random_state=0).fit(table, Y[:80]).predict(table)

    for table in [
        frame.astype({"x": "Float64", "word": "category"}),
        frame.astype({"x": object, "word": "string[pyarrow]"}),
        frame.fillna({"word": ""}),
        frame.to_numpy(),
        frame.to_numpy().tolist(),
        np.ma.masked_where(frame.isna(), frame.fillna({"x": 9, "word": "z"}).to_numpy()),
    ]:
        np.testing.assert_array_equal(predictions(table), predictions(frame))


def test_columns_labelled_by_numbers_are_matched_by_label():
    frame = pd.DataFrame(X[:50])
    model = ForestRegressor(5).fit(frame, Y[:50])
    np.testing.assert_array_equal(model.predict(frame.iloc[:, ::-1]), model.predict(X[:50]))
    with pytest.raises(ValueError, match=r"lacks the columns \['5'\].*\['9'\]"):
        model.predict(frame.rename(columns={5: 9}))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (pd.date_range("2020", periods=30, tz="UTC"), "holds dates or times"),
        (pd.date_range("2020", periods=30).date, "holds dates or times"),
        (pd.to_timedelta(range(30), "h"), "holds dates or times"),
        ([*map(str, range(29)), "n/a"], "holds numbers, but also 'n/a'"),
        ([[1]] * 30, "must hold single numbers or words"),
    ],
)
def test_a_column_that_cannot_be_learnt_from_is_named(cells, message):
    with pytest.raises(ValueError, match=f"column 'odd' of X {message}"):
        network().fit(pd.DataFrame({"x": X[:30, 0], "odd": cells}), Y[:30])


def test_intervals_on_a_long_table_hold_and_idle_inputs_do_not_bend_them():
    table, y = make_friedman1(50_000, 30, noise=3, random_state=0)
    model = MLPRegressor(solver="adam", max_iter=10, random_state=0).fit(table[:40_000], y[:40_000])
    lower, upper = model.predict_distribution(table[40_000:]).interval(0.9)
    assert 0.875 < coverage(y[40_000:], lower, upper) < 0.925
    assert np.ptp(upper - lower) < 0.5 * np.median(upper - lower)


@pytest.mark.parametrize("form", ["{},5", "1,{:03}.00", "{} %", "${}", "{}.5 kW"])
def test_numbers_written_as_text_are_not_taken_for_levels(form):
    table = pd.DataFrame({"size": [form.format(x) for x in range(50)]})
    with pytest.raises(ValueError, match="column 'size' of X holds numbers as text"):
        GRNNRegressor().fit(table, Y[:50])
    assert np.isfinite(GRNNRegressor().fit(table.astype("category"), Y[:50]).predict(table)).all()


def test_a_column_that_was_empty_in_training_is_ignored():
    table = pd.DataFrame(X[:100]).add_prefix("x").assign(note=None)
    model = GRNNRegressor().fit(table, Y[:100])
    np.testing.assert_array_equal(model.predict(table.assign(note="new")), model.predict(table))
