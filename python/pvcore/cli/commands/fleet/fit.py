"""pvcore fleet fit"""

from pathlib import Path
from typing import Annotated

import typer

from pvcore.cli.fleets.options import Plants, Workers
from pvcore.cli.options import AsJson, grouped
from pvcore.cli.output import emit_table, note
from pvcore.cli.plants import ProductionOptions, WeatherOptions

app = typer.Typer()


@app.command("fit")
@grouped
def fit(
    plants: Plants,
    folder: Annotated[Path, typer.Option("--output", "-o", help="The folder for the models.")],
    workers: Workers,
    production: ProductionOptions,
    weather: WeatherOptions,
    as_json: AsJson = False,
) -> None:
    """Learn every plant of a table.

    The table has the columns name, latitude, longitude and production, and may have weather,
    forecast, tz, tilt, azimuth, capacity, kwp, and reading options such as unit. A plant with a kwp
    needs no production. Files are found from the table's folder.
    Each plant is saved as it finishes. Run it again to go on after an
    interruption, or to refit the plants whose files or settings have changed.

    \b
    Examples:
      pvcore fleet fit plants.csv -o models
      pvcore fleet fit plants.csv -o models --weather open-meteo
      pvcore fleet fit plants.csv -o /mnt/fleet/models --scheduler tcp://scheduler:8786
    """
    import pandas as pd

    from pvcore.cli.fleets import jobs
    from pvcore.cli.fleets.entries import read_entries
    from pvcore.pv.fleets.workers import failures_in_words

    entries = read_entries(plants, production, weather)
    folder.mkdir(parents=True, exist_ok=True)
    outcomes = jobs.fit_plants(entries, folder.absolute(), (workers.jobs, workers.scheduler))
    rows, failures = {}, {}
    for name, fitted, failure in outcomes:
        if failure is not None:
            failures[name], fitted = failure, jobs.Fitted("failed", float("nan"), [failure])
        rows[name] = fitted.status, float(f"{fitted.size:.4g}")
        for text in fitted.notes:
            note(f"{name}: {text}")
    table = [(x.name, *rows[x.name], x.model_file(folder).name) for x in entries]
    emit_table(pd.DataFrame(table, columns=["plant", "status", "size_kw", "model"]), None, as_json)
    if failures:
        count = f"{len(failures):,} of {len(entries):,} plants could not be fitted"
        raise ValueError(f"{count}: {failures_in_words(failures)}")
