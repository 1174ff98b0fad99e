import numpy as np
import pytest
from scipy import stats

from pvcore import GRNNRegressor, StudentT
from pvcore.learn import Quantiles


def piled(y_of):
    rng = np.random.default_rng(0)
    X = rng.random((600, 1))
    model = GRNNRegressor(0.1).fit(X, y_of(2 * X[:, 0] + rng.normal(0, 0.4, 600)))
    return model.predict_distribution([[0.0], [0.3], [0.5], [0.9]])


KINDS = {
    "floor": lambda: piled(lambda y: np.maximum(y, 1)),
    "both": lambda: piled(lambda y: y.clip(0.5, 1.5)),
    "two values": lambda: piled(lambda y: y > 1),
    "quantiles": lambda: Quantiles([0.1, 0.5, 0.9], [[0, 1, 3], [1, 1, 1], [0, 0, 2], [-1, 0, 1]]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_moments_probabilities_and_crps_are_those_of_the_draws(kind):
    distribution, actual = KINDS[kind](), np.array([1, 1.2, 0.5, 3])
    draws = distribution.sample(100_000, random_state=0)
    assert distribution.mean() == pytest.approx(draws.mean(axis=1), abs=0.02)
    assert distribution.std() == pytest.approx(draws.std(axis=1), abs=0.02)
    for x in (0, 0.5, 0.51, 1, 1.3, 1.5):
        assert distribution.prob_below(x) == pytest.approx((draws < x).mean(axis=1), abs=0.01)
        assert distribution.prob_above(x) == pytest.approx((draws > x).mean(axis=1), abs=0.01)
    energy = np.abs(draws - actual[:, None]) - np.abs(draws - draws[:, ::-1]) / 2
    assert distribution.crps(actual) == pytest.approx(energy.mean(axis=1), abs=0.015)


def test_the_crps_of_a_normal_distribution_has_its_closed_form():
    z = np.array([-30, -2, 0, 0.37, 4])
    expected = 2 * (z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - np.pi**-0.5)
    assert StudentT(np.ones(5), 2, 1e9).crps(1 + 2 * z) == pytest.approx(expected, rel=2e-3)
    with pytest.raises(ValueError, match="actual must be"):
        StudentT(np.ones(5), 2, 9).crps([1, 2])


def test_a_missing_outcome_is_named():
    with pytest.raises(ValueError, match="actual must be a number, but is NaN in row 1"):
        StudentT(np.ones(3), 2, 9).crps([1, np.nan, 2])
