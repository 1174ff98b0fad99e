"""The last check of a fit: its own forecast, held against the output that was measured."""

import numpy as np

from pvcore._words import counted, number
from pvcore.pv.model.inputs.features import Features
from pvcore.pv.model.learning.folds import Fit
from pvcore.pv.model.plant import Plant
from pvcore.pv.quality.clocks.offsets import lateness
from pvcore.pv.quality.findings import DataError, describe
from pvcore.pv.quality.history import History
from pvcore.pv.solar.snow import snow_may_lie
from pvcore.pv.stamps import HOUR

RECENT_DAYS, LAST_DAYS = 60, 10  # with output; the forecast is of the plant as it is now
MOST_ROWS, FEWEST_ROWS = 800, 20
# These are loose, as a refusal of sound data is a fault too.
LEVEL = 1.5  # times too much energy, or too little
TIMING = 1.0  # hours between the middles of the mean day
SIZE = 2.0  # times too high a peak, or too low


def verify(
    history: History, plant: Plant, fit: Fit, trained: np.ndarray, features: Features, threads: int
) -> None:
    """Raise unless a fit gives the level, timing and size of the history's last weeks.

    `features` are those of the history's rows `trained`.
    """
    sun, output = history.sun, plant.shares_of(history.power) * plant.physics.size
    judged = sun.night & (output > 0)  # no forecast gives what comes at night
    judged[trained] = True
    days = np.unique(sun.dates[trained])[-RECENT_DAYS:]
    rows = np.flatnonzero(judged & (sun.dates >= days[0]))
    if "temp_air" in history.weather:  # no weather says for sure when snow lies
        snow = snow_may_lie(history.weather["temp_air"].to_numpy(), history.step)[rows]
        rows = rows[~snow & (snow.mean() < 0.5)]
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:MOST_ROWS])
    if (lit := ~sun.night[rows]).sum() < FEWEST_ROWS or not output[rows].any():
        return
    block, levels = features[np.searchsorted(trained, rows[lit])], fit.learners.levels
    quantiles = np.zeros((len(rows), len(levels)))
    quantiles[lit] = fit.blend.apply(fit.learners.quantiles(block, threads), block)
    quantiles = (quantiles * plant.physics.size).clip(0, sun.site.capacity)
    mean = np.trapezoid(quantiles, levels) / np.ptp(levels)
    both = np.array([mean, output[rows]])
    ours, theirs = both.sum(axis=1)
    # A forecast follows the latest yield, which may not be that of all these weeks.
    lately = both[:, sun.dates[rows] >= days[-LAST_DAYS:][0]].sum(axis=1)
    follows = lately[1] / LEVEL <= lately[0] <= lately[1] * LEVEL
    upper = quantiles[:, np.searchsorted(levels, 0.9)]
    peak, measured, utmost = np.quantile([*both, upper], 0.98, axis=1)
    pulls = both @ np.exp(1j * sun.hour_angle[rows])
    late = np.angle(pulls[0] * pulls[1].conj()) * 12 / np.pi
    if not (follows or theirs / LEVEL < ours < theirs * LEVEL):
        problem = f"gives {ours / theirs:.0%} of the measured energy"
        advice = "Check power's unit, the site's capacity, and whether the plant has just changed"
    elif history.step <= 3 * HOUR and abs(late) > TIMING:
        problem = f"runs {lateness(round(late, 1))} the measured output"
        advice = "Check the stamps' zone and label, and the site's coordinates"
    elif peak > SIZE * measured or (SIZE * utmost < measured and theirs < ours * LEVEL):
        problem = f"peaks at {number(peak, 3)} kW, and the plant at {number(measured, 3)} kW"
        advice = "Check power for spikes, and that the weather is this site's"
    else:
        return
    message = (
        f"The fit fails its own check: on the last {counted(len(days), 'day')} of the history, its "
        f"forecast {problem}. {advice}; `check` lists what was found."
    )
    raise DataError(describe("fit", message, sun.starts[rows]))
