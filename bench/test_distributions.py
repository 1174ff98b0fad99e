"""A regressor's distribution races the quickest predictor of its kind with conformal errors, whose
width a small scikit-learn network makes follow the input. pvcore's pinball loss on new rows may be
no more than 5 % above that peer's. A distribution's methods race NumPy on the same widths and a
sorted list of errors. Student's t takes its probabilities from SciPy's `stdtr`, which is 98 % of
that call on many rows. NumPy's draws repeat the listed errors; pvcore's are continuous.
"""

from functools import cache, partial

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mean_pinball_loss

import pvcore
from bench import regressor_peers as peers
from bench.tables import no_worse, rows_in_words, table, within
from pvcore.learn import pinball_loss

LEVELS = np.arange(1, 20) / 20
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@cache
def fitted(kind):
    X, y = table(1000, 4)
    if kind == "GRNN":
        ours = pvcore.GRNNRegressor(0.1).fit(X, y)
        predict = peers.grnn_numpy(X, y, 0.1)
    elif kind == "Network":
        ours = pvcore.MLPRegressor(random_state=0).fit(X, y)
        predict = peers.small_network().fit(X, y).predict
    else:
        ours = pvcore.BootstrapRegressor(random_state=0).fit(X, y)
        predict = partial(peers.ensemble_numpy, ours.members_)
    return ours, peers.Conformal(predict, *table(1000, 4, seed=1))


@pytest.mark.parametrize("rows", [1, 1000, 50_000])
@pytest.mark.parametrize("kind", ["GRNN", "Network", "Bootstrap"])
def test_predict_distribution(race, threads, kind, rows):
    (ours, theirs), X = fitted(kind), table(rows, 4, seed=2)[0]
    by_us = lambda X: ours.predict_distribution(X).quantile(LEVELS)  # noqa: E731
    by_them = partial(theirs.quantiles, levels=LEVELS)
    new, actual = table(3000, 4, seed=3)
    no_worse(*(pinball_loss(actual, by(new), LEVELS) for by in (by_us, by_them)))
    race(
        f"{kind} distribution, 19 quantiles of {rows_in_words(rows)}",
        lambda: by_us(X),
        peers.on_threads("conformal errors", by_them, X, threads),
        agree=lambda *both: within(0.1)(np.abs(np.subtract(*both)).mean(), 0),
    )


@pytest.fixture(params=[1000, 100_000])
def calibrated(request):
    """A distribution, and the same as NumPy arrays: centres, widths and sorted errors."""
    model, X = fitted("Network")[0], table(request.param, 4, seed=2)[0]
    distribution, first = model.predict_distribution(X), model.predict_distribution(X[:1])
    centre, width = distribution.mean(), distribution.std()
    errors = (first.quantile(np.arange(0.5, 1000) / 1000)[0] - centre[0]) / width[0]
    return distribution, centre, width, errors


def test_probabilities(race, calibrated):
    distribution, centre, width, errors = calibrated
    # With one threshold over and over, the CPU would learn the branches of NumPy's search by heart.
    thresholds = np.linspace(0.5, 1, 100_000 // len(centre))
    race(
        f"Probability below a threshold, {len(thresholds)} × {len(centre):,} rows",
        lambda: [distribution.prob_below(x) for x in thresholds],
        {"NumPy": lambda: [errors.searchsorted((x - centre) / width) / 1000 for x in thresholds]},
        agree=within(0.002),
    )


def alike(ours, theirs):
    assert stats.ks_2samp(ours.ravel()[:20_000], theirs.ravel()[:20_000]).statistic < 0.03


def test_draws(race, calibrated):
    distribution, centre, width, errors = calibrated
    rng, shape = np.random.default_rng(0), (len(centre), 50)
    race(
        f"50 draws for each of {len(centre):,} rows",
        lambda: distribution.sample(50, rng),
        {"NumPy": lambda: rng.choice(errors, shape) * width[:, None] + centre[:, None]},
        agree=alike,
    )


@pytest.mark.parametrize("rows", [10, 100_000])
class TestStudentT:
    @staticmethod
    def both(rows):
        mean, std, *_ = table(rows, 4)[0].T
        return pvcore.StudentT.from_summary(mean, std, 20), (19, mean, std * 1.05**0.5)

    def test_quantiles(self, race, rows):
        ours, parameters = self.both(rows)
        race(
            f"Student t, 19 quantiles of {rows:,} rows",
            lambda: ours.quantile(LEVELS),
            {"SciPy": lambda: stats.t.ppf(LEVELS[:, None], *parameters).T},
            agree=within(1e-9),
        )

    def test_probabilities(self, race, rows):
        ours, parameters = self.both(rows)
        race(
            f"Student t, a probability for each of {rows:,} rows",
            lambda: ours.prob_below(0.3),
            {"SciPy": lambda: stats.t.cdf(0.3, *parameters)},
            agree=within(1e-12),
        )

    def test_draws(self, race, rows):
        ours, (df, centre, scale) = self.both(rows)
        rng, n = np.random.default_rng(0), max(20_000 // rows, 10)
        race(
            f"Student t, {n:,} draws for each of {rows:,} rows",
            lambda: ours.sample(n, rng),
            {"NumPy": lambda: rng.standard_t(df, (rows, n)) * scale[:, None] + centre[:, None]},
            agree=alike,
        )


@pytest.mark.parametrize("rows", [100, 100_000])
def test_pinball_loss(race, rows):
    quantiles, actual = table(rows, len(LEVELS))

    def by_level():
        pairs = zip(quantiles.T, LEVELS, strict=True)
        return np.mean([mean_pinball_loss(actual, values, alpha=level) for values, level in pairs])

    race(
        f"Pinball loss of 19 quantiles of {rows:,} rows",
        lambda: pinball_loss(actual, quantiles, LEVELS),
        {"scikit-learn": by_level},
        agree=within(1e-12),
    )
