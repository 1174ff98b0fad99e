"""pvcore predict"""

from pathlib import Path
from typing import Annotated

import typer

from pvcore import pv, report
from pvcore.cli.fetching import FORECASTS
from pvcore.cli.forecast_tables import Shown
from pvcore.cli.options import AsJson, Output, Report, grouped, option
from pvcore.cli.output import note, protect_inputs, unlogged
from pvcore.cli.plants import (
    Days,
    NameplateOptions,
    ProductionOptions,
    Reader,
    WeatherOptions,
    load_plant,
    without_past_days,
    write_report,
)

app = typer.Typer()


@app.command("predict")
@grouped
def predict(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[MODEL] [WEATHER]",
            help="A file from `pvcore fit`, unless --kwp is given; then the weather ahead, "
            "unless it is fetched.",
        ),
    ] = None,
    *,
    output: Output = None,
    report_file: Report = None,
    days: Days = None,
    measured: Annotated[
        list[Path] | None,
        option("FILE", "The production up to now, which the next hours and days then follow."),
    ] = None,
    measured_column: Annotated[
        list[str] | None, option("NAME", "Its column, if not as in the model's fit.")
    ] = None,
    measured_unit: Annotated[str | None, option("W|kW|MW|Wh|kWh|MWh", "Likewise its unit.")] = None,
    shown: Shown,
    place: NameplateOptions,
    weather: WeatherOptions,
    as_json: AsJson = False,
) -> None:
    """Forecast a plant, with intervals.

    A model that was fitted with --weather fetches its forecast. A plant with no history is
    forecast from its nameplate. Each row is labelled by the start of its interval, in the site's
    zone.

    \b
    Examples:
      pvcore predict roof.pvcore --daily
      pvcore predict roof.pvcore --measured production.csv
      pvcore predict roof.pvcore --step 15min --format evcc -o evcc.json
      pvcore predict roof.pvcore tomorrow.csv --above 2kW --report forecast.html
      pvcore predict --lat 52.1 --lon 5.2 --kwp 5 --tilt 35 --azimuth 180 --weather open-meteo
    """
    paths, measured = paths or [], measured or []
    protect_inputs(output, *paths, *measured)
    protect_inputs(report_file, output, *paths, *measured)
    production = ProductionOptions(measured_column or None, measured_unit)
    if production != ProductionOptions() and not measured:
        raise ValueError("--measured-column and --measured-unit need --measured")
    if place != NameplateOptions():
        if any(path.suffix == ".pvcore" for path in paths):
            raise ValueError("a model knows its site; give a model or --lat and --kwp, not both")
        model, title = pv.PlantModel.from_nameplate(place.site()), "Forecast"
        reader = Reader.of(model.site, weather)
    elif paths:
        model_file, *paths = paths
        (model, reader), title = load_plant(model_file, weather), model_file.stem
    else:
        raise ValueError(f"give a model file, or --lat, --lon, --kwp and --weather {FORECASTS}")
    ahead = reader.ahead(paths, days, live=bool(measured))
    readings = None
    if measured:
        from pvcore.cli.measured import so_far

        readings = so_far(reader, measured, production, ahead)
    with unlogged():
        power = without_past_days(model.predict(ahead, readings), ahead)
    for text in power.notes:
        note(text)
    shown.emit(power, output, as_json)
    if report_file:
        page = report.forecast_report(
            power, findings=model.findings_ if model.learners_ else None, title=title
        )
        write_report(page, report_file)
