"""pvcore predict"""

from pathlib import Path
from typing import Annotated

import typer

from pvcore import report
from pvcore.cli.forecast_tables import Shown
from pvcore.cli.options import AsJson, Output, Report, grouped
from pvcore.cli.output import emit_table, protect_inputs
from pvcore.cli.plants import ModelFile, WeatherOptions, load_plant, write_report

app = typer.Typer()


@app.command("predict")
@grouped
def predict(
    model_file: ModelFile,
    paths: Annotated[list[Path], typer.Argument(metavar="WEATHER", help="The weather ahead.")],
    *,
    output: Output = None,
    report_file: Report = None,
    shown: Shown,
    weather: WeatherOptions,
    as_json: AsJson = False,
) -> None:
    """Forecast a fitted plant, with intervals.

    Each row is labelled by the start of its interval, in the site's zone.

    \b
    Examples:
      pvcore predict roof.pvcore tomorrow.csv -o forecast.csv --report forecast.html
      pvcore predict roof.pvcore tomorrow.csv --above 2kW
      pvcore predict roof.pvcore tomorrow.csv --daily --below 15kWh --json
    """
    protect_inputs(output, model_file, *paths)
    protect_inputs(report_file, model_file, output, *paths)
    model, reader = load_plant(model_file, weather)
    power = model.predict(reader.weather(paths))
    emit_table(shown.table(power), output, as_json)
    if report_file:
        page = report.forecast_report(power, findings=model.findings_, title=model_file.stem)
        write_report(page, report_file)
