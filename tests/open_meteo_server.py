"""A stand-in for Open-Meteo on loopback, written from the service's documentation.

It serves the demo plant's weather: 2012 and 2013 as they were, and other years in turn. Elsewhere
than Golden, the same clouds pass under that place's sun. Forecasts err by model and lead time.

    python tests/open_meteo_server.py [--port 8080] [--production production.csv]
"""

import argparse
import functools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pvlib

from pvcore import pv

HOUR, DAY = pd.Timedelta("1h"), pd.Timedelta("1D")
EPOCH = pd.Timestamp("2012-01-01", tz="UTC")
# The first day of each model's past forecasts.
MODELS = {"best_match": "2024-01-19", "gfs_seamless": "2024-01-19", "icon_seamless": "2024-01-19"}
MODELS |= {"ecmwf_ifs025": "2024-03-06"}
UNITS = dict.fromkeys(["shortwave_radiation", "diffuse_radiation"], "W/m²")
UNITS |= {"direct_normal_irradiance": "W/m²", "temperature_2m": "°C", "wind_speed_10m": "km/h"}
UNITS |= {"relative_humidity_2m": "%", "cloud_cover": "%", "snowfall": "cm"}
PARAMETERS = {"latitude", "longitude", "hourly", "start_date", "end_date", "models", "apikey"}
PARAMETERS |= {"wind_speed_unit", "timeformat"}


@functools.cache
def _demo():
    site, weather, power = pv.demo_plant()
    return site, weather.interpolate().assign(power=power).tz_convert("UTC")


def _in_demo_years(starts):
    cycles = np.floor((starts - EPOCH) / DAY / 730.5)
    return starts - pd.to_timedelta(np.floor(730.5 * cycles), "D")


def production(start, end):
    """The demo plant's kW under the weather that is served for Golden."""
    site, table = _demo()
    starts = pd.date_range(start, end, freq="h", tz=site.tz, inclusive="left", name="time")
    return table["power"].reindex(_in_demo_years(starts.tz_convert("UTC"))).set_axis(starts)


def _zenith(starts, latitude, longitude):
    sun, days = pvlib.solarposition, starts.day_of_year.to_numpy()
    hours = starts.hour.to_numpy() + 0.5 + sun.equation_of_time_spencer71(days) / 60
    angles = np.radians(latitude), np.radians(15 * (hours - 12) + longitude)
    return np.degrees(sun.solar_zenith_analytical(*angles, sun.declination_spencer71(days)))


def _clear(zenith):
    return pvlib.clearsky.haurwitz(pd.Series(zenith))["ghi"].to_numpy()


def _wander(starts, seed):
    """A smooth standard normal error that depends on the time alone."""
    knots = np.random.default_rng(seed).normal(0, 1.2, 4001)
    return np.interp((starts - EPOCH) / (9 * HOUR) % 4000, np.arange(4001), knots)


def weather(stamps, latitude, longitude, model=None):
    """By the service's names. Irradiance is the mean of the hour before a stamp."""
    site, table = _demo()
    starts = stamps - HOUR
    there = _in_demo_years(starts + round((longitude - site.longitude) / 15) * HOUR)
    known = table.reindex(there, method="nearest")
    ghi, zenith = known["ghi"].to_numpy(), _zenith(starts, latitude, longitude)
    index = np.minimum(
        (ghi + 10) / (_clear(_zenith(there, site.latitude, site.longitude)) + 10), 1.1
    )
    if abs(latitude - site.latitude) + abs(longitude - site.longitude) > 0.1:
        ghi = index * _clear(zenith)
    if model:
        error = 0.16 * _wander(starts, 0) + 0.12 * _wander(starts, 1 + list(MODELS).index(model))
        ghi, index = (x * np.clip(index + error, 0.05, 1.05) / index for x in (ghi, index))
    split = pvlib.irradiance.erbs(ghi, zenith, starts.day_of_year.to_numpy())
    return {
        "shortwave_radiation": ghi,
        "direct_normal_irradiance": split["dni"],
        "diffuse_radiation": split["dhi"],
        "temperature_2m": known["temp_air"].to_numpy(),
        "wind_speed_10m": 12 + 3 * _wander(stamps, 10),
        "relative_humidity_2m": 50 + 8 * _wander(stamps, 11),
        "cloud_cover": 100 * np.clip(1 - index, 0, 1),
        "snowfall": np.zeros(len(stamps)),
    }


