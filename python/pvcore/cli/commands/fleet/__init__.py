"""pvcore fleet: a module for each of its commands."""

import typer

from pvcore.cli.commands.fleet import allocate, audit, fit, predict

app, fleet = typer.Typer(), typer.Typer()
app.add_typer(fleet, name="fleet", help="Forecast and audit many plants, and share their output.")
for command in (fit, predict, audit, allocate):
    fleet.add_typer(command.app)
