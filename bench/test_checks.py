"""Faults are put into windows of the 13 public plants: 60 days to fit on, and 14 to forecast.
Errors are the median's, on true stamps. Three-day windows are of the 12 that have irradiance.
`python -m scripts.spoil_plants` tries random mixes of faults. pvanalytics runs its checks of
stale values, outliers, clipping, clock shifts and changes of capacity on two years of Golden."""

from dataclasses import replace

import pandas as pd
import pytest
from pvanalytics.features import clipping
from pvanalytics.quality import data_shifts, gaps, outliers, time
from pvlib import solarposition

from pvcore import pv
from scripts.spoil_plants import plants
from tests.pv.spoiling import DAY, HOUR, Window, fit


@pytest.mark.slow
def test_shifted_weather(data, figure):
    ratios, wrong, refused = [], [], []
    for number, (name, (site, weather, power)) in enumerate(plants().items()):
        window = Window.of(name, site, weather, power, weather.index[-24 * 140], 60)
        for hours in (1, 2 + number % 11, 12):
            past, ahead = (
                x.shift(freq=hours * HOUR) for x in (window.case.weather, window.case.ahead)
            )
            ours = fit(replace(window.case, weather=past)).predict(ahead).quantile(0.5)
            errors = pd.DataFrame([ours - window.power, window.clean - window.power]).T.dropna()
            ratios.append(errors.iloc[:, 0].abs().sum() / errors.iloc[:, 1].abs().sum())
        for day in range(0, 63, 3) if "ghi" in weather else ():
            days = weather[window.cut + day * DAY :][:72]
            clean = median(window.model, days)
            refused.append(clean is None)
            moved = median(window.model, days.shift(freq=(4 * (day % 2) - 2) * HOUR))
            if clean is not None and moved is not None:
                wrong.append((moved - clean).abs().mean() > 0.05 * clean.mean())
    figure("Weather 1 to 12 hours late: worst error over the clean one", max(ratios), at_most=1.1)
    figure("Three days, 2 hours off: wrong", 100 * sum(wrong) / len(refused), at_most=5, unit="%")
    figure("Three clean days: refused", sum(refused), at_most=0)


def median(model, weather):
    try:
        return model.predict(weather).quantile(0.5)
    except ValueError:
        return None


def test_check(race):
    site, weather, power = pv.demo_plant()
    weather, power = weather["2012":], power["2012":].shift(freq="2h")

    def by_pvanalytics():
        gaps.stale_values_round(power, window=4), outliers.zscore(power, 4, nan_policy="omit")
        (
            clipping.geometric(power, freq="h"),
            data_shifts.detect_data_shifts(power.resample("D").sum()),
        )
        sun = solarposition.ephemeris(power.index + HOUR / 2, site.latitude, site.longitude)
        minutes = pd.Series(power.index.hour * 60, power.index)
        days = power > 0.01 * power.quantile(0.99), sun["elevation"].to_numpy() > 0
        return time.shifts_ruptures(*(minutes.where(x).resample("D").mean().ffill() for x in days))

    def agree(ours, theirs):
        assert "Power runs 2 hours behind" in str(ours) and abs(theirs[1].median()) > 90

    peers = {"pvanalytics": by_pvanalytics}
    race("Check two years", lambda: pv.check(site, weather, power), peers, agree=agree)
