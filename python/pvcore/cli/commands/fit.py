"""pvcore fit"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import pvcore
from pvcore import pv
from pvcore.cli.options import AsJson, grouped
from pvcore.cli.output import emit_json, note, progress_bar, protect_inputs
from pvcore.cli.plants import Files, ProductionOptions, Reader, SiteOptions, WeatherOptions

app = typer.Typer()


@app.command("fit")
@grouped
def fit(
    paths: Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    place: SiteOptions,
    production: ProductionOptions,
    weather: WeatherOptions,
    as_json: AsJson = False,
) -> None:
    """Learn a plant from its production and weather.

    Fit on the kind of weather that you will predict from: past forecasts for forecasts, and
    measurements for measurements. --weather open-meteo fetches past forecasts, and lets `predict`
    fetch new ones. With less than a year of history, give --kwp too.

    \b
    Examples:
      pvcore fit production.csv --lat 52.1 --lon 5.2 --weather open-meteo -o roof.pvcore
      pvcore fit production.csv weather.csv --lat 48.9 --lon 2.3 --tz Europe/Paris -o roof.pvcore
      pvcore fit logger.csv --unit W --lat 22.3 --lon 114.3 --tz Asia/Hong_Kong -o roof.pvcore
    """
    protect_inputs(output, *paths)
    reader = Reader.of(place.site(), weather)
    history = reader.history(paths, production)
    with progress_bar("Fitting") as progress:
        model = pv.PlantModel(reader.site).fit(*history, progress=progress)
    vars(model)["reading_"] = reader.remembered(production, history[1])
    pvcore.save(model, output)
    for finding in model.findings_:
        note(finding.message)
    if as_json:
        findings = list(map(asdict, model.findings_))
        emit_json({"model": output, "learnt": model.summary(), "findings": findings})
    else:
        for name, value in model.summary().items():
            print(f"{name:<28} {value}")
    note(f"Wrote the model to {output}.")
