"""What the nameplate promises: the whole forecast without history, and the prior with some."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtri

from pvcore._words import number
from pvcore.pv.forecast.levels import LEVELS, median_of, widened
from pvcore.pv.model.kinds import ForecastError
from pvcore.pv.model.learning.seasons import YEAR, day_of_year
from pvcore.pv.quality import intake
from pvcore.pv.quality.findings import Finding, report
from pvcore.pv.resampling.grids import ratio
from pvcore.pv.site import Site, sign_defies_zone, suits_zone
from pvcore.pv.solar.fitting import usual_physics
from pvcore.pv.solar.physics import Physics
from pvcore.pv.solar.sky import Weather, light_columns, sky_over
from pvcore.pv.solar.snow import snow_may_lie
from pvcore.pv.solar.sun import Sun
from pvcore.pv.stamps import HOUR

SYSTEM_LOSSES = 0.14  # PVWatts' default
FULL_DAY = 4.0  # kWh for each kW of size; history is counted in such days, so winter's count less
# The days that halve the variance of the yield, and those after which the learners have two thirds
# of the say. Set on histories of 5 to 60 days at five of the plants that `ForecastError` names.
LEVEL_DAYS, LEARNING_DAYS = 20.0, 25.0
# The rest were judged, and not fitted.
DOUBT, DOUBT_WITHOUT_ANGLES = 0.08, 0.15  # the yield's relative deviation from the nameplate's
OBSERVED_DAY = 3.0  # the days under forecast weather that one under observed weather is worth
SEASON = 0.3  # how much of the sun's swing from equinox to solstice counts as near
OTHER_SEASONS = 0.15  # the weight of days that are far
SNOWY_YIELD, SNOW_EXPONENT = 0.5, 4


@dataclass(frozen=True)
class Nameplate:
    """The physics of the nameplate. Each array has a value for every day of the year."""

    physics: Physics
    level: np.ndarray  # the yield over the nameplate's, as far as history has shown it
    doubt: np.ndarray  # the relative deviation of that level
    trust: np.ndarray  # the share of the forecast that is the learners'

    levels: np.ndarray = field(default_factory=LEVELS.copy)
    error: ForecastError = field(default_factory=ForecastError)
    smoothing: float = 1.25  # hours by which a forecast mistimes its clouds; set as `error` was
    observed_error: float = 0.6  # over a forecast's; judged
    lasting: float = 0.15  # the share of the variance that is the nameplate's own; judged

    @classmethod
    def of(cls, site: Site) -> "Nameplate":
        """Before any history."""
        if site.kwp is None:
            raise ValueError("a forecast without history needs the site's kwp, or its arrays")
        _require_longitude(site)
        physics = replace(usual_physics(site), size=site.kwp * (1 - SYSTEM_LOSSES))
        doubt = DOUBT if has_angles(site) else DOUBT_WITHOUT_ANGLES
        return cls(physics, np.ones(YEAR), np.full(YEAR, doubt), np.zeros(YEAR))

    def updated(
        self, weather: Weather, sun: Sun, power: np.ndarray, fitted: Physics | None, kind: str
    ) -> tuple["Nameplate", list[Finding]]:
        """With a history of `power`. The `fitted` physics gives the angles that the site lacks."""
        prior, expected = self, self._delivered(weather, sun)
        rows = np.flatnonzero(np.isfinite(power + expected) & ~sun.night)
        found = _held_against_nameplate(sun, rows, power[rows], expected[rows])
        bare = rows[~_under_snow(weather, sun, power, expected)[rows]]
        # The learners and the fitted angles have seen the snow too, and are believed the less.
        sound = (expected[bare].sum() / (expected[rows].sum() or 1)) ** SNOW_EXPONENT
        if fitted and sound > 0.5 and not has_angles(sun.site) and "poa_global" not in weather:
            prior = replace(self, physics=replace(fitted, size=self.physics.size, limit=None))
            expected = prior._delivered(weather, sun)

        days = sun.step / HOUR / FULL_DAY / self.physics.size
        days *= OBSERVED_DAY if kind == "observed" else 1
        actual, evidence, with_snow = (
            _in_season(np.bincount(day_of_year(sun.dates[some]), values[some] * days, YEAR))
            for values, some in ((power, bare), (expected, bare), (expected, rows))
        )
        level = (np.maximum(actual, 0) + LEVEL_DAYS) / (evidence + LEVEL_DAYS)
        unexplained = np.nan_to_num(ratio(actual, evidence) - level) * evidence / (evidence + 1)
        left = self.doubt * np.sqrt(LEVEL_DAYS / (evidence + LEVEL_DAYS))
        snowy = (with_snow - evidence) / (with_snow + 1)  # and it may snow again
        doubt = np.sqrt(left**2 + (unexplained**2 + snowy**2) / 4)
        trust = -np.expm1(-sound * evidence / LEARNING_DAYS) * (fitted is not None)
        return Nameplate(prior.physics, level, doubt, trust), found

    def expect(self, weather: Weather, sun: Sun) -> np.ndarray:
        """The physical model's kW."""
        return self._power(weather, sun) * self.level[day_of_year(sun.dates)]

    def quantiles(self, weather: Weather, sun: Sun, forecast: bool) -> np.ndarray:
        """Rows × levels in kW, for weather that is a `forecast` or was observed."""
        median, clear = self.expect(weather, sun), self.expect({}, sun)
        known = np.isfinite(median)
        sums = np.where(known, [median, clear], 0)
        index = ratio(*gaussian_filter1d(sums, self.smoothing * HOUR / sun.step, mode="constant"))
        median = np.where(forecast & known, np.nan_to_num(clear * index), median)
        scores, scale = ndtri(self.levels), 1 if forecast else self.observed_error
        quantiles = self.error.about(median, clear, self.physics.size, sun, scale * scores)
        return widened(quantiles, self.doubt[day_of_year(sun.dates)] * median, scores)

    def joined(self, learnt: np.ndarray, weather: Weather, sun: Sun, forecast: bool) -> np.ndarray:
        """The `learnt` quantiles, drawn towards the nameplate's; wider where the two disagree."""
        prior, trust = self.quantiles(weather, sun, forecast), self.trust[day_of_year(sun.dates)]
        # The learners have seen the inverter's limit, so what lies above it is no disagreement.
        prior = np.minimum(prior, np.maximum(learnt, sun.site.capacity or np.inf))
        dissent = np.sqrt(trust * (1 - trust)) * np.abs(median_of(learnt - prior))
        return widened(prior + trust[:, None] * (learnt - prior), dissent, ndtri(self.levels))

    def lasting_on(self, days: np.ndarray) -> np.ndarray:
        """The share of an error's variance that never fades."""
        return self.lasting * (1 - self.trust[day_of_year(days)])

    def _delivered(self, weather: Weather, sun: Sun) -> np.ndarray:
        return np.minimum(self._power(weather, sun), sun.site.capacity or np.inf)

    def _power(self, weather: Weather, sun: Sun) -> np.ndarray:
        physics = self.physics
        if "poa_global" in weather:
            physics = replace(usual_physics(sun.site, in_plane=True), size=physics.size)
        return np.where(sun.night, 0, physics.power(sky_over(weather, sun)))

    def _check_state(self) -> None:
        table = np.array([self.level, self.doubt, self.trust], float)
        if (
            table.shape != (3, YEAR)
            or not ((table >= 0) & (table < 1e3)).all()
            or max(table[2]) > 1
        ):
            raise ValueError("what the model holds of its nameplate is malformed")
        if not (0.01 <= self.smoothing <= 24 and 0 <= self.lasting <= 1):
            raise ValueError("the constants of the model's nameplate are impossible")


