import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from pvcore import StudentT
from pvcore.learn import Quantiles, coverage, pinball_loss
from pvcore.learn.distributions.distribution import ScaledErrors

LEVELS = np.array([0.05, 0.2, 0.5, 0.8, 0.95])
CENTRE, SCALE = np.array([1.0, -3.0]), np.array([2.0, 0.5])
LOGISTIC = stats.logistic(CENTRE, SCALE)
CASES = {
    "student": (StudentT(CENTRE, SCALE, 7), stats.t(7, CENTRE, SCALE)),
    "quantiles": (Quantiles(LEVELS, LOGISTIC.ppf(LEVELS[:, None]).T), LOGISTIC),
    "scaled": (
        ScaledErrors(CENTRE, SCALE, Quantiles(LEVELS, [stats.logistic.ppf(LEVELS)])),
        LOGISTIC,
    ),
}


@pytest.mark.parametrize(("ours", "scipys"), CASES.values(), ids=CASES)
class TestAgainstScipy:
    def test_moments_and_quantiles(self, ours, scipys):
        levels = np.array([1e-12, 0.01, 0.33, 0.9])
        np.testing.assert_allclose(ours.mean(), scipys.mean(), 1e-6)
        np.testing.assert_allclose(ours.std(), scipys.std(), 1e-4)
        np.testing.assert_allclose(ours.quantile(levels), scipys.ppf(levels[:, None]).T)
        np.testing.assert_allclose(ours.interval(0.8), scipys.interval(0.8))
        assert ours.quantile(0.5).shape == (2,)

    @pytest.mark.parametrize("x", [-90.0, 0.0, np.array([2.0, -3.1]), 90.0])
    def test_probabilities_keep_their_digits_in_both_tails(self, ours, scipys, x):
        np.testing.assert_allclose(ours.prob_below(x), scipys.cdf(x), 1e-9)
        np.testing.assert_allclose(ours.prob_above(x), scipys.sf(x), 1e-9)
        np.testing.assert_allclose(ours.prob_between(x, np.inf), scipys.sf(x), 1e-9)
        np.testing.assert_allclose(ours.prob_between(-np.inf, x), scipys.cdf(x), 1e-9)


@pytest.mark.parametrize(
    ("ours", "scipys"),
    [*CASES.values(), *((StudentT(CENTRE, 1, df), stats.t(df, CENTRE)) for df in (1, 2.5, np.inf))],
)
def test_draws_are_independent_and_reach_the_tails(ours, scipys):
    reached = scipys.cdf(ours.sample(100_000, random_state=1).T)
    assert abs(np.corrcoef(reached.T)[0, 1]) < 0.01 and len(np.unique(reached)) > 199_900
    reached = reached.ravel()
    assert stats.kstest(reached, "uniform").pvalue > 0.001
    assert 150 < (reached < 0.001).sum() < 250 and 150 < (reached > 0.999).sum() < 250


@pytest.mark.parametrize("seed", range(5))
def test_quantiles_run_straight_in_logits_between_levels_however_they_crowd(seed):
    rng = np.random.default_rng(seed)
    levels = np.sort(np.concatenate([rng.random(seed + 1), 0.5 + 1e-4 * rng.random(9)]))
    values = rng.normal(size=(3, len(levels)))
    asked = np.concatenate([levels, rng.uniform(levels[0], levels[-1], 50), 0.5 + levels / 1e4])
    asked = asked[(levels[0] <= asked) & (asked <= levels[-1])]
    expected = [np.interp(*map(special.logit, (asked, levels)), np.sort(row)) for row in values]
    distribution = Quantiles(levels, values)
    np.testing.assert_allclose(distribution.quantile(asked), expected, atol=1e-9)
    by_row = np.tile(special.logit(asked), (3, 1))
    np.testing.assert_allclose(distribution.at_logits(by_row), expected, atol=1e-9)
    for level, x in zip(asked, np.transpose(expected), strict=True):
        np.testing.assert_allclose(distribution.prob_below(x), level)


@pytest.mark.parametrize(
    ("levels", "values", "cause"),
    [
        ([0.5], [[1]], "two or more rising"),
        ([0.5, 0.5], [[1, 2]], "two or more rising"),
        ([0.1, 0.5], [[1, 2, 3]], "rows × levels"),
        ([0.1, 0.5], [1, 2], "values must have 2 dim"),
    ],
)
def test_quantiles_that_do_not_fit_their_levels_are_refused(levels, values, cause):
    with pytest.raises(ValueError, match=cause):
        Quantiles(levels, values)


@pytest.mark.parametrize("level", [0, 1, 90, -0.1, np.nan])
def test_a_level_outside_zero_and_one_is_refused(level):
    distribution = CASES["student"][0]
    for method in (distribution.quantile, distribution.interval):
        with pytest.raises(ValueError, match="between 0 and 1"):
            method(level)


@pytest.mark.parametrize(
    "certain", [StudentT.from_estimates([[4, 4, 4]]), Quantiles(LEVELS, np.full((1, 5), 4))]
)
def test_a_certain_value(certain):
    assert (certain.mean(), certain.std(), certain.quantile(0.01)) == (4, 0, 4)
    assert (certain.prob_below(4), certain.prob_above(4), certain.prob_between(4, 4)) == (0, 0, 1)
    assert (certain.prob_below(4.1), certain.prob_above(3.9)) == (1, 1)


@given(st.lists(st.integers(-5, 5), min_size=5, max_size=5), st.floats(0.001, 0.999))
def test_quantiles_and_probabilities_invert_each_other_despite_ties(values, level):
    distribution = Quantiles(LEVELS, [values, values])
    x = distribution.quantile(level)
    assert (distribution.prob_below(x) <= level + 1e-9).all()
    assert (distribution.prob_above(x) <= 1 - level + 1e-9).all()


def test_student_t_reproduces_the_transport_papers_table_2():
    """An, Mikhaylov and Kim (2020). Where their 1 − cdf ran out of digits, ours has more."""
    table = pd.DataFrame(
        [
            (7.5901, 1.1125, 0.638447, np.nan, 5.6189),
            (8.9423, 4.5804, 0.421507, 1.241341e-06, 0.8266),
            (10.4178, 1.2074, 0.032779, np.nan, 8.2784),
            (22.3606, 1.3488, 1.415263e-09, 4.545264e-11, 19.9708),
            (22.3789, 4.6541, 0.00356, 0.0007687263, 14.1326),
            (36.9891, 1.5087, 5.122037e-14, 0.033197, 34.3159),
            (39.7402, 0.9383, 1.519116e-18, 0.39497, 38.0776),
            (39.764, 1.0177, 6.820442e-18, 0.411707, 37.9608),
            (43.1567, 0.9128, 1.334947e-19, 0.99841, 41.5394),
        ]
    )
    mean, std, below_8, above_40, lower = table.to_numpy().T
    distribution = StudentT.from_summary(mean, std, 20)
    printed = ~np.isnan(above_40)
    np.testing.assert_allclose(distribution.prob_below(8), below_8, 2e-3)
    np.testing.assert_allclose(distribution.prob_above(40)[printed], above_40[printed], 2e-3)
    np.testing.assert_allclose(distribution.interval(0.9)[0], lower, atol=2e-4)
    assert 0 < distribution.prob_above(40)[0] < 1e-16


def test_scores():
    assert pinball_loss([1, 5], [[0, 2], [0, 2]], [0.1, 0.9]) == pytest.approx(0.85)
    assert coverage([1, 2, 3, 4], 2, 3) == 0.5
