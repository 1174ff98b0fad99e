"""The arguments and options that the fleet commands share."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pvcore import pv
from pvcore.cli.output import note, protect_inputs
from pvcore.cli.plants import Days, ProductionOptions, WeatherOptions

if TYPE_CHECKING:
    from pvcore.cli.fleets.entries import Entry


Plants = Annotated[
    Path, typer.Argument(metavar="PLANTS", help="The table of plants: name, lat, lon and files.")
]
Models = Annotated[Path, typer.Argument(metavar="MODELS", help="The folder from `fleet fit`.")]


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
    folder: Models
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
    days: Days = None

    def entries(self, options: WeatherOptions) -> tuple[list["Entry"], list[str]]:
        """The plants to forecast, and the names of the others."""
        from pvcore.cli.fleets.entries import read_entries
        from pvcore.transport.reading.columns import name_key

        kept = {
            name_key(x.name): x for x in read_entries(self.plants, ProductionOptions(), options)
        }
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
        if not weather:
            entries = jobs.with_forecasts(entries, self.folder, self.days)
        job = partial(jobs.predict_plant, folder=self.folder.absolute(), weather=weather)
        done = {
            x.name: x
            for x in jobs.run("Forecasting", job, entries, workers.jobs, workers.scheduler)
        }
        outcomes = [done[entry.name] for entry in entries]
        if failures := {x.name: x.failure for x in outcomes if x.failure is not None}:
            hint = "; to do without a plant, give --without NAME" * (len(failures) < len(entries))
            raise ValueError(failures_in_words(failures) + hint)
        forecast = pv.FleetForecast({x.name: x.result for x in outcomes}, {})
        for text in forecast.notes:
            note(text)
        return forecast
