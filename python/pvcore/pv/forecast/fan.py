"""A forecast drawn as a fan chart."""

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes

from pvcore.pv.resampling.periods import Timeline
from pvcore.pv.stamps import ticks

COLOUR = "#d9730d"
FAN_LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95]


def draw_fan(
    timeline: Timeline, quantiles: np.ndarray, unit: str, actual: pd.Series | None, ax: Axes | None
) -> Axes:
    """From rows × `FAN_LEVELS`. Power is drawn at mid-interval, and energy as steps."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(10, 3.5), layout="constrained")[1]
    spans, rows, _ = timeline.distinct
    values = quantiles[rows]
    starts, ends = ticks(spans.starts), ticks(spans.ends)
    is_power = unit == "kW"
    # Lines break where rows are missing.
    breaks = np.flatnonzero(starts[1:] - ends[:-1] > (ends - starts)[1:] // 2) + 1
    times = np.column_stack([spans.middles] if is_power else [starts, ends])
    values = np.insert(values, breaks, np.nan, axis=0).repeat(times.shape[1], axis=0)
    x = np.insert(times, breaks, ends[breaks - 1, None], axis=0).ravel().view("M8[us]")

    ax.fill_between(x, values[:, 0], values[:, 4], color=COLOUR, alpha=0.2, lw=0, label="90 %")
    ax.fill_between(x, values[:, 1], values[:, 3], color=COLOUR, alpha=0.35, lw=0, label="50 %")
    ax.plot(x, values[:, 2], color=COLOUR, lw=1.2, label="median")
    if actual is not None:
        measured = actual.to_numpy()[rows]
        ax.plot(spans.middles.view("M8[us]"), measured, ".", color="#222", ms=3, label="actual")

    zone = spans.starts.tz_convert(timeline.site.tz).tz
    locator = dates.AutoDateLocator(tz=zone)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz=zone))
    ax.set_ylabel("Power (kW)" if is_power else "Energy (kWh)")
    ax.set_ylim(bottom=0)
    ax.margins(x=0)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(ncols=4, frameon=False, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    return ax
