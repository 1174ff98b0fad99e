import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import special, stats

from pvcore import pv
from pvcore.pv.forecast.copula import TIMESCALES, Autocorrelation, Copula
from pvcore.pv.resampling.periods import Timeline

HOUR = pd.Timedelta(hours=1)
SITE = pv.Site(48.2, 16.4, "Europe/Vienna")
TIMES = pd.date_range("2021-03-22", "2021-05-03", freq=HOUR, tz=SITE.tz, inclusive="left")
LEVELS = special.ndtr(np.linspace(-4, 4, 81))
AUTOCORRELATION = Autocorrelation(np.array([0.3, 0, 0.4, 0, 0.3, 0]))


def normal_forecast(times=TIMES, mean=10.0, top=np.inf, lasting=0.0):
    """Every row is normal with deviation 1, so that totals are known in closed form."""
    quantiles = np.broadcast_to(mean, len(times))[:, None] + special.ndtri(LEVELS)
    timeline = Timeline(SITE, times, times, times + HOUR)
    copula = Copula(
        AUTOCORRELATION, np.array((times - TIMES[0]) / HOUR), np.full(len(times), lasting)
    )
    return pv.Forecast(timeline, LEVELS, quantiles, np.full(len(times), top), copula)


def correlation(hours):
    return np.exp(-np.abs(hours)[..., None] / TIMESCALES) @ AUTOCORRELATION.shares


def test_summaries_agree_with_the_distribution():
    forecast = normal_forecast()
    lower, upper = forecast.interval(0.8)
    found = [forecast.mean(), forecast.std(), forecast.quantile(0.3), lower, upper]
    found += [forecast.prob_below(9), forecast.prob_above(12), forecast.prob_between(9, 10.5)]
    exact = stats.norm(10)
    wanted = [10, 1, *exact.ppf([0.3, 0.1, 0.9]), exact.cdf(9), exact.sf(12)]
    for series, value in zip(found, [*wanted, exact.cdf(10.5) - exact.cdf(9)], strict=True):
        assert list(series.index) == list(TIMES)
        np.testing.assert_allclose(series, value, atol=2e-3)
    assert forecast.quantile([0.1, 0.9]).columns.tolist() == [0.1, 0.9]


def test_probability_beyond_a_bound_sits_on_it():
    forecast = normal_forecast(TIMES[:2], mean=0.0, top=1.0)
    assert forecast.quantile([1e-9, 0.4, 1 - 1e-9]).iloc[0].tolist() == [0, 0, 1]
    assert forecast.prob_below(0).iloc[0] == forecast.prob_above(1).iloc[0] == 0
    assert forecast.prob_above(0).iloc[0] == pytest.approx(0.5)
    exact = stats.norm.pdf(0) - stats.norm.pdf(1) + stats.norm.sf(1)
    assert forecast.mean().iloc[0] == pytest.approx(exact, abs=2e-3)
    assert forecast.sample(200).stack().between(0, 1).all()


def test_a_series_of_thresholds_is_matched_by_label():
    thresholds = pd.Series([8.0, 10.0], TIMES[:2].tz_convert("UTC"))[::-1]
    found = normal_forecast(TIMES[:3]).prob_below(thresholds)
    np.testing.assert_allclose(found, [stats.norm.cdf(-2), 0.5, np.nan], atol=1e-3)
    with pytest.raises(ValueError, match="labelled by the forecast's times"):
        normal_forecast(TIMES[:2]).prob_below(pd.Series([8.0, 10.0]))


@pytest.mark.parametrize("lasting", [0, 0.3])
def test_scenarios_are_correlated_by_time_and_not_by_position(lasting):
    hours = np.array([30, 0, 1, 3, 100, 1])
    scenarios = normal_forecast(TIMES[hours], lasting=lasting).sample(80_000)
    expected = lasting + (1 - lasting) * correlation(hours[:, None] - hours)
    np.testing.assert_allclose(np.cov(scenarios), expected, atol=0.04)


