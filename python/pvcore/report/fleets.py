"""The report on a fleet: its total, each plant's part, and who gets what."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pvcore._words import counted
from pvcore.pv.evaluation.amounts import Scale
from pvcore.pv.fleets.allocation import Allocation
from pvcore.pv.fleets.forecast import FleetForecast
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.resampling.grids import Spans, overlap
from pvcore.pv.stamps import duration
from pvcore.report import charts
from pvcore.report.page import (
    Chart,
    Section,
    Table,
    amount,
    percent,
    place,
    render,
    zone_name,
)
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
    """A page on a fleet's total, each plant's part in it, and who gets what.

    Parameters
    ----------
    forecast
        From `Fleet.predict`.
    allocation
        From that forecast's `allocate`.
    left_out
        The names of plants that the reader might expect in the total.
    title
        The fleet's name.

    Returns
    -------
    str
        HTML text that needs no other file.
    """
    dates, headlines, sections = outlook(forecast.total)
    if left_out:
        sections.insert(0, Section("Left out", "These plants are not counted.", items=left_out))
    sections.append(_plants(forecast))
    if allocation is not None:
        means = allocation.summary()["mean"]
        demand = means["delivered"] + means["shortfall"]
        headlines["Demand met"] = percent(means["delivered"] / demand if demand else np.nan)
        headlines["Expected cost"] = amount(means["cost"])
        sections += [_balance(allocation), _consumers(allocation, forecast.total)]
    zone = zone_name(forecast.total.timeline.site.tz)
    subtitle = f"{counted(len(forecast), 'plant')} · {zone} · {dates}"
    return render(title, subtitle, headlines, sections)


def _plants(forecast: FleetForecast) -> Section:
    """Each plant's part is a share, so that the page has one figure for the expected energy."""
    total = forecast.total
    shared = total.timeline.distinct[0][total.has_weather]
    table = pd.DataFrame([_plant(x, shared) for x in forecast.values()], list(map(str, forecast)))
    unit, shares = Scale.for_power(table["peak"].max()), table["energy"] / table["energy"].sum()
    rows = [
        [name, percent(shares[name]), unit.cell(row.peak), row.place, row.step, f"{row.gaps:,}"]
        for name, row in table.nlargest(MOST_LISTED, "energy").iterrows()
    ]
    header = ["Plant", "Share of the energy", f"Highest median ({unit.name})", "Site", "Step"]
    text = f"The largest first ({len(rows)} of {len(table):,})."
    return Section("Plants", text, tables=[Table([*header, "Rows without weather"], rows)])


def _plant(forecast: Forecast, shared: Spans) -> dict[str, object]:
    spans, rows, _ = forecast.timeline.distinct
    mean, site = forecast.mean().to_numpy()[rows], forecast.timeline.site
    return {
        "place": place(site.latitude, site.longitude, site.tz),
        "step": duration(pd.Timedelta(microseconds=np.median(spans.steps))),
        "energy": shared.hours @ (overlap(spans, shared) @ np.nan_to_num(mean)),
        "peak": forecast.quantile(0.5).max(),
        "gaps": np.isnan(mean).sum(),
    }


def _balance(allocation: Allocation) -> Section:
    summary = allocation.summary()[["mean", "lower", "upper"]]
    unit = Scale.for_energy(summary["upper"].drop("cost").max())
    rows = [
        [f"{name.capitalize()} ({unit.name})", *(unit.cell(x, "0") for x in summary.loc[name])]
        for name in ("delivered", "shortfall")
    ]
    totals = allocation.scenarios
    spare = totals["surplus"].sum() / totals["production"].sum()
    means = summary["mean"]
    expected = means["surplus"] / means["production"] if means["production"] else np.nan
    rows.append(
        ["Surplus, of the output", *map(percent, [expected, *spare.quantile([0.05, 0.95])])]
    )
    rows.append(["Cost", *map(amount, summary.loc["cost"])])
    known = allocation.demand.dropna()
    text = (
        f"Over {len(known):,} of {len(allocation.demand):,} intervals and "
        f"{allocation.cost.shape[1]:,} scenarios. The cost is that of the energy delivered."
    )
    header = ["", "Expected", "Low, 5\xa0%", "High, 95\xa0%"]
    return Section("Allocation", text, tables=[Table(header, rows)])


def _consumers(allocation: Allocation, total: Forecast) -> Section:
    everyone = allocation.by_consumer()
    listed = everyone.nlargest(MOST_LISTED, "demand")
    unit, met = Scale.for_energy(everyone["demand"].sum()), listed["received"] / listed["demand"]
    rows = [
        [str(name), *map(unit.cell, row.iloc[:3]), amount(row["cost"]), percent(met[name])]
        for name, row in listed.iterrows()
    ]
    header = ["Consumer", "Demand", "Received", "Shortfall", "Cost", "Met"]
    text = f"Expected values, the largest demand first ({len(rows)} of {len(everyone):,})."
    chart = _risk(allocation.shortfall_probability[listed.index[:MOST_DRAWN]], total)
    return Section("Consumers", text, [chart], [Table(header, rows, f"Energy in {unit.name}")])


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
    charts.name_rows(ax, values.index)
    ax.invert_yaxis()
    charts.date_axis(ax, edges[0], edges[-1], margin=0)
    figure.colorbar(mesh, format=PercentFormatter(1), aspect=8, pad=0.02)
    return Chart(figure, "The probability that each consumer's demand is not met in full.")
