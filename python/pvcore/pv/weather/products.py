"""What is asked of Open-Meteo, and how each reply becomes whole days of hourly weather."""

from dataclasses import dataclass

import pandas as pd

from pvcore.pv.reading.open_meteo import NAMES, SPREAD, weather_of
from pvcore.pv.stamps import DAY, HOUR
from pvcore.pv.weather.connection import Connection

Place = tuple[str, str]  # latitude and longitude, as they are sent
Days = tuple[pd.Timestamp, pd.Timestamp]  # the first and the last, as midnights in UTC

# All are kept among the forecasts made a day ahead, which snow depth and cloud layers are not.
VARIABLES = (
    *("shortwave_radiation", "direct_normal_irradiance", "diffuse_radiation", "temperature_2m"),
    *("wind_speed_10m", "relative_humidity_2m", "cloud_cover", "snowfall"),
)
MODELS = ("ecmwf_ifs025", "icon_seamless", "gfs_seamless")  # each covers the globe
MOST_CALLS, MOST_PLACES = 300, 100  # in one request


def today() -> pd.Timestamp:
    return pd.Timestamp.now("UTC").normalize()


@dataclass(frozen=True)
class Product:
    """One of the service's data sets."""

    kind: str  # "forecast" or "observed"
    host: str
    path: str
    models: tuple[str, ...]
    suffix: str = ""
    first: str = "1940-01-01"  # the first date that the service accepts
    first_light: str = "1940-01-01"  # that from which it is known to have irradiance
    days_ahead: int = 15  # the last date that it accepts
    days_revised: int = 0  # for which a day's values may still change

    @property
    def columns(self) -> list[str]:
        return [NAMES.get(code, code) for code in VARIABLES] + [SPREAD] * (len(self.models) > 1)

    def calls(self, days: Days) -> float:
        """What one place counts for in the service's limits."""
        fortnights = ((days[1] - days[0]).days + 2) / 14
        return max(len(VARIABLES) * max(len(self.models), 1) / 10 * max(fortnights, 1), 1)

    def batch_size(self, days: Days) -> int:
        return max(min(int(MOST_CALLS / self.calls(days)), MOST_PLACES), 1)

    def fetch(self, connection: Connection, places: list[Place], days: Days) -> list[pd.DataFrame]:
        """In one request: each hour of `days`, labelled by its start; NaN where none is given."""
        # The last hour's irradiance stands under the next midnight.
        last = min(days[1] + DAY, today() + self.days_ahead * DAY)
        query = {
            "latitude": ",".join(place[0] for place in places),
            "longitude": ",".join(place[1] for place in places),
            "hourly": ",".join(code + self.suffix for code in VARIABLES),
            "start_date": f"{days[0]:%Y-%m-%d}",
            "end_date": f"{last:%Y-%m-%d}",
            "wind_speed_unit": "ms",
            "timeformat": "unixtime",
        } | ({"models": ",".join(self.models)} if self.models else {})
        answers = connection.get(self.host, self.path, query, len(places) * self.calls(days))
        if len(answers) != len(places):
            raise ConnectionError("Open-Meteo did not answer for each place that was asked for")
        hours = hours_of(days)
        try:
            tables = [weather_of(reply, "hourly") for reply in answers]
            tables = [table.reindex(hours + HOUR, columns=self.columns) for table in tables]
        except ValueError as mistake:
            raise ConnectionError(str(mistake)) from None
        return [pd.DataFrame(table.to_numpy(float), hours, self.columns) for table in tables]


def hours_of(days: Days) -> pd.DatetimeIndex:
    return pd.date_range(days[0], days[1] + DAY - HOUR, freq="h", name="time", unit="us")


FORECAST = Product("forecast", "api", "/v1/forecast", MODELS)
DAY_AHEAD = Product(
    *("forecast", "previous-runs-api", "/v1/forecast", MODELS, "_previous_day1"),
    first="2016-01-01",
    first_light="2024-01-19",
)
# The reanalysis lags five days, for which the service gives a weather model's values.
OBSERVED = Product("observed", "archive-api", "/v1/archive", (), days_ahead=0, days_revised=6)
