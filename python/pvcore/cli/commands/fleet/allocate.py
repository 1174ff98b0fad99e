"""pvcore fleet allocate"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pvcore import pv, report
from pvcore._words import counted
from pvcore.cli.amounts import is_file
from pvcore.cli.fleets.options import Ahead, Workers
from pvcore.cli.options import AsJson, Output, Report, grouped, option
from pvcore.cli.output import aligned, emit_json, emit_table, note, progress_bar
from pvcore.cli.plants import WeatherOptions, with_units, write_report

if TYPE_CHECKING:
    import pandas as pd

    from pvcore.cli.fleets.entries import Entry
    from pvcore.cli.fleets.terms import TimeTables

app = typer.Typer()

_OF_CONSUMERS = ["demand", "received", "shortfall"]


@dataclass(frozen=True)
class Source(Ahead):
    """Where the output comes from: a forecast, or the meters."""

    folder: Annotated[
        Path,
        typer.Argument(
            metavar="MODELS",
            help="The folder from `fleet fit`. With --metered: nothing, or a table of times with "
            "a column for each plant.",
            show_default=False,
        ),
    ] = Path()
    metered: Annotated[
        bool, typer.Option("--metered", help="Share what the plants produced, not a forecast.")
    ] = False
    period: Annotated[
        str | None, option("YYYY-MM", "The month, day or year to settle. [default: the demand's]")
    ] = None
    metered_unit: Annotated[str | None, option("UNIT", "That of the table of plants' output.")] = (
        None
    )

    def check(self, report_file: Path | None) -> None:
        if not self.metered and (self.period or self.metered_unit or self.folder.is_file()):
            raise ValueError("to share what the plants produced, give --metered")
        if self.metered and (self.paths or report_file):
            raise ValueError("--metered takes no weather and writes no --report; see --totals")

    def powers(self, entries: list["Entry"], tables: "TimeTables", workers: Workers) -> Any:
        from pvcore.cli.fleets import meters

        if self.folder.is_dir():
            return meters.from_own_files(entries, workers)
        return meters.from_table(self.folder, self.metered_unit, entries, tables)


@app.command("allocate")
@grouped
def allocate(
    source: Source,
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
    label: Annotated[
        Literal["start", "end"] | None,
        typer.Option(help="What the stamps of the demand, and of a table of output, mark."),
    ] = None,
    scenarios: Annotated[int, typer.Option(min=1, help="How many to draw.")] = 500,
    ties: Annotated[
        Literal["even", "any"], typer.Option(help="even: share alike among equally good plans.")
    ] = "even",
    output: Output = None,
    flows: Annotated[
        Path | None, typer.Option(help="Write each route's expected kWh by time to this file.")
    ] = None,
    totals: Annotated[
        Path | None, typer.Option(help="Write each consumer's kWh and cost for the period here.")
    ] = None,
    report_file: Report = None,
    workers: Workers,
    weather: WeatherOptions,
    as_json: AsJson = False,
) -> None:
    """Share the plants' output among consumers: their forecast, or what was metered.

    Gives, for each time and consumer, the expected kWh received and lacking, the probability of a
    shortfall, and the expected cost. The period's totals go to standard error. A column headed
    hour in the cost table gives the local hour from which each line holds, and one headed capacity
    the most kW on its route.

    With --metered, it settles a past period from the plants' production files, and needs no models.

    \b
    Examples:
      pvcore fleet allocate plants.csv models --demand homes.csv --costs tariffs.csv -o shares.csv
      pvcore fleet allocate plants.csv models --demand school=12,shop=5 --costs 0.12 --json
      pvcore fleet allocate plants.csv --metered --period 2024-06 --demand homes.csv --costs 0.12
    """
    import warnings

    from pvcore.cli.fleets.terms import TimeTables, read_demand, read_tariffs

    source.check(report_file)
    entries, left_out = source.entries(weather)
    inputs = map(Path, filter(is_file, [demand, costs, str(source.folder)]))
    source.protect(entries, [output, flows, totals, report_file], *inputs)
    tariffs = read_tariffs(costs, [x.name for x in entries], left_out, weather)
    zones = {x.site.tz if x.site.tz_given else None for x in entries}
    timed = TimeTables(zones.pop() if len(zones) == 1 else None, label, weather)
    needs = read_demand(demand, unit, tariffs.consumers, timed)
    share: Callable[..., pv.Allocation]
    if source.metered:
        fleet = pv.Fleet({x.name: pv.PlantModel(x.site) for x in entries}, n_jobs=workers.jobs)
        powers = source.powers(entries, timed, workers)
        share = partial(fleet.allocate, powers, period=source.period)
    else:
        forecast = source.forecast(entries, workers)
        share = partial(forecast.allocate, scenarios=scenarios, n_jobs=workers.jobs)
    with progress_bar("Allocating") as progress, warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        result = share(needs, tariffs.cost, capacity=tariffs.capacity, ties=ties, progress=progress)
    for warning in raised:
        note(f"{warning.message}.")

    times = _times(result, source.metered)
    if as_json or (output and output.suffix.lower() == ".json"):
        tables = {"consumers": result.by_consumer(), "plants": result.by_plant()}
        tables |= {"plan": result.plan, "times": times}
        emit_json({"summary": result.summary(), "left_out": left_out} | tables, output)
    else:
        emit_table(times, output)
        note(_settlement(result) if source.metered else _outlook(result))
    if totals:
        emit_table(_in_kwh(result.by_consumer(), _OF_CONSUMERS, source.metered), totals)
    if flows:
        amounts = result.flows.rename_axis("time").stack(["plant", "consumer"], future_stack=True)
        emit_table(
            _in_kwh(amounts[amounts > 0].to_frame("amount"), ["amount"], source.metered), flows
        )
    if report_file:
        page = report.fleet_report(forecast, result, left_out, source.plants.stem)
        write_report(page, report_file)


def _times(result: "pv.Allocation", metered: bool) -> "pd.DataFrame":
    """A row for each time and consumer."""
    import pandas as pd

    columns = {
        "demand": result.demand,
        "received": (result.demand - result.shortfall).clip(lower=0),
        "shortfall": result.shortfall,
        "prob_shortfall": result.shortfall_probability,
        "cost": result.payments,
    }
    if metered:
        del columns["prob_shortfall"]
    table = pd.DataFrame(
        {name: x.rename_axis("time").stack(future_stack=True) for name, x in columns.items()}
    )
    return _in_kwh(table, _OF_CONSUMERS, metered)


def _in_kwh(table: "pd.DataFrame", amounts: list[str], metered: bool) -> "pd.DataFrame":
    """A forecast has few digits that mean anything, but metered rows must add up to the bill."""
    table = table.round(6)
    if metered:
        return table.rename(columns={name: f"{name}_kwh" for name in amounts})
    return with_units(table, "kWh", amounts)


def _outlook(result: "pv.Allocation") -> str:
    summary = aligned(result.summary().round(2))
    return f"Over the period, in kWh but for the cost, with 90 % intervals:\n{summary}"


def _settlement(result: "pv.Allocation") -> str:
    times = result.demand.dropna().index
    span = f"{counted(len(times), 'interval')} from {times[0]:%Y-%m-%d} to {times[-1]:%Y-%m-%d}"
    tables = (aligned(table.round(2)) for table in (result.by_consumer(), result.by_plant()))
    return f"Settled {span}, in kWh but for the money:\n" + "\n\n".join(tables)
