"""Weather for a site from Open-Meteo."""

import os
from collections.abc import Hashable, Mapping
from typing import Any, TypeVar, overload

import pandas as pd

from pvcore._progress import Progress
from pvcore.pv.model.kinds import SERVICES
from pvcore.pv.site import Site
from pvcore.pv.stamps import DAY, HOUR, localize
from pvcore.pv.weather.archive import past_weather
from pvcore.pv.weather.connection import Connection
from pvcore.pv.weather.products import DAY_AHEAD, FORECAST, OBSERVED, Days, Place, Product

Name = TypeVar("Name", bound=Hashable)
Period = tuple[pd.Timestamp, pd.Timestamp]  # from, and until

CREDIT = "Weather data by Open-Meteo.com (https://open-meteo.com), CC BY 4.0"
MOST_DAYS_AHEAD, MOST_DAYS_BACK = 14, 90


class OpenMeteo:
    """The Open-Meteo weather service. Free use is for non-commercial ends only.

    Each method takes a `Site` and gives a table, or takes a dict of sites, which share their
    requests, and gives a dict of tables. A table has hourly means, labelled by the hour's start in
    the site's zone: `ghi`, `dni` and `dhi` in W/m², `temp_air` in °C, `wind_speed` in m/s,
    `relative_humidity` and `cloud_cover` in %, and `snowfall` in cm. A forecast is the mean of the
    models of ECMWF, DWD and NOAA, and `ghi_spread` is their standard deviation. The table's `attrs`
    give its `kind`, its `service` and the `credit` that must be shown with it.

    Coordinates are sent rounded to 0.01°. Past weather is cached, in `PVCORE_CACHE_DIR` if that
    is set. A request that fails raises `ConnectionError`.

    Parameters
    ----------
    url
        That of a server of your own. By default `PVCORE_OPEN_METEO_URL`, or the public service.
    api_key
        The key of a paid plan. By default `PVCORE_OPEN_METEO_KEY`.
    """

    def __init__(self, url: str | None = None, api_key: str | None = None) -> None:
        self._connection = Connection(
            url or os.environ.get("PVCORE_OPEN_METEO_URL") or None,
            api_key or os.environ.get("PVCORE_OPEN_METEO_KEY"),
        )

    def __repr__(self) -> str:
        return f"OpenMeteo(url={self._connection.url!r})"

    @overload
    def forecast(self, site: Site, days: int = ..., past_days: int = ...) -> pd.DataFrame: ...
    @overload
    def forecast(
        self, site: Mapping[Name, Site], days: int = ..., past_days: int = ...
    ) -> dict[Name, pd.DataFrame]: ...
    def forecast(self, site: Any, days: int = 3, past_days: int = 0) -> Any:
        """The latest forecast. It is never cached.

        Parameters
        ----------
        site
            A site, or a dict of them.
        days
            How many of the site's days to give, from today on; at most 14.
        past_days
            How many days before today to give as well; at most 90.

        Returns
        -------
        pandas.DataFrame or dict
            The weather, which is NaN in hours for which no model has any.
        """
        if days not in range(1, MOST_DAYS_AHEAD + 1):
            raise ValueError(f"days must be a whole number from 1 to {MOST_DAYS_AHEAD}, not {days}")
        if past_days not in range(MOST_DAYS_BACK + 1):
            raise ValueError(f"past_days must be from 0 to {MOST_DAYS_BACK}, not {past_days}")
        sites = _named(site)
        periods = {}
        for name, each in sites.items():
            date = pd.Timestamp.now(each.tz).tz_localize(None).normalize()
            periods[name] = _period(each, date - past_days * DAY, date + (days - 1) * DAY)
        span = _days(list(periods.values()))
        places, size = list(dict.fromkeys(map(_place, sites.values()))), FORECAST.batch_size(span)
        tables: dict[Place, pd.DataFrame] = {}
        for first in range(0, len(places), size):
            batch = places[first : first + size]
            tables |= zip(batch, FORECAST.fetch(self._connection, batch, span), strict=True)
        found = {x: _cut(FORECAST, tables, each, periods[x]) for x, each in sites.items()}
        now = pd.Timestamp.now("UTC")
        if all(table["ghi"][table.index > now - HOUR].isna().all() for table in found.values()):
            raise ConnectionError("Open-Meteo's reply has no irradiance for the hours ahead")
        return found[None] if isinstance(site, Site) else found

    def past_forecasts(self, site: Any, start: Any, end: Any, progress: Progress = None) -> Any:
        """What was forecast a day ahead: the weather to fit on. The archive begins in January 2024.

        Parameters
        ----------
        site
            A site, or a dict of them.
        start, end
            The first and the last date or time, or a dict with one for each site. Without a zone,
            they are in the site's.
        progress
            Called with the steps done and the steps in all.

        Returns
        -------
        pandas.DataFrame or dict
            The weather, which is NaN where the archive has none. If it has none at all for a single
            site, that is a ValueError.
        """
        return self._past(DAY_AHEAD, site, start, end, progress)

    def observed(self, site: Any, start: Any, end: Any, progress: Progress = None) -> Any:
        """The weather as it was, by reanalysis, from 1940 on: the weather to audit on.

        Parameters
        ----------
        site, start, end, progress
            As for `past_forecasts`.

        Returns
        -------
        pandas.DataFrame or dict
            As from `past_forecasts`, without `ghi_spread`.
        """
        return self._past(OBSERVED, site, start, end, progress)

    def _past(self, product: Product, site: Any, start: Any, end: Any, progress: Progress) -> Any:
        sites = _named(site)
        periods = {
            name: _period(each, *(x[name] if isinstance(x, Mapping) else x for x in (start, end)))
            for name, each in sites.items()
        }
        sharing: dict[Place, list[Period]] = {}
        for name, each in sites.items():
            sharing.setdefault(_place(each), []).append(periods[name])
        wanted = {place: _days(shared) for place, shared in sharing.items()}
        tables = past_weather(self._connection, product, wanted, progress)
        found = {x: _cut(product, tables, each, periods[x]) for x, each in sites.items()}
        if not isinstance(site, Site):
            return found
        if found[None]["ghi"].isna().all():
            first, until = periods[None]
            raise ValueError(
                f"Open-Meteo has no {'past forecasts' if product.suffix else 'observed weather'} "
                f"from {first:%Y-%m-%d} to {until - HOUR:%Y-%m-%d}; its archive runs from "
                f"{product.first_light} to today"
            )
        return found[None]


