"""The light that reaches a plane, from whichever irradiance columns the weather has."""

import math
from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd

from pvcore.pv.solar.sun import Sun
from pvcore.pv.stamps import HOUR

ALBEDO = 0.2
LOW_SUN = 0.065  # the sine of an elevation under which a beam cannot be told from its shadow
GLASS_LOSS = 0.05  # ASHRAE's incidence angle coefficient
GROUND_COVER, MOST_TURN = 0.35, math.radians(55)  # of a usual field of trackers
STANDARD_AIR = 20.0  # °C, where the weather gives none
# Erbs' split: the diffuse share of light as a polynomial in clearness, and its cut-off at 87°.
ERBS, ERBS_HORIZON = (12.336, -16.638, 4.388, -0.1604, 0.9511), math.cos(math.radians(87))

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

    def on_plane(self, tilt: float, azimuth: float, cover: float = 0.0) -> np.ndarray:
        """What passes the glass of fixed rows, whose area is `cover` times the ground's.

        Angles are in degrees.
        """
        lean, facing = math.sin(math.radians(tilt)), math.radians(azimuth)
        flat = math.cos(math.radians(tilt))
        towards = math.sin(facing) * self.east + math.cos(facing) * self.north
        incidence = lean * towards + flat * self.up
        if not cover:
            return self._through_glass(incidence, flat)
        # The rows can catch no more of the beam than the ground would. Their cells are in series,
        # so output falls faster than the lit share does.
        unshaded = np.minimum(self.up / np.maximum(cover * incidence, 1e-9), 1)
        return self._through_glass(incidence, flat, unshaded**2)

    @cached_property
    def on_tracker(self) -> np.ndarray:
        """The same for rows that turn about a north-south axis, and back out of their shade."""
        ideal = np.arctan2(np.abs(self.east), self.up)
        turn = np.minimum(ideal - np.arccos(np.minimum(np.cos(ideal) / GROUND_COVER, 1)), MOST_TURN)
        flat = np.cos(turn)
        return self._through_glass(np.sin(turn) * np.abs(self.east) + flat * self.up, flat)

    def _through_glass(
        self, incidence: np.ndarray, flat: np.ndarray | float, unshaded: np.ndarray | float = 1.0
    ) -> np.ndarray:
        """Hay and Davies' model, from the cosines of the angle of incidence and of the tilt."""
        direct = unshaded * self.beam * np.maximum((1 + GLASS_LOSS) * incidence - GLASS_LOSS, 0)
        return direct + self.diffuse * ((1 + flat) / 2) + self.ghi * (ALBEDO * (1 - flat) / 2)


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
        dhi = 0.2 * clear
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
    above = extra * np.maximum(lit, 1e-3) * np.maximum(up, LOW_SUN)
    clearness = ghi / above
    share = np.where(clearness > 0.22, np.polyval(ERBS, clearness), 1 - 0.09 * clearness)
    return ghi * np.where(up < ERBS_HORIZON, 1, np.where(clearness > 0.8, 0.165, share))
