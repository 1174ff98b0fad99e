"""A plant as planes of modules behind an inverter."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pvlib import irradiance, pvsystem, temperature

from pvcore.pv.site import Array, Site
from pvcore.pv.solar.sky import Sky, columns_of, mean_of_slices, sky_over
from pvcore.pv.solar.sun import sun_over


@dataclass(frozen=True)
class Physics:
    """The fitted physical model."""

    size: float  # DC capacity: kW at 1000 W/m² and 25 °C
    tilt: float  # degrees; 0 when the weather gives the light on the modules' own plane
    azimuth: float  # degrees clockwise from north
    temperature_loss: float  # the share of output lost for each °C
    limit: float | None  # kW at which the inverter clips, if it was seen to
    tracking: bool = False  # whether the modules turn from east to west; they then have no tilt
    cover: float = 0.0  # the ground coverage ratio, if rows were seen to shade each other
    opposite: float = 0.0  # the share of the modules on the other side of an east-west roof
    arrays: list[Array] | None = None  # the owner's, in place of `tilt` and `azimuth`

    # Usual values, which are not fitted. A model keeps those that it was fitted with.
    albedo: float = field(default=0.2, repr=False)
    glass_loss: float = field(default=0.05, repr=False)  # ASHRAE's incidence angle coefficient
    noct: float = field(default=44.0, repr=False)  # °C, the nominal operating cell temperature
    shade_exponent: float = field(default=2.0, repr=False)  # cells in series lose more than area
    tracker_cover: float = field(default=0.35, repr=False)  # a ground coverage ratio
    tracker_max_angle: float = field(default=55.0, repr=False)  # degrees

    @property
    def faces(self) -> list[tuple[float, float, float]]:
        """The share of the size, the tilt and the azimuth of each plane."""
        if self.arrays:
            total = sum(array.kwp for array in self.arrays)
            return [(array.kwp / total, array.tilt, array.azimuth) for array in self.arrays]
        back = [(self.opposite, self.tilt, (self.azimuth + 180) % 360)] if self.opposite else []
        return [(1 - self.opposite, self.tilt, self.azimuth), *back]

    def predict(self, site: Site, weather: pd.DataFrame, step: pd.Timedelta) -> np.ndarray:
        """Mean kW over each start-labelled interval: 0 at night, NaN where light is missing."""
        sun = sun_over(site, weather.index, step)
        return np.where(sun.night, 0, self.power(sky_over(columns_of(weather), sun)))

    def power(self, sky: Sky) -> np.ndarray:
        """Mean kW over each interval of `sky`."""
        power = np.zeros(sky.ghi.shape)
        for share, tilt, azimuth in self.faces:
            light = self._on_plane(sky, tilt, azimuth)
            cell = temperature.ross(light, sky.temp_air, self.noct)
            power += pvsystem.pvwatts_dc(light, cell, share * self.size, -self.temperature_loss)
        return mean_of_slices(power.clip(0, self.limit))

    def effective_irradiance(self, sky: Sky) -> np.ndarray:
        """The W/m² that pass the glass, as a mean over the modules."""
        return np.sum([share * self._on_plane(sky, *angles) for share, *angles in self.faces], 0)

    def _on_plane(self, sky: Sky, tilt: np.ndarray | float, azimuth: float) -> np.ndarray:
        """By Hay and Davies' model.

        pvlib's beam functions take the sun's angles at an instant. Here its direction is the mean
        over a slice, which is no unit vector.
        """
        facing = math.radians(azimuth)
        if self.tracking:
            tilt = sky.tracker_angle(self.tracker_cover, self.tracker_max_angle)
            facing = math.radians(270)
        towards = math.sin(facing) * sky.east + math.cos(facing) * sky.north
        incidence = np.sin(np.radians(tilt)) * towards + np.cos(np.radians(tilt)) * sky.up
        beam = sky.beam * np.maximum((1 + self.glass_loss) * incidence - self.glass_loss, 0)
        if self.cover:
            # The rows can catch no more of the beam than the ground would.
            unshaded = np.minimum(sky.up / np.maximum(self.cover * incidence, 1e-9), 1)
            beam *= unshaded**self.shade_exponent
        ground = irradiance.get_ground_diffuse(tilt, sky.ghi, self.albedo)
        return beam + irradiance.isotropic(tilt, sky.diffuse) + ground

    def _check_state(self) -> None:
        if not all(math.isfinite(x or 0) for x in (vars(self) | {"arrays": 0}).values()):
            raise ValueError("the physical model holds a value that is not a finite number")
        if self.size <= 0 or self.tracker_cover <= 0:
            raise ValueError("the physical model's size is not positive")
