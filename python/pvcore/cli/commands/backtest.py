"""pvcore backtest"""

from dataclasses import replace
from typing import Annotated

import typer

from pvcore import pv, report
from pvcore.cli.options import AsJson, Output, Report, grouped
from pvcore.cli.output import aligned, emit_json, emit_table, progress_bar, protect_inputs
from pvcore.cli.plants import (
    Files,
    ProductionOptions,
    Reader,
    SiteOptions,
    WeatherOptions,
    with_units,
    write_report,
)

app = typer.Typer()

_ERRORS = ["mae", "rmse", "bias", "pinball"]
_SHARES = ["nmae", "nrmse", "npinball"]
_POWERS = ["actual", "mean", "lower", "median", "upper", "persistence", "physics"]


@app.command("backtest")
@grouped
def backtest(
    paths: Files,
    place: SiteOptions,
    *,
    folds: Annotated[int, typer.Option(help="How many times to fit and forecast.")] = 4,
    start: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="The first day to forecast.")
    ] = None,
    gate: Annotated[
        str | None,
        typer.Option(metavar="HH:MM", help="Forecast each day at this time the day before."),
    ] = None,
    lead: Annotated[
        str | None, typer.Option(metavar="15min|1h|...", help="Forecast each row so far ahead.")
    ] = None,
    output: Output = None,
    report_file: Report = None,
    production: ProductionOptions,
    weather: WeatherOptions,
    as_json: AsJson = False,
) -> None:
    """Measure how good a plant's forecasts would have been.

    Forecasts each fold from a fit on all that came before it, and prints the scores. -o writes
    each row's forecast beside what happened. With --gate or --lead, forecasts follow the
    production up to then, and know of nothing later.

    \b
    Examples:
      pvcore backtest production.csv weather.csv --lat 52.1 --lon 5.2 --tz Europe/Amsterdam
      pvcore backtest plant.csv --lat 39.7 --lon -105.2 --start 2013-01-01 --report backtest.html
    """
    protect_inputs(output, *paths)
    protect_inputs(report_file, output, *paths)
    site = place.site()
    history = replace(Reader.of(site, weather), fitting=False).history(paths, production)
    with progress_bar("Backtesting") as progress:
        result = pv.backtest(
            pv.PlantModel(site), *history, folds, start, progress, gate=gate, lead=lead
        )
    by_season = with_units(result.by_season, "kW", _ERRORS)
    tables = {"by_season": by_season}
    if "issued" in result.predictions:
        tables["by_lead"] = with_units(result.by_lead, "kW", _ERRORS)
    if as_json:
        scores = result.scores.rename({name: f"{name}_kw" for name in _ERRORS})
        by_hour = with_units(result.by_hour, "kW", _ERRORS)
        emit_json({"scores": scores, "by_hour": by_hour, **tables})
    else:
        print(
            result,
            *(aligned(x.drop(columns=_SHARES).round(3)) for x in tables.values()),
            sep="\n\n",
        )
    if output:
        emit_table(with_units(result.predictions.drop(columns="end"), "kW", _POWERS), output)
    if report_file:
        page = report.backtest_report(result, paths[0].stem)
        write_report(page, report_file, history[0].attrs.get("credit"))
