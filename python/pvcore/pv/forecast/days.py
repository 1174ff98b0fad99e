"""A forecast's days, as people ask for them on the morning of the first."""

import pandas as pd

from pvcore.pv.forecast.forecast import Forecast


def days_of(power: Forecast) -> Forecast:
    """Each day's kWh. Weather that begins after sunrise gives the rest of that day."""
    days, starts = power.energy("D"), power.timeline.distinct[0].starts[power.has_weather]
    if days.has_weather[0] or starts.empty or starts[0] >= days.timeline.ends[0]:
        return days
    rest = power.energy("D", since=starts[0])
    return rest if rest.mean().iloc[0] > 0 else days


def still_to_come(power: Forecast, days: Forecast) -> pd.Series | None:
    """The expected kWh of each of `days` from now on, if the forecast has begun and not ended."""
    now, spans = pd.Timestamp.now("UTC"), power.timeline.distinct[0]
    if not spans.starts[0] <= now < spans.ends[-1]:
        return None
    today = power.energy("D", since=now).mean().iloc[0]
    rest = days.mean().where(days.timeline.starts > now, 0)
    return rest.mask((days.timeline.starts <= now) & (days.timeline.ends > now), today)
