"""pvcore check"""

import typer

from pvcore import pv
from pvcore.cli.options import AsJson, Output, grouped
from pvcore.cli.output import emit_json, emit_table, protect_inputs
from pvcore.cli.plants import Files, ProductionOptions, Reader, SiteOptions, WeatherOptions

app = typer.Typer()


@app.command("check")
@grouped
def check(
    paths: Files,
    place: SiteOptions,
    production: ProductionOptions,
    weather: WeatherOptions,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Say what is wrong with a plant's data.

    Finds shifted clocks, outages, stuck values, spikes, clipping, wrong units and changes of
    capacity, and gives their dates. The exit status is 1 if no model can be fitted.

    \b
    Examples:
      pvcore check production.csv weather.csv --lat 52.1 --lon 5.2 --tz Europe/Amsterdam
      pvcore check exports/*.xlsx weather.csv --lat 52.1 --lon 5.2 --tz Europe/Amsterdam --json
    """
    protect_inputs(output, *paths)
    site = place.site()
    checkup = pv.check(site, *Reader.of(site, weather).history(paths, production))
    if as_json:
        verdict = {"summary": checkup.summary, "can_fit": checkup.can_fit}
        emit_json(verdict | {"findings": checkup.to_frame()}, output)
    else:
        print(checkup)
        if output:
            emit_table(checkup.to_frame(), output)
    if not checkup.can_fit:
        raise typer.Exit(1)
