"""The charts of an audit."""

import numpy as np
import pandas as pd
from matplotlib import colormaps, dates
from matplotlib.ticker import PercentFormatter

from pvcore.pv.evaluation.verdicts import CAUSE_NAMES
from pvcore.report.charts import ALARM, FAINT, INK, WIDE, axes, date_axis, legend, name_rows
from pvcore.report.page import Chart

COLOURS = {
    "outage": ALARM,
    "cap": "#d9730d",
    "snow": "#2a7fc1",
    "drop": "#7b3fa0",
    "dip": "#8a6d1d",
}
TOP = 1.3  # of the expected energy; days above it are drawn at the edge
DARK = 0.1  # of a usual day's energy, under which a ratio says little


def ratios(days: pd.DataFrame) -> Chart:
    """A dot a day, sized by its energy, under a line that is smoothed to suit the span."""
    judged = days[days["actual"].notna()]
    when = judged.index.get_level_values(-1).tz_localize(None).normalize()
    sums = judged[["expected", "actual"]].groupby(when).sum()
    cause = judged["cause"].set_axis(when) if days.index.nlevels == 1 else pd.Series("", sums.index)
    figure, ax = axes(WIDE)
    ax.axhline(1, color=FAINT, lw=1)
    window = int(np.clip(len(sums) // 20, 7, 31)) | 1
    if len(sums):
        ratio, weight = (
            sums["actual"] / sums["expected"],
            sums["expected"] / sums["expected"].mean(),
        )
        size = weight.clip(0.2, 2) * np.clip(4000 / len(sums), 4, 30)
        for name, colour in ({"": "#b5b5b5"} | COLOURS).items():
            if (rows := (cause == name) & (weight > DARK)).any():
                label, shown = CAUSE_NAMES.get(name), ratio[rows].clip(upper=TOP)
                ax.scatter(
                    shown.index,
                    shown,
                    size[rows] + 8 * bool(name),
                    colour,
                    lw=0,
                    label=label,
                    clip_on=False,
                )
        moving = sums.asfreq("D").rolling(window, center=True, min_periods=window // 2).sum()
        line = moving["actual"] / moving["expected"]
        ax.plot(line.index, line, color=INK, lw=1.4, label=f"{window} days")
        ax.set_ylim(min(max(ratio[weight > DARK].min() - 0.05, 0), 0.7), TOP)
        date_axis(ax, sums.index[0], sums.index[-1])
        legend(ax)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return Chart(figure, "Each day's actual over its expected energy. Sunnier days are larger.")


def heat_map(days: pd.DataFrame, names: pd.Index) -> Chart:
    """Plants or devices × days."""
    ratio = days["actual"] / (days["expected"] - days["unjudged"])
    table = ratio[ratio.index.isin(names, level=0)].unstack(0)[names]
    table = table.set_axis(table.index.tz_localize(None).normalize()).asfreq("D")
    figure, ax = axes((WIDE[0], 1.4 + 0.2 * len(names)))
    first, last = dates.date2num(table.index[[0, -1]])
    image = ax.imshow(
        table.to_numpy().T,
        colormaps["RdBu"].with_extremes(bad="#bbb"),
        aspect="auto",
        interpolation="nearest",
        vmin=0.7,
        vmax=TOP,
        extent=(first - 0.5, last + 0.5, len(names), 0),
    )
    name_rows(ax, names)
    date_axis(ax, table.index[0], table.index[-1])
    figure.colorbar(
        image, format=PercentFormatter(1, 0), location="top", extend="both", shrink=0.6, aspect=35,
        ticks=[0.7, 0.85, 1, 1.15, TOP],
    )  # fmt: skip
    return Chart(figure, "Actual over expected energy by day: red is short, and grey is a gap.")
