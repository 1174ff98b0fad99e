"""The physical model, fitted to a plant's output."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from pvcore.pv.site import Site
from pvcore.pv.solar.clipping import clipping_limit
from pvcore.pv.solar.physics import Physics
from pvcore.pv.solar.sky import Sky, columns_of, mean_of_slices, sky_over
from pvcore.pv.solar.sun import sun_over

USUAL_TEMPERATURE_LOSS = 0.004  # of crystalline silicon, for each °C
MOST_SLICES = 4000  # five parameters are settled long before this
# The constants below were set on the training periods of seven public plants.
# How far each parameter is expected to lie from its first guess. It decides where history is short.
SPREADS = {"size": 10.0, "tilt": 15.0, "azimuth": 30.0, "temperature_loss": 0.0005, "cover": 0.3}
SPREADS |= {"opposite": 0.5}
# The shares of the misfit that an inverter's limit, shade and a tracker must explain.
CLIPPING_GAIN, SHADING_GAIN, TRACKING_GAIN = 0.03, 0.025, 0.05
TRACKING_IN_DOUBT = 0.2  # as beside an east-west roof, which has a broad day too
COVERS, DENSEST_COVER = (0.35, 0.5, 0.65), 0.8  # ground coverage ratios: those tried first; most
# The share of the misfit that a second face must explain, and the least tilt of two faces. Public
# plants gained at most 0.04, and simulated east-west roofs of 35° at least 0.18. A level roof with
# clearer glass than usual passed for two faces of up to 12°.
TWO_FACES_GAIN, LEAST_PITCH = 0.12, 14
EAST_WEST: dict[str, Any] = {"azimuth": 90.0, "opposite": 0.5}  # the first guess
LEVEL = 18  # degrees; a plane that leans further towards the equator is no east-west roof


def fit_physics(
    site: Site, weather: pd.DataFrame, power: np.ndarray | pd.Series, step: pd.Timedelta
) -> Physics:
    """Fit to `power`, in kW on the rows of start-labelled `weather`. NaN rows are left out."""
    sky = sky_over(columns_of(weather), sun_over(site, weather.index, step))
    return fit_to_sky(site, sky, np.asarray(power, float), "poa_global" in weather)


def usual_physics(site: Site, in_plane: bool = False) -> Physics:
    """Of 1 kW, built as the owner says, and otherwise as most plants at that latitude are."""
    usual = Physics(1.0, 0.0, 180.0, USUAL_TEMPERATURE_LOSS, None)
    if in_plane:
        return usual
    tilt = min(0.75 * abs(site.latitude), 35.0) if site.tilt is None else site.tilt
    azimuth = 180.0 * (site.latitude >= 0) if site.azimuth is None else site.azimuth
    return replace(usual, tilt=tilt, azimuth=azimuth, arrays=site.arrays)


def fit_to_sky(
    site: Site,
    sky: Sky,
    power: np.ndarray,
    in_plane: bool,
    quantile: float = 0.5,
    doubt_tracker: bool = False,
) -> Physics:
    """Fit this `quantile` of `power`. With `in_plane`, the light is that on the modules.

    `doubt_tracker` says that another fit has taken the plant for a fixed one.
    """
    rows = np.flatnonzero(np.isfinite(power) & (mean_of_slices(sky.ghi) > 0))
    if not (power[rows] > 0).any():
        raise ValueError("power is never above zero in daylight, so there is nothing to learn from")
    most = max(MOST_SLICES // sky.ghi.shape[1], 500)
    if len(rows) > most:
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False, shuffle=False))
    sky, power = sky[rows], power[rows]

    settled = in_plane or site.arrays
    given = [name for name in ("tilt", "azimuth") if settled or vars(site)[name] is not None]
    guess = usual_physics(site, in_plane)
    guess = replace(guess, size=float(np.maximum(power, 0).sum() / guess.power(sky).sum()))

    free = [name for name in ("size", "tilt", "azimuth", "temperature_loss") if name not in given]
    misfit = _Misfit(guess, sky, power, quantile)
    fit = misfit.minimise(guess, free)
    if sky.ghi.shape[1] == 1:  # longer intervals show no tracker's shape, shade or clipping
        if "azimuth" in free:
            fit = _with_two_faces(misfit, fit)
        if not given:
            tracker = replace(guess, size=fit.physics.size, tilt=0.0, tracking=True)
            gain = TRACKING_IN_DOUBT if doubt_tracker or fit.physics.opposite else TRACKING_GAIN
            fit = fit.unless(misfit.minimise(tracker, ["size", "temperature_loss"]), gain)
        in_rows = len(fit.physics.faces) == 1 and not (in_plane or fit.physics.tracking)
        if in_rows and quantile == 0.5:
            fit = _with_shade(misfit, fit)
        if limit := clipping_limit(power):
            clipped = misfit.minimise(replace(fit.physics, limit=limit), fit.free)
            fit = fit.unless(clipped, CLIPPING_GAIN)
    best = fit.physics
    azimuth = best.azimuth + 180 * (best.tilt < 0)
    return replace(best, tilt=abs(best.tilt), azimuth=azimuth % 360)


class _Fit(NamedTuple):
    physics: Physics
    free: list[str]
    cost: float

    def unless(self, rival: "_Fit", gain: float) -> "_Fit":
        """This fit, unless the rival removes the share `gain` of its cost."""
        return rival if rival.cost < (1 - gain) * self.cost else self


class _Misfit:
    """Robust errors of a model, with a pull towards the first guess."""

    def __init__(self, guess: Physics, sky: Sky, power: np.ndarray, quantile: float) -> None:
        self.guess = replace(guess, cover=COVERS[1])
        self.sky, self.power, self.quantile = sky, power, quantile
        usual = np.median(np.abs(guess.power(sky) - power))
        self.noise = np.clip(usual, 0.005 * guess.size, 0.04 * guess.size)

    def errors(self, physics: Physics) -> np.ndarray:
        """Squared, these are the soft L1 loss: quadratic near zero and linear far out."""
        errors = (physics.power(self.sky) - self.power) / self.noise
        side = (
            0.5 if self.quantile == 0.5 else np.where(errors < 0, self.quantile, 1 - self.quantile)
        )
        return errors * np.sqrt(4 * side / (1 + np.sqrt(1 + errors**2)))

    def minimise(self, start: Physics, free: list[str]) -> _Fit:
        """The best values of the `free` parameters, of which size is the first."""
        spreads = np.array([SPREADS[name] for name in free])
        spreads[0] *= start.size
        guess = replace(self.guess, **EAST_WEST) if start.opposite else self.guess
        centre = np.array([getattr(guess, name) for name in free])

        def model(offsets: np.ndarray) -> Physics:
            values = centre + spreads * offsets
            values[0] = abs(values[0])
            return replace(start, **dict(zip(free, values.tolist(), strict=True)))

        def residuals(offsets: np.ndarray) -> np.ndarray:
            return np.concatenate([self.errors(model(offsets)), 3 * offsets])

        first = (np.array([getattr(start, name) for name in free]) - centre) / spreads
        found = least_squares(residuals, first, method="lm", ftol=1e-4, x_scale=1.0)
        return _Fit(model(found.x), free, found.cost)


def _with_two_faces(misfit: _Misfit, fit: _Fit) -> _Fit:
    """As an east-west roof, if that explains enough. As one plane, such a roof looks level."""
    plane, guess = fit.physics, misfit.guess
    if plane.tilt * math.cos(math.radians(plane.azimuth - guess.azimuth)) > LEVEL:
        return fit
    start = replace(plane, **EAST_WEST, tilt=max(guess.tilt, 20.0 * ("tilt" in fit.free)))
    roof = misfit.minimise(start, [*fit.free, "opposite"])
    pitched = abs(roof.physics.tilt) >= LEAST_PITCH or "tilt" not in fit.free
    shared = 0.15 < roof.physics.opposite < 0.85
    return fit.unless(roof, TWO_FACES_GAIN) if pitched and shared else fit


def _with_shade(misfit: _Misfit, fit: _Fit) -> _Fit:
    """With shade between rows, if it explains enough. A first look spares most plants that fit."""
    trials = [replace(fit.physics, cover=cover) for cover in (0.0, *COVERS)]
    plain, *costs = (np.square(misfit.errors(trial)).sum() for trial in trials)
    if min(costs) > (1 - SHADING_GAIN / 10) * plain:
        return fit
    shaded = misfit.minimise(trials[1 + np.argmin(costs)], [*fit.free, "cover"])
    return fit.unless(shaded, SHADING_GAIN) if 0 < shaded.physics.cover < DENSEST_COVER else fit
