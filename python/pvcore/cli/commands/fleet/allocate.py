"""pvcore fleet allocate"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pvcore import pv, report
from pvcore.cli.fleets.options import Ahead, Workers
from pvcore.cli.options import AsJson, Output, Report, grouped
from pvcore.cli.output import aligned, emit_json, emit_table, note, progress_bar
from pvcore.cli.plants import WeatherOptions, with_units, write_report

if TYPE_CHECKING:
    import pandas as pd


app = typer.Typer()


@app.command("allocate")
@grouped
def allocate(
    ahead: Ahead,
    *,
    demand: Annotated[
        str,
        typer.Option(
            metavar="FILE|LIST",
            help="A table of times with a column for each consumer, or steady kW such as a=3,b=2.",
        ),
    ],
    costs: Annotated[
        str,
        typer.Option(
            metavar="FILE|NUMBER",
            help="Per kWh: a table as for `allocate`, a model from `learn-costs`, or a number.",
        ),
    ],
    unit: Annotated[
        str | None, typer.Option(metavar="W|kW|MW|Wh|kWh|MWh", help="The demand's unit.")
    ] = None,
    scenarios: Annotated[int, typer.Option(min=1, help="How many to draw.")] = 500,
    ties: Annotated[
        Literal["even", "any"], typer.Option(help="even: share alike among equally good plans.")
    ] = "even",
    output: Output = None,
    flows: Annotated[
        Path | None, typer.Option(help="Write each route's expected kWh by time to this file.")
    ] = None,
    report_file: Report = None,
    workers: Workers,
    weather: WeatherOptions,
    as_json: AsJson = False,
) -> None:
    """Share the plants' output among consumers.

    Gives, for each time and consumer, the expected kWh received and lacking, the probability of a
    shortfall, and the expected cost. The period's totals go to standard error. A column headed
    hour in the cost table gives the local hour from which each line holds.

    \b
    Examples:
      pvcore fleet allocate plants.csv models --demand homes.csv --costs tariffs.csv -o shares.csv
      pvcore fleet allocate plants.csv models --demand school=12,shop=5 --costs 0.12 --json
    """
    import warnings

    from pvcore.cli.amounts import is_file
    from pvcore.cli.fleets.terms import read_demand, read_tariffs

    entries, left_out = ahead.entries(weather)
    ahead.protect(
        entries, [output, flows, report_file], *map(Path, filter(is_file, [demand, costs]))
    )
    tariffs = read_tariffs(costs, [x.name for x in entries], left_out, weather)
    if tariffs.capacity:  # INTERIM
        raise ValueError("the table limits its routes, which the solver cannot heed")
    consumers = tariffs.consumers
    zones = {x.site.tz if x.site.tz_given else None for x in entries}
    needs = read_demand(demand, unit, consumers, zones.pop() if len(zones) == 1 else None, weather)
    forecast = ahead.forecast(entries, workers)
    with progress_bar("Allocating") as progress, warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        result = forecast.allocate(
            needs,
            tariffs.cost,
            scenarios=scenarios,
            ties=ties,
            n_jobs=workers.jobs,
            progress=progress,
        )
    for warning in raised:
        note(f"{warning.message}.")

    if as_json or (output and output.suffix.lower() == ".json"):
        tables = {"consumers": result.by_consumer(), "plan": result.plan, "times": _times(result)}
        emit_json({"summary": result.summary(), "left_out": left_out} | tables, output)
    else:
        emit_table(_times(result), output)
        summary = aligned(result.summary().round(2))
        note(f"Over the period, in kWh but for the cost, with 90 % intervals:\n{summary}")
    if flows:
        amounts = result.flows.rename_axis("time").stack(["plant", "consumer"])
        emit_table(with_units(amounts[amounts > 0].to_frame("amount"), "kWh", ["amount"]), flows)
    if report_file:
        write_report(
            report.fleet_report(forecast, result, left_out, ahead.plants.stem), report_file
        )


def _times(result: "pv.Allocation") -> "pd.DataFrame":
    """A row for each time and consumer."""
    import pandas as pd

    columns = {
        "demand": result.demand,
        "received": (result.demand - result.shortfall).clip(lower=0),
        "shortfall": result.shortfall,
        "prob_shortfall": result.shortfall_probability,
        "cost": result.payments.round(6),
    }
    table = pd.DataFrame({name: x.rename_axis("time").stack() for name, x in columns.items()})
    return with_units(table, "kWh", ["demand", "received", "shortfall"])
