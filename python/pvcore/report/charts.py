"""The charts of a report. Each is a figure of its own, so that pyplot's state is left alone."""

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from pvcore._words import number
from pvcore.pv.evaluation.amounts import Scale
from pvcore.pv.evaluation.scoring import LEVELS, Backtest
from pvcore.pv.forecast.fan import COLOUR
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.resampling.periods import Timeline
from pvcore.pv.stamps import DAY
from pvcore.report.page import Chart

WIDE, SQUARE = (10, 3.3), (4.8, 4.0)
INK, FAINT, ALARM = "#222", "#999", "#c1121f"
MOST_POINTS = 20_000


def fan(forecast: Forecast) -> Chart:
    """The first week of a forecast, or all of a short one."""
    spans, rows, _ = forecast.timeline.distinct
    quantiles = forecast.quantile(LEVELS).iloc[rows].set_axis(spans.starts)
    known = quantiles.notna().all(axis=1).to_numpy()
    return _fan(forecast.timeline, quantiles, spans.ends, spans.starts[known.argmax()], None)


def typical_week(result: Backtest) -> Chart:
    """The week whose error is the median, among those that are nearly complete."""
    table = result.predictions
    scored = table[table["scored"]]
    weeks = (scored["median"] - scored["actual"]).abs().resample("7D").agg(["mean", "count"])
    errors = weeks["mean"][weeks["count"] > 0.7 * weeks["count"].max()].sort_values()
    ends = pd.DatetimeIndex(table["end"])
    timeline = Timeline(result.site, table.index, table.index, ends)
    return _fan(timeline, result.quantiles, ends, errors.index[len(errors) // 2], table["actual"])


def _fan(
    timeline: Timeline,
    quantiles: pd.DataFrame,
    ends: pd.DatetimeIndex,
    first: pd.Timestamp,
    actual: pd.Series | None,
) -> Chart:
    starts = quantiles.index
    shown = 60 * DAY if ends[0] - starts[0] > DAY / 2 else 7 * DAY
    rows = ((starts >= first) & (starts < first + shown)) | (ends[-1] - starts[0] < 2.5 * shown)
    values, index = quantiles[rows].to_numpy(), starts[rows]
    part = Timeline(timeline.site, index, index, ends[rows])
    figure, ax = axes(WIDE)
    Forecast(part, LEVELS, values, np.full(len(index), np.inf), values).plot(actual, ax)
    _in_unit(ax.yaxis, "Power ({})", Scale.for_power(ax.get_ylim()[1]))
    date_axis(ax, index[0], ends[rows][-1], margin=0)
    legend(ax)
    caption = f"Power from {index[0]:%Y-%m-%d} to {index[-1]:%Y-%m-%d}: the median, with its bands."
    return Chart(figure, caption)


def daily_energy(days: pd.DataFrame) -> Chart:
    """From lower, median and upper, and if they are there, actual and flagged."""
    figure, ax = axes(WIDE)
    days = days.set_axis(days.index.tz_localize(None).normalize()).asfreq("D")
    x, size = days.index, 3 if len(days) > 60 else 6
    edges = dates.date2num(x.append(x[-1:] + DAY)) - 0.5
    steps = {name: days[name].to_numpy().repeat(2) for name in ("lower", "median", "upper")}
    along = edges.repeat(2)[1:-1]
    ax.fill_between(
        along, steps["lower"], steps["upper"], color=COLOUR, alpha=0.3, lw=0, label="90 %"
    )
    ax.plot(along, steps["median"], color=COLOUR, lw=size / 5, label="median")
    if "actual" in days:
        ax.plot(x, days["actual"], ".", color=INK, ms=size, label="actual", clip_on=False)
    if "flagged" in days:
        low = days["actual"][days["flagged"].eq(True)]
        ax.plot(low.index, low, "v", color=ALARM, ms=size + 2, label="flagged", clip_on=False)
    ax.set_ylim(bottom=0)
    _in_unit(ax.yaxis, "Energy ({} a day)", Scale.for_energy(ax.get_ylim()[1]))
    date_axis(ax, x[0], x[-1])
    legend(ax)
    return Chart(figure, "Each day's energy, with the interval that should hold nine days in ten.")


def scatter(predicted: pd.Series, actual: pd.Series) -> Chart:
    """Of kW."""
    figure, ax = axes(SQUARE)
    rows = np.random.default_rng(0).permutation(len(actual))[:MOST_POINTS]
    alpha = float(np.clip(15 / np.sqrt(len(rows) + 1), 0.1, 0.8))
    ax.plot(predicted.iloc[rows], actual.iloc[rows], ".", color=COLOUR, alpha=alpha, mew=0)
    ax.axline((0, 0), slope=1, color=FAINT, lw=1)
    top = max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.set(xlim=(0, top), ylim=(0, top))
    _in_unit(ax.xaxis, "Predicted ({})", Scale.for_power(top))
    _in_unit(ax.yaxis, "Measured ({})", Scale.for_power(top))
    return Chart(figure, "Measured against the predicted median.")


def reliability(shares: pd.Series) -> Chart:
    figure, ax = axes(SQUARE)
    ax.axline((0, 0), slope=1, color=FAINT, lw=1)
    ax.plot(shares.index, shares, "o-", color=COLOUR, ms=4)
    ax.set(xlabel="Forecast quantile", ylabel="Measured under it", xlim=(0, 1), ylim=(0, 1))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return Chart(figure, "Reliability: honest probabilities lie on the diagonal.")


def coverage_by_hour(table: pd.DataFrame) -> Chart:
    figure, ax = axes((WIDE[0], 2.2))
    bars = ax.bar(table.index, table["coverage"], color=COLOUR, alpha=0.6)
    ax.bar_label(bars, fmt=lambda x: f"{100 * x:.0f}", label_type="center", fontsize=8)
    ax.axhline(0.9, color=INK, lw=1)
    ax.set(xlabel="Local hour", ylabel="Covered", xticks=table.index, ylim=(0, 1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return Chart(figure, "The share of each hour's measurements inside the 90 % interval.")


def date_axis(ax: Axes, first: pd.Timestamp, last: pd.Timestamp, margin: float = 0.5) -> None:
    """Few enough ticks for a phone. With a `margin`, in days, the times are dates."""
    zone = None if margin else first.tz
    locator = dates.AutoDateLocator(zone, minticks=3, maxticks=7)
    ticks = dates.DayLocator() if margin and last - first < 5 * DAY else locator
    ax.xaxis.set(major_locator=ticks, major_formatter=dates.ConciseDateFormatter(ticks, zone))
    ax.set_xlim(dates.date2num(first) - margin, dates.date2num(last) + margin)


def legend(ax: Axes) -> None:
    """Above the plot, in rows that fit a phone."""
    count = len(ax.get_legend_handles_labels()[1])
    ax.legend(
        ncols=3 if count > 4 else 4,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=9,
        borderaxespad=0.2,
        columnspacing=1,
        handletextpad=0.3,
        handlelength=1.2,
    )


def name_rows(ax: Axes, names: pd.Index) -> None:
    """Of a heat map whose rows are one unit high. A long name keeps both of its ends."""
    texts = [x if len(x) <= 20 else f"{x[:9]}…{x[-10:]}" for x in map(str, names)]
    ax.set_yticks(np.arange(len(texts)) + 0.5, texts, parse_math=False, fontsize=9)


def _in_unit(axis: Axis, label: str, unit: Scale) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(round(value / unit.size, 9))))
    axis.set_label_text(label.format(unit.name))


def axes(size: tuple[float, float]) -> tuple[Figure, Axes]:
    figure = Figure(size, layout="constrained")
    ax = figure.subplots()
    ax.spines[["top", "right"]].set_visible(False)
    return figure, ax
