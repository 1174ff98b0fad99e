"""pvcore fleet: a module for each of its commands."""

import typer

from pvcore.cli.commands.fleet import allocate, fit, predict

app, fleet = typer.Typer(), typer.Typer()
app.add_typer(fleet, name="fleet", help="Forecast many plants, and share their output.")
for command in (fit, predict, allocate):
    fleet.add_typer(command.app)
