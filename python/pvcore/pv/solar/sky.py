"""The beam and the diffuse light, from whichever irradiance columns the weather has."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd
from pvlib import irradiance, tracking

from pvcore.pv.solar.sun import Sun
from pvcore.pv.stamps import HOUR

# These are part of what the named inputs of a saved model mean, and so never change.
LOW_SUN = 0.065  # the sine of the elevation under which pvlib, too, stops dividing by it
STANDARD_AIR = 20.0  # °C, where the weather gives none
USUAL_DIFFUSE = 0.2  # of a clear sky's irradiance, where the weather gives only the beam

Weather = dict[str, np.ndarray]  # by name, on the rows of a `Sun`


@dataclass(frozen=True)
class Sky:
    """Intervals × slices of at most an hour. Irradiances are means over a slice, in W/m²."""

    east: np.ndarray
    north: np.ndarray
    up: np.ndarray
    beam: np.ndarray  # normal to the sun, with the bright sky around it
    diffuse: np.ndarray  # on the horizontal, from the rest of the sky
    ghi: np.ndarray
    temp_air: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Sky":
        return Sky(*(getattr(self, field.name)[rows] for field in fields(self)))

    def tracker_angle(self, ground_coverage_ratio: float, max_angle: float) -> np.ndarray:
        """Degrees that rows on a north-south axis turn to the west, backtracking out of shade."""
        key = ground_coverage_ratio, max_angle
        if key not in self._tracker_angles:
            east, north, up = self.east.ravel(), self.north.ravel(), self.up.ravel()
            zenith, azimuth = np.degrees(
                [np.arctan2(np.hypot(east, north), up), np.arctan2(east, north)]
            )
            angles = tracking.singleaxis(
                zenith, azimuth, axis_azimuth=180, max_angle=max_angle, gcr=ground_coverage_ratio
            )
            self._tracker_angles[key] = np.nan_to_num(angles["tracker_theta"]).reshape(
                self.up.shape
            )
        return self._tracker_angles[key]

    @cached_property
    def _tracker_angles(self) -> dict[tuple[float, float], np.ndarray]:
        """A fit asks for the same ones at every step."""
        return {}


def mean_of_slices(values: np.ndarray) -> np.ndarray:
    return values[:, 0] if values.shape[1] == 1 else values.mean(axis=1)


def columns_of(table: pd.DataFrame) -> Weather:
    return dict(zip(table.columns.tolist(), table.to_numpy(float).T, strict=True))


def light_columns(columns: Collection[str]) -> list[str]:
    """The columns that say best how much light there is; none if the weather does not say."""
    for names in (["poa_global"], ["ghi"], ["dni", "dhi"], ["dni"]):
        if all(name in columns for name in names):
            return names
    return []


def sky_over(weather: Weather, sun: Sun) -> Sky:
    """The sky of each interval; a clear one if the weather has no irradiance.

    Plane-of-array irradiance is passed on as diffuse light on a flat plane, so it stays as given.
    """
    part = sun.slices if sun.step > HOUR else sun
    east, north, up, lit, clear, extra = (
        values.reshape(len(sun), -1)
        for values in (part.east, part.north, part.up, part.lit, part.clear, part.extra)
    )
    # A long interval's light is shared among its slices as a clear sky's would be.
    shape = (clear + lit) / np.maximum(sun.clear + mean_of_slices(lit), 1e-12)[:, None]

    def column(name: str) -> np.ndarray:
        return weather[name][:, None] if name in weather else np.nan * lit

    air = np.where(np.isnan(column("temp_air")), STANDARD_AIR, column("temp_air"))
    source = light_columns(weather)
    if source == ["poa_global"]:
        plane = np.maximum(column("poa_global"), 0) * shape
        return Sky(east, north, up, 0 * plane, plane, plane, air)

    dhi = column("dhi") * shape
    direct = column("dni") * up * (lit / np.maximum(sun.lit[:, None], 1e-12))
    if source == ["dni"]:
        dhi = USUAL_DIFFUSE * clear
    ghi = column("ghi") * shape if source == ["ghi"] else direct + dhi if source else clear
    ghi = np.maximum(ghi, 0)
    dhi = np.where(np.isnan(dhi), ghi - direct, dhi)
    dhi = np.where(np.isnan(dhi), _estimated_diffuse(ghi, up, lit, extra), dhi.clip(0, ghi))
    height = np.maximum(up, LOW_SUN)
    dni = np.minimum((ghi - dhi) / height, extra * lit)
    around_sun = dhi * dni / np.maximum(extra * lit, 1e-12)
    return Sky(east, north, up, dni + around_sun / height, dhi - around_sun, ghi, air)


def _estimated_diffuse(
    ghi: np.ndarray, up: np.ndarray, lit: np.ndarray, extra: np.ndarray
) -> np.ndarray:
    """Erbs' split, on the light of the sunlit part."""
    # pvlib takes the light above the atmosphere from a day's number, and we have it exactly.
    gain = irradiance.get_extra_radiation(1) / (extra * np.maximum(lit, 1e-3))
    zenith = np.degrees(np.arccos(np.minimum(up, 1)))
    return irradiance.erbs(ghi * gain, zenith, 1, LOW_SUN)["dhi"] / gain
