"""Where the Earth is on its orbit, from pvlib's implementation of NREL's algorithm."""

from functools import lru_cache

import numpy as np
from pvlib import spa

DAY_SECONDS = 86_400
SOLAR_CONSTANT = 1366.1  # W/m²
# The orbit is interpolated between knots this far apart, which costs under 0.02°.
KNOT_SECONDS = 4 * DAY_SECONDS
BLOCK_KNOTS = 256  # worked out at once, and kept
DELTA_T = 67.0  # seconds of terrestrial time over UT, as pvlib assumes


def orbit(seconds: np.ndarray, longitude: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Hour angle and declination in radians, and W/m² above the atmosphere, at Unix times."""
    block = np.floor(seconds / (BLOCK_KNOTS * KNOT_SECONDS))
    blocks = {*block[:1], *block[1:][block[1:] != block[:-1]]} or {0}
    knots, *columns = np.hstack([_knots(int(each)) for each in sorted(blocks)])
    at_midnight, declination, extra = (np.interp(seconds, knots, column) for column in columns)
    turns = (at_midnight + longitude) / 360 + seconds / DAY_SECONDS
    return 2 * np.pi * (turns - np.floor(turns + 0.5)), declination, extra


@lru_cache(128)
def _knots(block: int) -> np.ndarray:
    """Rows of times, Greenwich's hour angle in degrees, declination and irradiance."""
    times = (block * BLOCK_KNOTS + np.arange(BLOCK_KNOTS + 1.0)) * KNOT_SECONDS
    sidereal, ascension, declination = spa.solar_position(
        times, 0, 0, 0, 0, 0, DELTA_T, 0, sst=True
    )
    extra = SOLAR_CONSTANT / spa.earthsun_distance(times, DELTA_T, 1) ** 2
    # Knots fall on midnight at Greenwich, so the angle is 180° plus the equation of time.
    return np.array([times, (sidereal - ascension) % 360, np.radians(declination), extra])
