"""What a plant's analyst would write with pvlib, LightGBM, quantile-forest, SciPy and pandas.

Tables have regular rows, labelled by their starts in the plant's zone. What only some jobs need is
imported there, so that a script built from these pays only for what it uses.
"""

import lightgbm
import numpy as np
import pandas as pd
from pvlib import clearsky, irradiance, solarposition
from scipy.optimize import least_squares
from scipy.special import ndtri

LEVELS = np.arange(1, 20) / 20
HOUR = pd.Timedelta(hours=1)


def sun_at(place, index):
    """The zenith and azimuth at mid-interval, by the quickest of pvlib's accurate methods."""
    sun = solarposition.ephemeris(index + (index[1] - index[0]) / 2, *place[:2])
    return sun["apparent_zenith"].to_numpy(), sun["azimuth"].to_numpy()


def features(place, weather):
    """The inputs, and which rows have daylight. `place` is latitude, longitude, tilt, azimuth."""
    zenith, azimuth = sun_at(place, weather.index)
    ghi, day = weather["ghi"].to_numpy(), weather.index.day_of_year.to_numpy()
    split = irradiance.erbs(ghi, zenith, day)
    plane = irradiance.get_total_irradiance(
        *place[2:], zenith, azimuth, split["dni"], ghi, split["dhi"]
    )["poa_global"]
    air, clearness = weather["temp_air"].to_numpy(), pd.Series(split["kt"])
    columns = [zenith, azimuth, clearness, plane * (1 - 0.004 * (air + 0.03 * plane - 25)), day]
    columns += [clearness.shift(lag) for lag in (-2, -1, 1, 2)]
    for values in (clearness, pd.Series(air)):
        around = values.rolling(25, center=True, min_periods=1)
        columns += [around.mean(), around.std()]
    return np.column_stack([weather.to_numpy(), *columns]), zenith < 90


class Boosted:
    """A LightGBM model of 100 trees for each level. It can be pickled."""

    def __init__(self, place, weather, power, threads, levels=LEVELS):
        self.place, self.levels = place, np.asarray(levels)
        X, daylight = features(place, weather)
        y = power.reindex(weather.index).to_numpy()
        known = daylight & ~np.isnan(y)
        settings = {"objective": "quantile", "num_threads": threads, "verbose": -1}
        rows = lightgbm.Dataset(X[known], y[known], params=settings)
        self.boosters = [lightgbm.train(settings | {"alpha": level}, rows) for level in levels]

    def quantiles(self, weather, threads):
        """Times × levels of kW."""
        X, daylight = features(self.place, weather)
        X, found = X[daylight], np.zeros((len(X), len(self.levels)))
        found[daylight] = np.transpose([x.predict(X, num_threads=threads) for x in self.boosters])
        return pd.DataFrame(np.sort(found).clip(0), weather.index, self.levels)


def fading_scores(rows, n, step, rng):
    """Rows × n normal scores that fade by a fifth an hour, in mirrored pairs."""
    from scipy.signal import lfilter

    kept = np.float32(0.8 ** (step / HOUR))
    shocks = rng.standard_normal((n // 2, rows), np.float32)
    shocks[:, 1:] *= np.sqrt(1 - kept**2)
    scores = lfilter(np.float32([1]), np.float32([1, -kept]), shocks)
    return np.vstack([scores, -scores]).T


def at_scores(quantiles, scores):
    """Each row's values at its normal scores: rows × levels and rows × n give rows × n."""
    knots = ndtri(quantiles.columns.to_numpy())
    pairs = zip(np.ascontiguousarray(scores), quantiles.to_numpy(), strict=True)
    return np.array([np.interp(row, knots, values) for row, values in pairs])


def scenarios(quantiles, n, seed=0):
    """Times × n of kW, through a Gaussian copula. The night is skipped."""
    index, lit = quantiles.index, quantiles.to_numpy()[:, -1] > 0
    scores = fading_scores(lit.sum(), n, index[1] - index[0], np.random.default_rng(seed))
    values = np.zeros((len(index), n))
    values[lit] = at_scores(quantiles[lit], scores)
    return pd.DataFrame(values, index, copy=False)


def daily_energy(power):
    """Days × columns of kWh."""
    index = power.index
    firsts = np.flatnonzero(~index.normalize().duplicated())
    totals = np.add.reduceat(power.to_numpy(), firsts) * ((index[1] - index[0]) / HOUR)
    return pd.DataFrame(totals, index[firsts].normalize())


def summary(values):
    """The lower, median and upper values of each row's scenarios."""
    found = np.quantile(values, [0.05, 0.5, 0.95], axis=1).T
    return pd.DataFrame(found, values.index, ["lower", "median", "upper"])


def rich_features(facts, table, past):
    """The weather, the sun, neighbouring hours, and a physical model fitted to the `past` rows."""
    weather, power = table.drop(columns="power"), table["power"].to_numpy()
    zenith, azimuth = sun_at((facts["latitude"], facts["longitude"]), table.index)
    clear = clearsky.haurwitz(pd.Series(zenith, table.index))["ghi"]
    ghi = weather["ghi"] if "ghi" in weather else clear * (1 - 0.0065 * weather["cloud_cover"])
    day, air = table.index.day_of_year.to_numpy(), weather["temp_air"].to_numpy()
    split = irradiance.erbs(ghi.to_numpy(), zenith, day)

    def physics(size, tilt, facing):
        light = irradiance.get_total_irradiance(
            tilt, facing, zenith, azimuth, split["dni"], ghi.to_numpy(), split["dhi"]
        )["poa_global"]
        return size * light / 1000 * (1 - 0.004 * (air + 0.03 * light - 25))

    share = power / facts["peak_kw"]
    known = past & (zenith < 90) & np.isfinite(share + physics(1, 0, 180))
    fit = least_squares(
        lambda x: (physics(*x) - share)[known], [1, 25, 180], loss="soft_l1", f_scale=0.05
    )
    expected, index = pd.Series(physics(*fit.x), table.index), ghi / (clear + 20)
    columns = [expected, zenith, azimuth, clear, index, day]
    columns += [values.shift(lag).fillna(values) for values in (expected, index) for lag in (-1, 1)]
    return np.column_stack([weather, *columns])


def accuracy_peers(X, y, X_ahead):
    """Each peer's rows × levels."""
    from quantile_forest import ExtraTreesQuantileRegressor, RandomForestQuantileRegressor

    boosters = (
        lightgbm.LGBMRegressor(objective="quantile", alpha=x, n_jobs=1, verbose=-1) for x in LEVELS
    )
    yield np.sort(np.transpose([booster.fit(X, y).predict(X_ahead) for booster in boosters]))
    for forest in RandomForestQuantileRegressor, ExtraTreesQuantileRegressor:
        model = forest(200, min_samples_leaf=5, max_features=0.5, random_state=0).fit(X, y)
        yield model.predict(X_ahead, quantiles=LEVELS.tolist())
