import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pvcore.pv.fleets.coupling import USUAL_CORRELATION, Coupling, Errors
from pvcore.pv.forecast.copula import Copula
from pvcore.pv.stamps import DAY, HOUR


def errors(scores, start="2024-01-01", step=HOUR, widths=1.0):
    times = pd.date_range(start, periods=len(scores), freq=step, tz="UTC")
    known = ~np.isnan(scores)
    return Errors(pd.Series(scores, times)[known], (widths * np.ones(len(scores)))[known], step)


def draw(correlation, times, seed=0):
    rng = np.random.default_rng(seed)
    return rng.multivariate_normal(np.zeros(len(correlation)), correlation, times).T


def fitted(plants):
    coupling = Coupling.fit(plants)
    return coupling.loadings @ coupling.loadings.T + np.diag(coupling.own**2)


@pytest.mark.parametrize(
    "truth",
    [
        [[1, 0.7], [0.7, 1]],
        [[1, -0.5], [-0.5, 1]],
        [[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]],
        [[1, 0.6, 0.6], [0.6, 1, 0], [0.6, 0, 1]],
        np.ones((4, 4)),
        np.eye(20),
        np.kron(np.eye(4), np.full((10, 10), 0.7)) + 0.3 * np.eye(40),
    ],
)
def test_the_correlation_is_that_of_the_errors(truth):
    scores = draw(truth, 3000)
    assert_allclose(fitted(list(map(errors, scores))), truth, atol=0.07)


@pytest.mark.parametrize("reach", [0.03, 0.3, 3])
def test_a_country_of_plants_with_gaps_gets_the_spread_of_its_total(reach):
    rng = np.random.default_rng(1)
    places = rng.random((100, 2))
    truth = 0.8 * np.exp(-np.linalg.norm(places[:, None] - places, axis=2) / reach)
    np.fill_diagonal(truth, 1)
    scores = draw(truth, 1500)
    scores[np.arange(1500) < rng.integers(0, 1200, (100, 1))] = np.nan
    assert np.sqrt(fitted(list(map(errors, scores))).sum() / truth.sum()) == pytest.approx(1, 0.1)


def test_wide_forecasts_count_as_they_do_in_a_total():
    scores = np.hstack([draw([[1, 0.8], [0.8, 1]], 2000), draw(np.eye(2), 2000)])
    widths = np.repeat([3.0, 1.0], 2000)
    result = fitted([errors(each, widths=widths) for each in scores])
    assert result[0, 1] == pytest.approx(np.corrcoef(scores * widths)[0, 1], abs=0.01)


def test_plants_that_never_met_are_not_taken_as_independent():
    first, second = draw(np.eye(2), 500)
    result = fitted([errors(first), errors(second, "2019-01-01")])
    assert result[0, 1] == pytest.approx(USUAL_CORRELATION, abs=0.01)


def test_errors_are_matched_by_time_whatever_their_steps():
    days = np.random.default_rng(0).normal(size=60)
    plants = [
        errors(days, step=DAY),
        errors(days.repeat(24)),
        errors(days.repeat(96), step=HOUR / 4),
    ]
    assert fitted(plants).min() > 0.98


def test_the_shared_part_lasts_as_long_as_it_did():
    rng = np.random.default_rng(0)
    slow = rng.normal(size=100).repeat(48)
    plants = [errors(slow + rng.normal(size=len(slow))) for _ in range(30)]
    copula = Copula(Coupling.fit(plants).autocorrelation, np.array([0.0, 6.0]), np.zeros(2))
    paths = copula.draw(4000, rng)
    assert np.corrcoef(paths)[0, 1] > 0.65
