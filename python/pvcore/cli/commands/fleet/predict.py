"""pvcore fleet predict"""

from pathlib import Path
from typing import Annotated

import typer

from pvcore import report
from pvcore.cli.fleets.options import Ahead, Workers
from pvcore.cli.forecast_tables import Shown
from pvcore.cli.options import AsJson, Output, Report, grouped
from pvcore.cli.output import emit_table
from pvcore.cli.plants import WeatherOptions, write_report

app = typer.Typer()


@app.command("predict")
@grouped
def predict(
    ahead: Ahead,
    *,
    output: Output = None,
    each: Annotated[
        Path | None, typer.Option(help="Write each plant's own forecast to this file.")
    ] = None,
    report_file: Report = None,
    measured: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The production up to now, in a column for each plant."),
    ] = None,
    measured_unit: Annotated[
        str | None, typer.Option(metavar="W|kW|MW|Wh|kWh|MWh", help="If its headings state none.")
    ] = None,
    shown: Shown,
    workers: Workers,
    weather: WeatherOptions,
    as_json: AsJson = False,
) -> None:
    """Forecast the plants' total, with intervals.

    Each row is labelled by the start of its interval. It is empty if any plant lacks weather.

    \b
    Examples:
      pvcore fleet predict plants.csv models -o total.csv --report fleet.html
      pvcore fleet predict plants.csv models tomorrow.csv --daily --below 500kWh
    """
    import pandas as pd

    from pvcore.cli.fleets.entries import with_measured

    entries, left_out = ahead.entries(weather)
    ahead.protect(entries, [output, each, report_file], *filter(None, [measured]))
    if measured:
        entries = with_measured(entries, measured, measured_unit, weather)
    forecast = ahead.forecast(entries, workers)
    shown.emit(forecast.total, output, as_json)
    if each:
        tables = {name: shown.table(x).reset_index() for name, x in forecast.items()}
        table = pd.concat(tables, names=["plant"]).droplevel(1)
        table["time"] = pd.to_datetime(table["time"], utc=True).dt.tz_convert(
            forecast.total.timeline.site.tz
        )
        emit_table(table, each)
    if report_file:
        page = report.fleet_report(forecast, left_out=left_out, title=ahead.plants.stem)
        write_report(page, report_file)
