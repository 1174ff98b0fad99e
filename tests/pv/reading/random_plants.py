"""A known plant, and what its logger would make of it: units, counters, glitches and decoys."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

ZONES = {"Europe/Berlin": 51, "America/Santiago": -33, "America/New_York": 41, "UTC": 8}
ZONES |= {"Asia/Kolkata": 20, "Australia/Sydney": -34, "Europe/Oslo": 58}
CLOCK_CHANGES = ["2024-03-29", "2024-10-25", "2024-09-06", "2024-04-05", "2024-11-01", "2024-03-08"]
SIZES = {"W": 1e3, "kW": 1, "MW": 1e-3, "Wh": 1e3, "kWh": 1, "MWh": 1e-3, "Ws": 3.6e6}
COUNTERS = ("lifetime", "today")
GLITCHES = ["spike", "dropout", "soft dropout", "soft reset", "asleep", "freeze", "new meter"]


@dataclass
class Plant:
    bounds: pd.DatetimeIndex  # of its intervals
    ghi: np.ndarray
    inverters: np.ndarray  # mean kW; inverters × intervals

    @property
    def hours(self):
        return np.diff(self.bounds.as_unit("s").asi8) / 3600

    @property
    def daily(self):
        return self.hours[0] > 20


def random_plant(rng):
    zone = str(rng.choice(list(ZONES)))
    minutes = int(rng.choice([5, 10, 15, 15, 30, 60, 60, 1440]))
    days = int(rng.integers(4, 60) if minutes == 1440 else rng.choice([1, 2, 3, 5, 8, 14]))
    first = pd.Timestamp(str(rng.choice(CLOCK_CHANGES)))
    if rng.random() < 0.7:
        first += pd.Timedelta(days=int(rng.integers(365)))
    midnights = pd.date_range(first, periods=days + 1).tz_localize(
        zone, ambiguous=np.ones(days + 1, bool), nonexistent="shift_forward"
    )
    fine = pd.date_range(midnights[0], midnights[-1], freq=f"{min(minutes, 60)}min")
    middle = fine[:-1] + (fine[1] - fine[0]) / 2
    latitude = np.radians(ZONES[zone])
    season = np.radians(23.4) * np.sin(2 * np.pi * (middle.day_of_year.to_numpy() - 81) / 365)
    angle = np.pi * ((middle.hour + middle.minute / 60).to_numpy() - rng.uniform(12, 13.5)) / 12
    sun = np.sin(latitude) * np.sin(season) + np.cos(latitude) * np.cos(season) * np.cos(angle)
    day = midnights.searchsorted(middle) - 1
    clear = rng.uniform(0.15, 1.2, days).clip(max=1)[day]
    clouds = 1 - (1 - clear) * rng.uniform(-0.5, 0.9, len(day))
    ghi = 1000 * sun.clip(0) * clear * clouds
    sizes = 10 ** rng.uniform(0.3, 3) * rng.uniform(0.6, 1, (int(rng.integers(2, 5)), 1))
    power = sizes * np.minimum(ghi / 1000 * rng.normal(1, 0.02, (len(sizes), len(ghi))), 0.85)
    if minutes < 1440:
        return Plant(fine, ghi, power)
    means = pd.DataFrame([ghi, *power]).T.groupby(day).mean().to_numpy().T
    return Plant(midnights, means[0], means[1:])


def logged(plant, power, kind, glitch, rng):
    """A value for each interval, in kW or kWh. A counter's is that at the interval's end."""
    energy = power * plant.hours
    if kind not in COUNTERS:
        return power if kind in ("power", "changes") else energy
    dates = plant.bounds[:-1].date
    if kind == "today":
        values = pd.Series(energy).groupby(dates).cumsum().to_numpy().copy()
    else:
        values = energy.cumsum() + energy.sum() / len(set(dates)) * 10 ** rng.uniform(2.5, 3.5)
    lit = np.flatnonzero(power[3:-8] > 0.3 * power.max()) + 3
    if len(lit) < 8:
        return values
    # No glitch reaches into the next one, or over a reset.
    for at in set(rng.choice(lit[::10], min(3, len(lit) // 10 + 1)).tolist()):
        _damage(values, at, glitch, energy, dates if kind == "today" else None, rng)
        if glitch == "new meter":
            break
    if glitch == "soft reset" and kind == "today":
        values[np.flatnonzero(dates[1:] != dates[:-1])] *= rng.uniform(0.1, 0.9)
    if glitch == "asleep" and not plant.daily:
        values[(power == 0) & (np.roll(power, 1) == 0) & (np.roll(power, -1) == 0)] = 0
    return values


def _damage(values, at, glitch, energy, dates, rng):
    end = at + int(rng.integers(2, 5))
    if glitch == "spike":
        values[at] += energy.max() * 10 ** rng.uniform(0.5, 4)
    elif glitch in ("dropout", "soft dropout") and (dates is None or dates[at] == dates[end + 1]):
        values[at + 1 : end] = 0
        values[[at, end]] *= rng.uniform(0.1, 0.9, 2) if glitch == "soft dropout" else 1
    elif glitch == "freeze" and dates is None and energy[at : end + 3].sum() > 3 * energy.max():
        values[at : end + 2] = values[at - 1]
    elif glitch == "new meter" and dates is None:
        values[at:] -= values[at - 1]
