import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from pvcore import PairwiseRegressor, StudentT
from pvcore.learn import coverage
from pvcore.learn.ensembles import pairwise


def table(rows, noise, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return X, 7 + X @ [1, -2, 0.5] + noise(rng, rows)


def no_noise(rng, rows):
    return 0


def test_every_reference_gives_the_truth_when_differences_are_learnt_exactly(monkeypatch):
    monkeypatch.setattr(pairwise, "_VALUES_AT_ONCE", 300)  # several blocks, the last one short
    model = PairwiseRegressor(LinearRegression(), n_references=7).fit(*table(50, no_noise))
    X, y = table(21, no_noise, seed=1)
    assert model.predict_estimates(X) == pytest.approx(np.tile(y, (7, 1)).T)


def test_the_pairs_grow_in_step_with_the_rows():
    class Counting(LinearRegression):
        def fit(self, X, y):
            self.pairs_ = len(X)
            return super().fit(X, y)

    few, many = (PairwiseRegressor(Counting()).fit(*table(n, no_noise)) for n in (100, 10_000))
    assert many.differences_.model.pairs_ == 100 * few.differences_.model.pairs_


@pytest.mark.parametrize(
    ("noise", "freedom"),
    [
        (lambda rng, rows: rng.normal(size=rows), range(10, 20)),
        (lambda rng, rows: rng.standard_t(3, rows), range(3, 6)),
    ],
)
def test_the_student_t_is_as_heavy_tailed_as_the_errors(noise, freedom):
    model = PairwiseRegressor(LinearRegression(), random_state=0).fit(*table(3000, noise))
    X, y = table(5000, noise, seed=1)
    distribution = model.predict_distribution(X)
    assert isinstance(distribution, StudentT)
    assert distribution.df in freedom
    assert distribution.mean() == pytest.approx(model.predict_estimates(X).mean(axis=1))
    for level in (0.5, 0.9, 0.99):
        assert coverage(y, *distribution.interval(level)) == pytest.approx(level, abs=0.04)


def test_the_default_does_not_chase_noise():
    def noise(rng, rows):
        return rng.normal(0, 3, rows)

    model = PairwiseRegressor(random_state=0, n_jobs=1).fit(*table(150, noise))
    X, y = table(1000, no_noise, seed=1)
    assert model.score(X, y) > 0.8


def test_one_reference_has_no_spread_and_is_refused():
    with pytest.raises(ValueError, match="n_references"):
        PairwiseRegressor(n_references=1).fit(*table(30, no_noise))