def test_the_copula_is_recovered_from_its_own_draws():
    copula = Copula(AUTOCORRELATION, np.arange(60_000.0), np.zeros(60_000))
    scores = copula.draw(1, np.random.default_rng(0))[:, 0]
    scores[np.arange(len(scores)) % 24 < 10] = np.nan
    shares, lags = (
        Autocorrelation.fit(scores, np.ones(len(scores)), 1).shares,
        np.array([1, 3, 24, 72]),
    )
    fitted = np.exp(-lags[:, None] / TIMESCALES) @ shares
    np.testing.assert_allclose(fitted, correlation(lags), atol=0.04)


@pytest.mark.parametrize("period", ["h", "D", "W", "7D"])
def test_energy_has_the_mean_and_spread_of_a_correlated_sum(period):
    energy = normal_forecast().energy(period)
    hours = pd.Series(1, TIMES).resample(period).sum()  # one of the days has 23
    assert list(energy.index) == list(hours.index) and energy.unit == "kWh"
    np.testing.assert_allclose(energy.mean(), 10 * hours, rtol=1e-3)
    span = np.arange(hours.iloc[-1])
    exact = np.sqrt(correlation(span[:, None] - span).sum())
    assert energy.std().iloc[1:].mean() == pytest.approx(exact, rel=0.05)


def test_energy_is_nan_unless_all_daylight_has_weather():
    blank = np.where(TIMES == "2021-03-23 12:00", np.nan, 10.0)
    absent = (TIMES == "2021-03-25 12:00") | (TIMES == "2021-03-26 01:00")
    forecast = normal_forecast(TIMES[~absent], blank[~absent])
    days = forecast.energy("D").quantile(0.5)
    assert days.index[days.isna()].day.tolist() == [23, 25]
    assert forecast.sample(2).isna().sum().tolist() == [1, 1]
    assert forecast.energy("M").mean().notna().tolist() == [False, True, False]


def test_energy_counts_repeated_rows_once_in_any_order():
    shuffled = TIMES.append(TIMES[:50])[np.random.default_rng(0).permutation(len(TIMES) + 50)]
    found, wanted = (normal_forecast(x).energy().to_frame() for x in (shuffled, TIMES))
    pd.testing.assert_frame_equal(found, wanted)


def test_answers_repeat_unless_another_seed_is_given():
    forecast = normal_forecast()
    copy = pickle.loads(pickle.dumps(forecast))
    assert forecast.energy().quantile(0.1).equals(copy.energy().quantile(0.1))
    assert forecast.sample(3).equals(copy.sample(3))
    assert not forecast.sample(3).equals(forecast.sample(3, random_state=1))


def test_a_forecast_made_of_scenarios_keeps_their_dependence():
    forecast = normal_forecast(TIMES[:24])
    together = np.tile(np.random.default_rng(0).normal(size=4000), (24, 1))
    joined = pv.Forecast.from_scenarios(forecast.timeline, 10 + together)
    np.testing.assert_allclose(joined.std(), 1, atol=0.05)
    assert joined.energy().std().iloc[0] == pytest.approx(24, rel=0.05)
    assert joined.sample(5).std().max() < 1e-9


def test_the_plot_shows_the_median_and_the_measurements():
    forecast, actual = normal_forecast(TIMES[:48]), pd.Series(9.0, TIMES)
    axes = forecast.plot(actual, ax=Figure().subplots())
    median, measured = (line.get_ydata() for line in axes.lines)
    np.testing.assert_allclose([median, measured], [[10] * 48, [9] * 48], atol=1e-6)
    assert "kWh" in forecast.energy().plot(ax=Figure().subplots()).get_ylabel()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: f.quantile([0.5, 90]), "between 0 and 1"),
        (lambda f: f.sample(0), "at least 1"),
        (lambda f: f.energy("daily"), "period must be"),
        (lambda f: f.energy("15min"), "shorter than the rows"),
        (lambda f: f.energy().energy("W"), "energy already"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(normal_forecast(TIMES[:48]))


def test_the_score_of_a_normal_forecast_is_known_and_a_gap_has_none():
    score = normal_forecast().crps(pd.Series(11.0, TIMES[1:]))
    exact = 2 * stats.norm.cdf(1) - 1 + 2 * stats.norm.pdf(1) - 1 / np.sqrt(np.pi)
    assert np.isnan(score.iloc[0])
    np.testing.assert_allclose(score[1:], exact, rtol=0.01)