def _named(site: Site | Mapping[Any, Site]) -> Mapping[Any, Site]:
    sites = site if isinstance(site, Mapping) else {None: site}
    if not sites or not all(isinstance(each, Site) for each in sites.values()):
        raise ValueError("site must be a pv.Site, or a dict of them")
    return sites


def _place(site: Site) -> Place:
    """About a kilometre: finer than any of the models, and too coarse to point at a house."""
    return f"{round(site.latitude, 2) + 0.0:.2f}", f"{round(site.longitude, 2) + 0.0:.2f}"


def _period(site: Site, start: Any, end: Any) -> Period:
    """An `end` at midnight is a date, and stands for that whole day."""
    try:
        first, last = pd.Timestamp(start), pd.Timestamp(end)
        until = last + (DAY if last == last.normalize() else pd.Timedelta(seconds=1))
    except (TypeError, ValueError, AttributeError):
        raise ValueError(f"start and end must be dates, not {start!r} and {end!r}") from None
    first, until = (x if x.tz else _local(x, site.tz) for x in (first, until))
    if not pd.Timestamp("1900", tz="UTC") < first < until < pd.Timestamp("2200", tz="UTC"):
        raise ValueError(f"start and end must be dates in order, not {start} and {end}")
    return first.tz_convert(site.tz), until.tz_convert(site.tz)


def _local(time: pd.Timestamp, tz: str) -> pd.Timestamp:
    return localize(pd.DatetimeIndex([time]), tz)[0]


def _days(periods: list[Period]) -> Days:
    first = min(period[0] for period in periods).tz_convert("UTC")
    until = max(period[1] for period in periods).tz_convert("UTC")
    return first.normalize(), (until.ceil("h") - HOUR).normalize()


def _cut(
    product: Product, tables: dict[Place, pd.DataFrame], site: Site, period: Period
) -> pd.DataFrame:
    table = tables[_place(site)]
    weather = table[(table.index > period[0] - HOUR) & (table.index < period[1])]
    weather = weather.tz_convert(site.tz)
    weather.attrs = {"kind": product.kind, "service": SERVICES[product.kind], "credit": CREDIT}
    return weather