class StandIn(ThreadingHTTPServer):
    """`requests` has each one's path, query and headers, and `calls` is their weight in the limits.

    A test may queue `failures`, each a status and a body, or None to hang up. Models that are
    `absent` are dropped from replies, and those that are `null` have no values.
    """

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()

    def reset(self):
        self.requests, self.calls, self.failures = [], 0, []
        self.absent, self.null = set(), set()

    def start(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def answer(self, path, query):
        if unknown := set(query) - PARAMETERS:
            raise ValueError(f"The stand-in does not take {unknown}")
        keys, models = query["hourly"].split(","), query.get("models", "best_match").split(",")
        for name in [re.sub(r"_previous_day[1-7]$", "", key) for key in keys] + models:
            if name not in UNITS | MODELS:
                raise ValueError(f"Cannot initialize from invalid String value {name}")
        today, archive = pd.Timestamp.now("UTC").normalize(), path == "/v1/archive"
        lowest = EPOCH.replace(2016) if "_previous_day" in query["hourly"] else today - 93 * DAY
        lowest, highest = (EPOCH.replace(1940), today) if archive else (lowest, today + 15 * DAY)
        first, last = (pd.Timestamp(query[name], tz="UTC") for name in ("start_date", "end_date"))
        if not lowest <= first <= last <= highest:
            raise ValueError(f"Parameter is out of allowed range from {lowest:%F} to {highest:%F}")
        stamps = pd.date_range(first, last + 23 * HOUR, freq="h")
        places = list(zip(query["latitude"].split(","), query["longitude"].split(","), strict=True))
        weight = len(keys) * len(models) / 10 * max(1, len(stamps) / 24 / 14)
        self.calls += len(places) * max(1, weight)
        models = [model for model in models if model not in self.absent]
        found = [self._reply(*map(float, x), stamps, keys, models, archive, query) for x in places]
        return found if len(found) > 1 else found[0]

    def _reply(self, latitude, longitude, stamps, keys, models, archive, query):
        unix = query.get("timeformat") == "unixtime"
        times = stamps.as_unit("s").asi8 if unix else stamps.strftime("%Y-%m-%dT%H:%M")
        hourly, units = {"time": times.tolist()}, {"time": "unixtime" if unix else "iso8601"}
        for model in models:
            columns = weather(stamps, latitude, longitude, None if archive else model)
            for key in keys:
                code, past, _ = key.partition("_previous_day")
                name = f"{key}_{model}" if len(models) > 1 else key
                values, units[name] = columns[code], UNITS[code]
                if units[name] == "km/h" and query.get("wind_speed_unit") == "ms":
                    values, units[name] = values / 3.6, "m/s"
                null = (model in self.null) | (bool(past) & (stamps < MODELS[model]))
                hourly[name] = np.where(null, None, values.round(1)).tolist()
        head = {"latitude": latitude, "longitude": longitude, "utc_offset_seconds": 0}
        return head | {"timezone": "GMT", "hourly_units": units, "hourly": hourly}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        self.server.requests.append((address.path, query, self.headers))
        if self.server.failures:
            if failure := self.server.failures.pop(0):
                self._send(*failure)
        elif address.path not in ("/v1/forecast", "/v1/archive"):
            self._send(404, {"error": True, "reason": "Not Found"})
        else:
            try:
                self._send(200, self.server.answer(address.path, query))
            except (ValueError, KeyError) as mistake:
                self._send(400, {"error": True, "reason": str(mistake)})

    def _send(self, status, body):
        data = body if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        if __name__ == "__main__":
            super().log_message(*arguments)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--port", type=int, default=0, help="by default, any that is free")
    parser.add_argument("--production", help="write the demo plant's last two years to this CSV")
    options = parser.parse_args()
    if options.production:
        date = pd.Timestamp.now().normalize()
        production(date - 731 * DAY, date - DAY).rename("power_kw").to_csv(options.production)
        print("# The plant: --lat 39.74 --lon -105.18 --tz America/Denver")
    server = StandIn(options.port)
    print(f"export PVCORE_OPEN_METEO_URL={server.url}", flush=True)
    server.serve_forever()
