"""The reports on an audit: of a plant, of a fleet, or of devices among their peers."""

from collections.abc import Sequence

import pandas as pd

from pvcore._words import counted
from pvcore.pv.evaluation import verdicts
from pvcore.pv.evaluation.amounts import Scale
from pvcore.pv.evaluation.books import balance, losses
from pvcore.pv.evaluation.device_tables import Powers
from pvcore.pv.evaluation.devices import DeviceAudit, Sizes
from pvcore.pv.evaluation.verdicts import CAUSE_NAMES, period, unit_of
from pvcore.pv.quality.findings import Finding
from pvcore.report import audit_charts, charts
from pvcore.report.page import Section, Table, percent, place, render, zone_name
from pvcore.report.plants import faults

MOST_RUNS = 20
MOST_LISTED = 50  # plants or devices
MOST_DAYS_DRAWN = 125  # as a band of daily energy


def audit_report(
    days: pd.DataFrame, findings: Sequence[Finding] | None = None, title: str = "Audit"
) -> str:
    """A page on an audit: the verdict, the books by month, and the losses with their causes.

    Parameters
    ----------
    days
        The result of `pv.audit`, for a plant or a fleet.
    findings
        From `pv.check`, to be listed as the data's faults.
    title
        The name of the plant or the fleet.

    Returns
    -------
    str
        HTML text that needs no other file.
    """
    verdict, unit = verdicts.verdict(days), unit_of(days)
    dates = days.index.get_level_values(-1)
    zone = ", ".join(map(zone_name, days.attrs.get("zones", [str(dates.tz or "local days")])))
    sections = [_months(days), Section("Actual ÷ expected", charts=[audit_charts.ratios(days)])]
    if days.index.nlevels > 1:
        books = balance(days, days.index.names[0])
        where = f"{counted(len(books), days.index.names[0])} · {zone}"
        table = _books_table(books[:MOST_LISTED], books.index.name.capitalize(), unit)
        sections.append(_ranking("Plants", days, books.index, table))
        if left_out := [f"{name}: {why}" for name, why in days.attrs.get("left_out", {}).items()]:
            sections.insert(0, Section("Left out", "These are not counted.", items=left_out))
    else:
        where = place(site[0], site[1], zone) if (site := days.attrs.get("site")) else zone
        if len(days) <= MOST_DAYS_DRAWN:
            chart = charts.daily_energy(days.rename(columns={"expected": "median"}))
            sections.append(Section("Energy", charts=[chart]))
    sections += [_losses(days), *faults(findings)]
    if findings is None and (notes := days.attrs.get("notes")):
        sections.append(Section("The data's faults", items=notes))
    return render(title, f"{where} · {period(dates)}", _headlines(days), sections, verdict)


def devices_report(powers: Powers, kwp: Sizes = None, title: str = "Devices") -> str:
    """A page on devices among their peers: the worst first, with a heat map of devices × days.

    Parameters
    ----------
    powers, kwp
        As for `pv.audit_devices`.
    title
        The name of the site.

    Returns
    -------
    str
        HTML text that needs no other file.
    """
    return devices_page(DeviceAudit.of(powers, kwp), title)


def devices_page(audit: DeviceAudit, title: str) -> str:
    table, days = audit.ranked(), audit.days
    unit, dates = unit_of(days), days.index.levels[1]
    rows = [
        [
            str(name),
            percent(row.ratio),
            unit.cell(row.lost),
            CAUSE_NAMES.get(row.cause, ""),
            *map(unit.cell, (row.expected, row.actual, row.scatter, row.unjudged)),
            f"{row.peers:,}",
        ]
        for name, row in table[:MOST_LISTED].iterrows()
    ]
    header = ["Device", "Of its peers" + " per kWp" * audit.sizes_known, "Lost", "Fault"]
    header += ["Expected", "Actual", "Scatter", "Not judged", "Like peers"]
    listed = Table(header, rows, f"Energy in {unit.name}", marked=int(table["flagged"].sum()))
    sections = [
        _ranking("Devices", days, table.index, listed, verdicts.device_doubts(audit)),
        _months(days),
        _losses(days),
    ]
    subtitle = f"{counted(len(table), 'device')} · {dates.tz or 'no zone given'} · {period(dates)}"
    return render(title, subtitle, _headlines(days), sections, verdicts.device_verdict(audit))


def _headlines(days: pd.DataFrame) -> dict[str, str]:
    books = balance(days)
    unit = unit_of(days)
    names = {
        "expected": "Expected",
        "actual": "= Actual",
        "lost": "+ Lost",
        "scatter": "+ Ordinary scatter",
        "unjudged": "+ Not judged",
    }
    return {name: unit.text(books[key]) for key, name in names.items()}


def _months(days: pd.DataFrame) -> Section:
    books = balance(days, "month").rename(index=str)
    total = balance(days)
    if len(books) > 1:
        books.loc["All"] = total
    text = (
        "The ratio and availability are of the days that could be judged. Scatter is what the "
        "weather and the model leave unexplained; below zero, there was more than expected."
    )
    table = _books_table(books, "Month", unit_of(days), len(books) > 1)
    return Section("By month", text, tables=[table])


def _books_table(books: pd.DataFrame, first: str, unit: Scale, total: bool = False) -> Table:
    causes = [name for name in CAUSE_NAMES if name in books and books[name].any()]
    rows = [
        [
            str(name),
            *map(unit.cell, row[["expected", "actual"]]),
            *map(percent, row[["ratio", "availability"]]),
            *map(unit.cell, row[[*causes, "scatter", "unjudged"]]),
        ]
        for name, row in books.iterrows()
    ]
    header = [first, "Expected", "Actual", "Ratio", "Availability"]
    header += [f"Lost: {name}" for name in causes] + ["Scatter", "Not judged"]
    return Table(header, rows, f"Energy in {unit.name}", total=total)


def _ranking(
    title: str, days: pd.DataFrame, order: pd.Index, table: Table, notes: Sequence[str] = ()
) -> Section:
    text = "The worst first" + f" ({MOST_LISTED} of {len(order):,})" * (len(order) > MOST_LISTED)
    chart = audit_charts.heat_map(days, order[:MOST_LISTED])
    return Section(title, " ".join([text + ".", *notes]), [chart], [table])


def _losses(days: pd.DataFrame) -> Section:
    runs = losses(days)
    if runs.empty:
        return Section("Losses", "No day is flagged.")
    unit, owner = unit_of(days), list(days.index.names[:-1])
    rows = [
        [
            *map(str, run[owner]),
            period([run["first"], run["last"]]),
            unit.cell(run["lost"]),
            CAUSE_NAMES[run["cause"]],
            f"{unit.cell(run['lost_lower'], '0')} to {unit.cell(run['lost_upper'])}",
            f"{run['days']:,}",
        ]
        for _, run in runs.nlargest(MOST_RUNS, "lost").iterrows()
    ]
    header = [*map(str.capitalize, owner), "Period", "Lost", "Cause", "90 % interval", "Days"]
    text = "The largest first" + f" ({len(rows)} of {len(runs):,})" * (len(runs) > len(rows)) + "."
    text += " Now and then a healthy day dips by chance." * bool((runs["cause"] == "dip").any())
    return Section("Losses", text, tables=[Table(header, rows, f"Energy in {unit.name}")])