def has_angles(site: Site) -> bool:
    return bool(site.arrays) or site.tilt == 0 or None not in (site.tilt, site.azimuth)


def without_history(site: Site) -> str:
    """What goes with a forecast that rests on the nameplate."""
    usual = usual_physics(site)
    text = "The forecast rests on the nameplate, and knows nothing of shade or dirt."
    if not has_angles(site):
        text += f" It takes the usual angles: tilt {usual.tilt:.0f}°, azimuth {usual.azimuth:.0f}°."
    if site.latitude > 25 and all(tilt and not 45 < x < 315 for _, tilt, x in usual.faces):
        text += " These modules face north; if the azimuth is from PVGIS or Open-Meteo, add 180."
    if not suits_zone(site, site.longitude):
        text += f" Longitude {site.longitude:g} lies far from the zone {site.tz}: check both."
    return text


def _require_longitude(site: Site) -> None:
    """With little or no history to hold against the sun, only the zone can show a wrong sign."""
    if sign_defies_zone(site):
        raise ValueError(
            f"longitude {site.longitude:g} lies far from the zone {site.tz}, which would suit "
            f"{-site.longitude:g}: check the sign (east is positive), or give the site's own zone"
        )


def physical_columns(weather: pd.DataFrame) -> list[str]:
    """Those of the weather's columns that physics uses."""
    names = intake.weather_table(weather).dropna(axis=1, how="all").columns
    horizontal = [name for name in ("ghi", "dni", "dhi") if name in names]
    light = horizontal if light_columns(horizontal) else light_columns(names)
    if not light:
        raise ValueError("a forecast from the nameplate needs irradiance: ghi, or dni and dhi")
    return light + ["temp_air"] * ("temp_air" in names)


def _under_snow(weather: Weather, sun: Sun, power: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The rows of days that follow a frost, and yield far less than their light."""
    if "temp_air" not in weather:
        return np.zeros(len(sun), bool)
    actual, promised = sun.sum_days(np.where(np.isfinite(power + expected), [power, expected], 0))
    low = sun.repeat_days(actual < SNOWY_YIELD * promised)
    return low & snow_may_lie(weather["temp_air"], sun.step)


def _in_season(daily: np.ndarray) -> np.ndarray:
    """For each day of the year, a sum in which the days with a sun as high count most."""
    height = np.cos(2 * np.pi * (np.arange(YEAR) + 10) / YEAR)
    nearness = np.exp(-(((height[:, None] - height) / SEASON) ** 2) / 2)
    return np.einsum("ij,j", OTHER_SEASONS + (1 - OTHER_SEASONS) * nearness, daily)


def _held_against_nameplate(
    sun: Sun, rows: np.ndarray, power: np.ndarray, expected: np.ndarray
) -> list[Finding]:
    """Refuses a kwp that no loss or snow could explain, and tells of one that is far off."""
    if expected.sum() <= 0:
        return []
    kwp, share, peak = sun.site.kwp or 0, power.sum() / expected.sum(), np.quantile(power, 0.98)
    if peak > 1.25 * kwp or 0 < share < 0.005:
        raise ValueError(
            f"the power reaches {number(peak, 3)} kW, which does not suit a kwp of {number(kwp)}: "
            "check kwp, which is in kW, and the unit of the power"
        )
    message = (
        f"The plant gave {share:.0%} of what its nameplate promises in that weather ({{dates}}). "
        "Unless snow or a fault explains it, check kwp, tilt and azimuth."
    )
    return report("nameplate", message, sun.starts[rows]) if not 0.6 < share < 1.5 else []
