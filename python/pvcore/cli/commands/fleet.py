"""pvcore fleet fit | predict | allocate"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pvcore import pv, report
from pvcore.cli.forecast_tables import Shown
from pvcore.cli.options import AsJson, Output, Report, grouped
from pvcore.cli.output import aligned, emit_json, emit_table, note, progress_bar, protect_inputs
from pvcore.cli.plants import ProductionOptions, WeatherOptions, with_units, write_report

if TYPE_CHECKING:
    import pandas as pd

    from pvcore.cli.fleets.roster import Entry

app, fleet = typer.Typer(), typer.Typer()
app.add_typer(fleet, name="fleet", help="Forecast many plants, and share their output.")

Plants = Annotated[
    Path, typer.Argument(metavar="PLANTS", help="The table of plants: name, lat, lon and files.")
]


@dataclass(frozen=True)
class Workers:
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Workers; all cores if not given.")
    ] = None
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask cluster whose workers see the same files."),
    ] = None


@dataclass(frozen=True)
class Ahead:
    """The fitted plants, and the weather to forecast them from."""

    plants: Plants
    folder: Annotated[Path, typer.Argument(metavar="MODELS", help="The folder from `fleet fit`.")]
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="WEATHER",
            help="The weather ahead for all plants, in place of the table's forecast column.",
        ),
    ] = None
    without: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave this plant out.")
    ] = None

    def entries(self, options: WeatherOptions) -> tuple[list["Entry"], list[str]]:
        """The plants to forecast, and the names of the others."""
        from pvcore.cli.cost_tables import name_key
        from pvcore.cli.fleets.roster import read_roster

        kept = {name_key(x.name): x for x in read_roster(self.plants, ProductionOptions(), options)}
        if unknown := [name for name in self.without or [] if name_key(name) not in kept]:
            raise ValueError(f"{self.plants} has no plant {unknown[0]!r}")
        left_out = [kept.pop(key).name for key in dict.fromkeys(map(name_key, self.without or []))]
        if not kept:
            raise ValueError("--without leaves no plant")
        if left_out:
            note(f"Left out: {', '.join(left_out)}.")
        return list(kept.values()), left_out

    def protect(self, entries: list["Entry"], outputs: list[Path | None], *others: Path) -> None:
        inputs = {self.plants, *(self.paths or []), *others}
        inputs |= {path for x in entries for path in (*x.files.values(), x.model_file(self.folder))}
        for count, output in enumerate(outputs):
            protect_inputs(output, *inputs, *outputs[:count])

    def forecast(self, entries: list["Entry"], workers: Workers) -> "pv.FleetForecast":
        from pvcore.cli.fleets import jobs
        from pvcore.pv.fleets.workers import failures_in_words

        weather = [path.absolute() for path in self.paths or []]
        job = partial(jobs.predict_plant, folder=self.folder.absolute(), weather=weather)
        done = {
            x.name: x
            for x in jobs.run("Forecasting", job, entries, workers.jobs, workers.scheduler)
        }
        outcomes = [done[entry.name] for entry in entries]
        if failures := {x.name: x.failure for x in outcomes if x.failure is not None}:
            hint = "; to do without a plant, give --without NAME" * (len(failures) < len(entries))
            raise ValueError(failures_in_words(failures) + hint)
        return pv.FleetForecast({x.name: x.result for x in outcomes}, {})


@fleet.command("fit")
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
    forecast, tz, tilt, azimuth, capacity, and reading options such as unit. Files are found from
    the table's folder. Each plant is saved as it finishes. Run it again to go on after an
    interruption, or to refit the plants whose files or settings have changed.

    \b
    Examples:
      pvcore fleet fit plants.csv -o models
      pvcore fleet fit plants.csv -o /mnt/fleet/models --scheduler tcp://scheduler:8786
    """
    import pandas as pd

    from pvcore.cli.fleets import jobs
    from pvcore.cli.fleets.roster import read_roster
    from pvcore.pv.fleets.workers import failures_in_words

    entries = read_roster(plants, production, weather)
    folder.mkdir(parents=True, exist_ok=True)
    job, rows, failures = partial(jobs.fit_plant, folder=folder.absolute()), {}, {}
    for name, fitted, failure in jobs.run("Fitting", job, entries, workers.jobs, workers.scheduler):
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


@fleet.command("predict")
@grouped
def predict(
    ahead: Ahead,
    *,
    output: Output = None,
    each: Annotated[
        Path | None, typer.Option(help="Write each plant's own forecast to this file.")
    ] = None,
    report_file: Report = None,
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

    entries, left_out = ahead.entries(weather)
    ahead.protect(entries, [output, each, report_file])
    forecast = ahead.forecast(entries, workers)
    emit_table(shown.table(forecast.total), output, as_json)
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


@fleet.command("allocate")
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

    import pandas as pd

    from pvcore.cli.amounts import is_file
    from pvcore.cli.fleets.terms import read_demand, read_tariffs

    entries, left_out = ahead.entries(weather)
    ahead.protect(
        entries, [output, flows, report_file], *map(Path, filter(is_file, [demand, costs]))
    )
    tariffs = read_tariffs(costs, [x.name for x in entries], left_out, weather)
    consumers = getattr(next(iter(tariffs.values())), "columns", pd.Index([]))
    zones = {x.site.tz if x.site.tz_given else None for x in entries}
    needs = read_demand(demand, unit, consumers, zones.pop() if len(zones) == 1 else None, weather)
    forecast = ahead.forecast(entries, workers)
    with progress_bar("Allocating") as progress, warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        result = forecast.allocate(
            needs, tariffs, scenarios=scenarios, ties=ties, n_jobs=workers.jobs, progress=progress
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
