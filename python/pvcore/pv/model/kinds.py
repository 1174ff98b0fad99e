"""Observed weather and forecast weather: telling them apart, and the error that a forecast adds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pvcore.pv.forecast.levels import median_of
from pvcore.pv.solar.sun import Sun
from pvcore.pv.stamps import DAY, HOUR

KINDS = ("forecast", "observed")
SERVICES = {"forecast": "open-meteo", "observed": "open-meteo-observed"}  # as `attrs` name them
WIDENED = (
    "The model was fitted on observed weather and this is a forecast, so a forecast's usual error "
    "is added to the intervals. A fit on past forecasts would give better ones."
)
# The correlation of the weather's quick changes with the output's, above which it was observed.
# On public plants, hours gave 0.42 and 0.87 when observed on site or by satellite, and at most 0.06
# when forecast; days gave at most 0.80 when forecast.
HOURS_AGREE, DAYS_AGREE = 0.25, 0.87


def stated_kind(weather: pd.DataFrame, kind: str | None) -> str | None:
    """What the caller says, or else the weather itself."""
    if kind not in (*KINDS, None):
        raise ValueError(f"kind must be 'forecast' or 'observed', not {kind!r}")
    if kind is None and "issued" in getattr(weather, "columns", ()):
        return "forecast"
    own = getattr(weather, "attrs", {}).get("kind")
    return kind or (own if own in KINDS else None)


def service_of(weather: pd.DataFrame) -> str | None:
    """The service that this weather was fetched from, if any."""
    service = getattr(weather, "attrs", {}).get("service")
    return service if service in SERVICES.values() else None


def forecast_rows(sun: Sun, kind: str | None) -> np.ndarray:
    """Weather that reaches into the future is a forecast, and so is its last day before now."""
    now = pd.Timestamp.now("UTC")
    if kind is None and sun.starts[-1] > now:
        return np.asarray(sun.starts + sun.step > now - DAY)
    return np.full(len(sun), kind == "forecast")


def kind_shown(sun: Sun, power: np.ndarray, expected: np.ndarray, clear: np.ndarray) -> str:
    """By the history itself: only an observation knows in which hour each cloud passed."""
    table = pd.DataFrame(
        {"power": power, "expected": expected, "clear": clear}, sun.starts
    ).dropna()
    hourly = sun.step <= HOUR
    table = table.tz_convert("UTC").resample("h" if hourly else "D").mean()
    clear_sky = table.pop("clear")
    changes = table.div(clear_sky.where(clear_sky > 0.25 * clear_sky.quantile(0.95)), axis=0).diff()
    changes = (changes.diff() if hourly else changes).dropna()
    beyond_chance = 3 / np.sqrt(max(len(changes), 1))
    agreement = changes.corr().iloc[0, 1]
    observed = agreement > max(HOURS_AGREE if hourly else DAYS_AGREE, beyond_chance)
    return "observed" if observed else "forecast"


@dataclass(frozen=True)
class ForecastError:
    """A forecast's usual error. A model keeps the values that it was made with.

    The first three were set by the pinball loss of hourly physics on seven plants with forecast
    weather: Hebei 02 and 06, Bangkok, Garnacha, and the three zones of GEFCom2014.
    """

    deviation: float = 0.153  # radians
    tails: float = 0.38  # how much heavier than normal
    headroom: float = 0.12  # over the clear sky's output, as a share of the size
    step_exponent: float = 0.11  # errors average out over a step: a day's is 0.7 of an hour's
    unseen: float = 0.4  # the share of its variance that is added even to a model that errs as much

    def about(
        self, median: np.ndarray, clear: np.ndarray, size: float, sun: Sun, scores: np.ndarray
    ) -> np.ndarray:
        """Rows × levels of kW, at these normal `scores`.

        Output lies between nothing and a little over the `clear` sky's. An arcsine opens out that
        range, so that a bright forecast errs downwards and a dull one upwards.
        """
        top = np.maximum(clear, median) + self.headroom * size * sun.lit + 1e-12
        deviation = self.deviation * (HOUR / sun.step) ** self.step_exponent
        angles = np.arcsin(np.sqrt(np.maximum(median, 0) / top))[:, None]
        angles = angles + deviation * scores * (1 + self.tails * np.abs(scores))
        return top[:, None] * np.sin(angles.clip(0, np.pi / 2)) ** 2

    def added_to(
        self, quantiles: np.ndarray, clear: np.ndarray, size: float, sun: Sun, scores: np.ndarray
    ) -> np.ndarray:
        """Quantiles that hold under observed weather, widened to hold under a forecast."""
        median = median_of(quantiles)[:, None]
        usual = self.about(median[:, 0], clear, size, sun, scores)
        own, added = (quantiles - median) ** 2, (usual - median_of(usual)[:, None]) ** 2
        return median + np.sign(scores) * np.sqrt(np.maximum(own + self.unseen * added, added))

    def _check_state(self) -> None:
        if not all(0 <= x <= 1 for x in vars(self).values()):
            raise ValueError("the model's usual error of a forecast is impossible")
