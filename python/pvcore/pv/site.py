"""Where a plant stands, and what its owner knows of it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from zoneinfo import ZoneInfo

import pandas as pd

# Hours by which civil time runs ahead of the sun: from about -1 in Assam to 3 in western China.
ZONE_LEADS = (-1.75, 3.5)


@dataclass(init=False)
class Array:
    """The modules of a plant that face one way.

    Parameters
    ----------
    kwp
        Their DC rating, in kW.
    tilt, azimuth
        Degrees from the horizontal, and clockwise from north: 180 faces south.
    """

    kwp: float
    tilt: float
    azimuth: float

    def __init__(self, kwp: float, tilt: float, azimuth: float) -> None:
        self.kwp = _power("kwp", kwp)
        self.tilt = _number("tilt", tilt, 0, 90)
        self.azimuth = _azimuth(azimuth)

    def _check_state(self) -> None:
        Array(self.kwp, self.tilt, self.azimuth)


@dataclass(init=False)
class Site:
    """A plant's place. What is not given is learnt from its output.

    Parameters
    ----------
    latitude, longitude
        Degrees north and east.
    tz
        The zone that bounds the plant's days, such as "Europe/Vienna" or "+05:30". By default,
        the whole-hour zone of the longitude. It is never assumed for stamps that lack a zone.
    tilt, azimuth
        Of the modules: degrees from the horizontal, and clockwise from north: 180 faces south.
    capacity
        The most that the plant can deliver, in kW: its AC limit. No forecast exceeds it.
    kwp
        The modules' DC rating, in kW. With it, a plant can be forecast with little history or none.
    arrays
        An `Array` for each way that the modules face, in place of `kwp`, `tilt` and `azimuth`.
    """

    latitude: float
    longitude: float
    tz: str
    tilt: float | None
    azimuth: float | None
    capacity: float | None
    kwp: float | None
    arrays: list[Array] | None
    tz_given: bool = field(repr=False)  # if so, stamps that lack a zone are read in it

    def __init__(
        self,
        latitude: float,
        longitude: float,
        tz: object = None,
        tilt: float | None = None,
        azimuth: float | None = None,
        capacity: float | None = None,
        kwp: float | None = None,
        arrays: Iterable[Array] | None = None,
    ) -> None:
        self.latitude = _number("latitude", latitude, -90, 90)
        self.longitude = _number("longitude", longitude, -180, 180)
        # The signs of the Etc zones are the reverse of their offsets.
        self.tz = f"Etc/GMT{-round(self.longitude / 15):+d}" if tz is None else _zone_name(tz)
        self.tz_given = tz is not None
        self.tilt = None if tilt is None else _number("tilt", tilt, 0, 90)
        self.azimuth = None if azimuth is None else _azimuth(azimuth)
        self.capacity = None if capacity is None else _power("capacity", capacity)
        self.kwp = None if kwp is None else _power("kwp", kwp)
        self.arrays = None if arrays is None else _arrays(arrays)
        if self.arrays:
            total = sum(array.kwp for array in self.arrays)
            if (tilt, azimuth) != (None, None) or not math.isclose(self.kwp or total, total):
                raise ValueError("give either arrays, or kwp with tilt and azimuth")
            self.kwp = total

    def _check_state(self) -> None:
        build = self.tilt, self.azimuth, self.capacity, self.kwp, self.arrays
        Site(self.latitude, self.longitude, str(self.tz), *build)


def suits_zone(site: Site, longitude: float) -> bool:
    """Whether the site's zone could be the civil time at `longitude`. UTC is used everywhere."""
    january, july = (
        pd.Timestamp(2020, month, 15, tz=site.tz).utcoffset() / pd.Timedelta(hours=1)
        for month in (1, 7)
    )
    lead = (january - longitude / 15 + 12) % 24 - 12
    return january == july == 0 or ZONE_LEADS[0] < lead < ZONE_LEADS[1]


def sign_defies_zone(site: Site) -> bool:
    """Whether the site's zone belongs to its longitude with the other sign, and not as given."""
    return suits_zone(site, -site.longitude) and not suits_zone(site, site.longitude)


def _arrays(arrays: Iterable[Array]) -> list[Array]:
    listed = list(arrays) if isinstance(arrays, Iterable) else []
    if not listed or not all(isinstance(array, Array) for array in listed):
        raise ValueError(f"arrays must be a list of pv.Array(kwp, tilt, azimuth), not {arrays!r}")
    return listed


def _azimuth(value: object) -> float:
    try:
        return _number("azimuth", value, 0, 360)
    except ValueError as mistake:
        raise ValueError(
            f"{mistake}. It runs clockwise from north, so that 180 faces south; "
            "to one from PVGIS or Open-Meteo, where south is 0, add 180"
        ) from None


def _power(name: str, value: object) -> float:
    if not (isinstance(value, Real) and 1e-6 <= float(value) <= 1e12):
        raise ValueError(f"{name} must be a positive number of kW, not {value!r}")
    return float(value)


def _number(name: str, value: object, lowest: float, highest: float) -> float:
    number = float(value) if isinstance(value, Real) else math.nan
    if not lowest <= number <= highest:
        raise ValueError(f"{name} must be a number from {lowest:g} to {highest:g}, not {value!r}")
    return number


def _zone_name(tz: object) -> str:
    name = tz.key if isinstance(tz, ZoneInfo) else str(tz)
    try:
        pd.Timestamp(0, tz=name)
    except (KeyError, ValueError, OSError):  # zoneinfo and pytz both raise a KeyError
        raise ValueError(
            f"tz must name a time zone, such as 'Europe/Vienna' or '+05:30', not {tz!r}"
        ) from None
    return name
