"""The reports on one plant: a forecast, a backtest or an audit. Each returns HTML text."""

from collections.abc import Callable, Sequence

import pandas as pd

from pvcore.pv.evaluation.books import losses
from pvcore.pv.evaluation.scoring import LEVELS, Backtest
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.quality.findings import Finding
from pvcore.pv.quality.history import power_on
from pvcore.pv.quality.intake import zoned
from pvcore.report import charts
from pvcore.report.page import Section, Table, amount, percent, render

MOST_LISTED = 31  # days, or runs of them


def forecast_report(
    forecast: Forecast,
    power: pd.Series | pd.DataFrame | None = None,
    findings: Sequence[Finding] | None = None,
    title: str = "Forecast",
) -> str:
    """A forecast of power; with the `power` that was measured, also how good it was.

    `findings`, from `pv.check` or a model's `findings_`, are listed as the data's faults.
    """
    if forecast.unit != "kW":
        raise ValueError("report on the forecast of power; the page shows its energy too")
    if power is not None:
        result = Backtest.of(forecast, _measured(forecast, power))
        if not result.predictions["scored"].any():
            raise ValueError("power has no daylight value at any of the forecast's times")
        return _scored_page(result, findings, title)
    period, headlines, sections = outlook(forecast)
    return render(title, period, headlines, sections + faults(findings))


def outlook(forecast: Forecast) -> tuple[str, dict[str, str], list[Section]]:
    """The period, the headlines and the sections on a forecast of power."""
    days = forecast.energy("D").to_frame()
    whole, spans = days.dropna(), forecast.timeline.distinct[0]
    headlines = {
        "Expected energy": amount(whole["mean"].sum(min_count=1), "kWh"),
        "Whole days": f"{len(whole):,}",
        "Highest median power": amount(forecast.quantile(0.5).max(), "kW"),
    }
    sections = [Section("Power", charts=[charts.fan(forecast)])]
    if len(whole):
        tables = [_days_table(whole)] if len(whole) <= MOST_LISTED else []
        sections.append(Section("Energy", charts=[charts.daily_energy(days)], tables=tables))
    return _period(spans.starts), headlines, sections


def backtest_report(result: Backtest, title: str = "Backtest") -> str:
    """The result of `pv.backtest`."""
    return _scored_page(result, result.findings, title)


def audit_report(
    days: pd.DataFrame, findings: Sequence[Finding] | None = None, title: str = "Audit"
) -> str:
    """The result of `pv.audit`, with `findings` from `pv.check` as the data's faults."""
    judged = days.dropna(subset="probability")
    headlines = {
        "Actual energy": amount(judged["actual"].sum(), "kWh"),
        "Expected": amount(judged["expected"].sum(), "kWh"),
        "Flagged days": f"{days['flagged'].sum():,} of {len(judged):,}",
        "Lost on them": amount(days["lost"].sum(), "kWh"),
        "Days with gaps": f"{len(days) - len(judged):,}",
    }
    shares = pd.Series({level: (judged["probability"] < level).mean() for level in LEVELS})
    fit = [charts.scatter(judged["expected"], judged["actual"], "kWh"), charts.reliability(shares)]
    sections = [
        Section(
            "Energy", charts=[charts.daily_energy(days.rename(columns={"expected": "median"}))]
        ),
        _losses(losses(days)),
        Section("Measured against expected", charts=fit),
    ]
    return render(title, _period(days.index), headlines, sections + faults(findings))


def faults(findings: Sequence[Finding] | None) -> list[Section]:
    """The section on the data's faults; none if the data was not checked."""
    if findings is None:
        return []
    messages = [finding.message for finding in findings]
    return [Section("The data's faults", "" if messages else "None found.", items=messages)]


def _scored_page(result: Backtest, findings: Sequence[Finding] | None, title: str) -> str:
    scores, table = result.scores, result.predictions
    scored = table[table["scored"]]
    headlines = {
        "Mean absolute error": amount(scores["mae"], "kW"),
        "Inside the 90 % band": percent(scores["coverage"]),
        "Skill over persistence": percent(scores["skill_persistence"]),
    }
    if table["physics"].notna().any():
        headlines["Skill over physics"] = percent(scores["skill_physics"])
    fit = [
        charts.scatter(scored["median"], scored["actual"], "kW"),
        charts.reliability(result.reliability),
    ]
    if len(by_hour := result.by_hour) > 2:
        fit.append(charts.coverage_by_hour(by_hour))
    periods = pd.concat([result.by_season, scores.to_frame("All").T])
    note = "Errors are in kW, over daylight. Skill is the share of a rival's RMSE that is removed."
    sections = [
        Section("A typical week", charts=[charts.typical_week(result)]),
        Section("Energy", charts=[charts.daily_energy(result.daily)]),
        Section("Accuracy", note, fit, [_scores_table(periods)]),
    ]
    return render(title, _period(table.index), headlines, sections + faults(findings))


def _measured(forecast: Forecast, power: pd.Series | pd.DataFrame) -> pd.Series:
    """`power` on the forecast's intervals, its stamps read as the weather's were."""
    timeline = forecast.timeline
    spans, rows, _ = timeline.distinct
    row = rows[len(rows) // 2]
    stamp = zoned(timeline.site, timeline.index, "the forecast")[row]
    share = (stamp - timeline.starts[row]) / (timeline.ends[row] - timeline.starts[row])
    return power_on(timeline.site, power, {0.5: "instant", 1: "end"}.get(share, "start"), spans)


def _scores_table(periods: pd.DataFrame) -> Table:
    formats: dict[str, tuple[str, Callable[[float], str]]] = {
        "rows": ("Rows", "{:,.0f}".format),
        "mae": ("MAE", amount),
        "rmse": ("RMSE", amount),
        "bias": ("Bias", amount),
        "pinball": ("Pinball", amount),
        "coverage": ("Coverage", percent),
        "skill_persistence": ("Skill: persistence", percent),
        "skill_physics": ("Skill: physics", percent),
    }
    shown = periods.dropna(axis=1, how="all")
    rows = [
        [str(name), *(formats[key][1](row[key]) for key in shown)] for name, row in shown.iterrows()
    ]
    return Table(["Months", *(formats[key][0] for key in shown)], rows)


def _days_table(days: pd.DataFrame) -> Table:
    values = days[["lower", "median", "upper"]].iterrows()
    rows = [[f"{day:%a %Y-%m-%d}", *map(amount, row)] for day, row in values]
    return Table(["Day", "Low, 5 % (kWh)", "Median (kWh)", "High, 95 % (kWh)"], rows)


def _losses(runs: pd.DataFrame) -> Section:
    largest = runs.nlargest(MOST_LISTED, "lost")
    rows = [
        [
            _period([run.first, run.last]),
            str(run.days),
            *map(amount, (run.expected, run.actual, run.lost)),
        ]
        for run in largest.itertuples()
    ]
    if not rows:
        return Section("Losses", "No day is flagged.")
    table = Table(["Period", "Days", "Expected (kWh)", "Actual (kWh)", "Lost (kWh)"], rows)
    text = (
        f"Runs of flagged days, the largest loss first ({len(rows)} of {len(runs):,}). "
        "Now and then a healthy day is flagged by chance; a run of them seldom is."
    )
    return Section("Losses", text, tables=[table])


def _period(times: Sequence[pd.Timestamp]) -> str:
    return " to ".join(dict.fromkeys(f"{time:%Y-%m-%d}" for time in (times[0], times[-1])))
