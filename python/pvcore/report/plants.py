"""The reports on one plant: a forecast or a backtest. Each returns HTML text."""

from collections.abc import Callable, Sequence

import pandas as pd

from pvcore.pv.evaluation.amounts import Scale
from pvcore.pv.evaluation.scoring import Backtest
from pvcore.pv.evaluation.verdicts import period
from pvcore.pv.forecast.days import days_of
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.quality.findings import Finding
from pvcore.pv.quality.history import power_on
from pvcore.pv.quality.intake import zoned
from pvcore.pv.site import Site
from pvcore.report import charts
from pvcore.report.page import Section, Table, amount, percent, place, render

MOST_LISTED = 31  # days


def forecast_report(
    forecast: Forecast,
    power: pd.Series | pd.DataFrame | None = None,
    findings: Sequence[Finding] | None = None,
    title: str = "Forecast",
) -> str:
    """A page on a forecast of power and its daily energy.

    Parameters
    ----------
    forecast
        From `PlantModel.predict`.
    power
        The kW that were measured, taken as stamped. With them, the page scores the forecast.
    findings
        From `pv.check` or a model's `findings_`, to be listed as the data's faults.
    title
        The plant's name.

    Returns
    -------
    str
        HTML text that needs no other file.
    """
    if forecast.unit != "kW":
        raise ValueError("report on the forecast of power; the page shows its energy too")
    if power is not None:
        result = Backtest.of(forecast, _measured(forecast, power))
        if not result.predictions["scored"].any():
            raise ValueError("power has no daylight value at any of the forecast's times")
        return _scored_page(result, findings, title)
    dates, headlines, sections = outlook(forecast)
    return render(
        title, _subtitle(forecast.timeline.site, dates), headlines, sections + faults(findings)
    )


def outlook(forecast: Forecast) -> tuple[str, dict[str, str], list[Section]]:
    """The period, the headlines and the sections on a forecast of power."""
    days = days_of(forecast).to_frame()
    whole, spans = days.dropna(), forecast.timeline.distinct[0]
    total, highest = whole["mean"].sum(min_count=1), forecast.quantile(0.5).max()
    headlines = _next_days(whole) | {
        "Expected energy": Scale.for_energy(total).text(total),
        "Days": f"{len(whole):,}",
        "Highest median power": Scale.for_power(highest).text(highest),
    }
    sections = [Section("Power", charts=[charts.fan(forecast)])]
    if len(whole):
        tables = [_days_table(whole)] if len(whole) <= MOST_LISTED else []
        sections.append(Section("Energy", charts=[charts.daily_energy(days)], tables=tables))
    if forecast.notes:
        sections.append(Section("Notes", items=forecast.notes))
    return period(spans.starts[[0, -1]]), headlines, sections


def _next_days(days: pd.DataFrame) -> dict[str, str]:
    """Today's and tomorrow's energy, or else that of the forecast's first two days."""
    today, headlines = pd.Timestamp.now(days.index.tz).date(), {}
    ahead = days[days.index.date >= today]
    for start, day in (ahead if len(ahead) else days).head(2).iterrows():
        name = {0: "Today", 1: "Tomorrow"}.get((start.date() - today).days, "")
        since = f" from {start:%H:%M}" if start.hour > 1 else ""
        scale = Scale.for_energy(day["upper"])
        likely = f"{scale.text(day['lower'])} to {scale.text(day['upper'])}"
        label = f"{name} {start:%a %Y-%m-%d}{since}; 90 % within {likely}".strip()
        headlines[label] = scale.text(day["mean"])
    return headlines


def backtest_report(result: Backtest, title: str = "Backtest") -> str:
    """A page on how good the forecasts of a backtest were.

    Parameters
    ----------
    result
        From `pv.backtest`.
    title
        The plant's name.

    Returns
    -------
    str
        HTML text that needs no other file.
    """
    return _scored_page(result, result.findings, title)


def faults(findings: Sequence[Finding] | None) -> list[Section]:
    """The section on the data's faults; none if the data was not checked."""
    if findings is None:
        return []
    messages = [finding.message for finding in findings]
    return [Section("The data's faults", "" if messages else "None found.", items=messages)]


def _scored_page(result: Backtest, findings: Sequence[Finding] | None, title: str) -> str:
    scores, table = result.scores, result.predictions
    scored = table[table["scored"]]
    unit = Scale.for_power(scored["median"].max())
    headlines = {
        "Mean absolute error": amount(scores["mae"] / unit.size, unit.name),
        "Inside the 90 % band": percent(scores["coverage"]),
        "Skill over persistence": percent(scores["skill_persistence"]),
    }
    if table["physics"].notna().any():
        headlines["Skill over physics"] = percent(scores["skill_physics"])
    fit = [
        charts.scatter(scored["median"], scored["actual"]),
        charts.reliability(result.reliability),
    ]
    if len(by_hour := result.by_hour) > 2:
        fit.append(charts.coverage_by_hour(by_hour))
    periods = pd.concat([result.by_season, scores.to_frame("All").T])
    note = f"Errors are in {unit.name}, over daylight. "
    note += "Skill is the share of a rival's RMSE that is removed."
    sections = [
        Section("A typical week", charts=[charts.typical_week(result)]),
        Section("Energy", charts=[charts.daily_energy(result.daily)]),
        Section("Accuracy", note, fit, [_scores_table(periods, unit)]),
    ]
    return render(
        title,
        _subtitle(result.site, period(table.index[[0, -1]])),
        headlines,
        sections + faults(findings),
    )


def _subtitle(site: Site, dates: str) -> str:
    return f"{place(site.latitude, site.longitude, site.tz)} · {dates}"


def _measured(forecast: Forecast, power: pd.Series | pd.DataFrame) -> pd.Series:
    """`power` on the forecast's intervals, its stamps read as the weather's were."""
    timeline = forecast.timeline
    spans, rows, _ = timeline.distinct
    row = rows[len(rows) // 2]
    stamp = zoned(timeline.site, timeline.index, "the forecast")[row]
    share = (stamp - timeline.starts[row]) / (timeline.ends[row] - timeline.starts[row])
    return power_on(timeline.site, power, {0.5: "instant", 1: "end"}.get(share, "start"), spans)


def _scores_table(periods: pd.DataFrame, unit: Scale) -> Table:
    def error(kw: float) -> str:
        return amount(kw / unit.size)

    formats: dict[str, tuple[str, Callable[[float], str]]] = {
        "rows": ("Rows", "{:,.0f}".format),
        "mae": ("MAE", error),
        "rmse": ("RMSE", error),
        "bias": ("Bias", error),
        "pinball": ("Pinball", error),
        "coverage": ("Coverage", percent),
        "skill_persistence": ("Skill: persistence", percent),
        "skill_physics": ("Skill: physics", percent),
    }
    shown = periods[list(formats)].dropna(axis=1, how="all")
    rows = [
        [str(name), *(formats[key][1](row[key]) for key in shown)] for name, row in shown.iterrows()
    ]
    return Table(["Months", *(formats[key][0] for key in shown)], rows)


def _days_table(days: pd.DataFrame) -> Table:
    unit, values = Scale.for_energy(days["upper"].max()), days[["mean", "lower", "upper"]]
    rows = [
        [f"{day:%a %Y-%m-%d}", *(unit.cell(x, "0") for x in row)] for day, row in values.iterrows()
    ]
    return Table(
        ["Day", "Expected", "Low, 5\xa0%", "High, 95\xa0%"], rows, f"Energy in {unit.name}"
    )
