"""The report on a fleet: its total, each plant's part, and who gets what."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pvcore.pv.fleets.allocation import Allocation
from pvcore.pv.fleets.forecast import FleetForecast
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.stamps import duration
from pvcore.report import charts
from pvcore.report.page import Chart, Section, Table, amount, percent, render
from pvcore.report.plants import outlook

MOST_LISTED = 50  # plants, or consumers
MOST_INTERVALS = 192
MOST_DRAWN = 20  # consumers


def fleet_report(
    forecast: FleetForecast,
    allocation: Allocation | None = None,
    left_out: Sequence[str] = (),
    title: str = "Fleet",
) -> str:
    """HTML text. `left_out` names the plants that the reader might expect in the total."""
    period, headlines, sections = outlook(forecast.total)
    if left_out:
        sections.insert(0, Section("Left out", "These plants are not counted.", items=left_out))
    sections.append(_plants(forecast))
    if allocation is not None:
        means = allocation.summary()["mean"]
        demand = means["delivered"] + means["shortfall"]
        headlines["Demand met"] = percent(means["delivered"] / demand if demand else np.nan)
        headlines["Expected cost"] = amount(means["cost"])
        sections += [_balance(allocation), _consumers(allocation, forecast.total)]
    return render(
        title, f"{len(forecast):,} plant{'s' * (len(forecast) > 1)}, {period}", headlines, sections
    )


def _plants(forecast: FleetForecast) -> Section:
    table = pd.DataFrame(map(_plant, forecast.values()), list(map(str, forecast)))
    rows = [
        [name, row.step, amount(row.energy), amount(row.peak), f"{row.gaps:,}"]
        for name, row in table.nlargest(MOST_LISTED, "energy").iterrows()
    ]
    header = ["Plant", "Step", "Expected (kWh)", "Highest median (kW)", "Rows without weather"]
    text = f"Each over its own rows, the largest first ({len(rows)} of {len(table):,})."
    return Section("Plants", text, tables=[Table(header, rows)])


def _plant(forecast: Forecast) -> dict[str, object]:
    spans, rows, _ = forecast.timeline.distinct
    mean = forecast.mean().to_numpy()[rows]
    return {
        "step": duration(pd.Timedelta(microseconds=np.median(spans.steps))),
        "energy": np.nansum(mean * spans.hours),
        "peak": forecast.quantile(0.5).max(),
        "gaps": np.isnan(mean).sum(),
    }


def _balance(allocation: Allocation) -> Section:
    rows = [
        [f"{name.capitalize()}{' (kWh)' * (name != 'cost')}", *map(amount, row)]
        for name, row in allocation.summary().iterrows()
    ]
    known = allocation.demand.dropna()
    text = (
        f"Over {len(known):,} of {len(allocation.demand):,} intervals and "
        f"{allocation.cost.shape[1]:,} scenarios. The cost is that of the energy delivered."
    )
    header = ["", "Expected", "Low, 5 %", "Median", "High, 95 %"]
    return Section("Allocation", text, tables=[Table(header, rows)])


def _consumers(allocation: Allocation, total: Forecast) -> Section:
    everyone = allocation.by_consumer()
    listed = everyone.nlargest(MOST_LISTED, "demand")
    met = listed["received"] / listed["demand"]
    rows = [[str(name), *map(amount, row), percent(met[name])] for name, row in listed.iterrows()]
    header = ["Consumer", "Demand (kWh)", "Received (kWh)", "Shortfall (kWh)", "Cost", "Met"]
    text = f"Expected values, the largest demand first ({len(rows)} of {len(everyone):,})."
    chart = _risk(allocation.shortfall_probability[listed.index[:MOST_DRAWN]], total)
    return Section("Consumers", text, [chart], [Table(header, rows)])


def _risk(chances: pd.DataFrame, total: Forecast) -> Chart:
    """Consumers × the first intervals."""
    spans = total.timeline.distinct[0]
    first = spans.starts[chances.notna().any(axis=1).argmax()]
    last = first + MOST_INTERVALS * (spans.ends[0] - spans.starts[0])
    shown = (spans.starts >= first) & (spans.starts < last)
    starts, ends = spans.starts[shown], spans.ends[shown]
    edges = starts.union(ends)
    values = chances[shown].set_axis(starts).reindex(edges[:-1]).T
    figure = Figure((charts.WIDE[0], 1.3 + 0.25 * len(values)), layout="constrained")
    ax = figure.subplots()
    mesh = ax.pcolormesh(edges, range(len(values) + 1), values, cmap="Oranges", vmin=0, vmax=1)
    names = [str(name)[:30] for name in values.index]
    ax.set_yticks(np.arange(len(names)) + 0.5, names, parse_math=False)
    ax.invert_yaxis()
    locator = dates.AutoDateLocator(tz=edges.tz)
    ax.xaxis.set(
        major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator, tz=edges.tz)
    )
    figure.colorbar(mesh, format=PercentFormatter(1), aspect=8, pad=0.02)
    return Chart(figure, "The probability that each consumer's demand is not met in full.")
