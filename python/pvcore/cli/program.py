"""Gathers the commands."""

import importlib
from typing import Annotated

import typer

import pvcore

# In the order of a day's work, for --help.
_COMMANDS = "demo check fit predict audit backtest fleet allocate learn_costs compare panel"

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help, which need not wait for rich to load
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        print("pvcore", pvcore.__version__)
        raise typer.Exit


@app.callback()
def _pvcore(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Forecast solar plants with honest intervals, and share supply at least cost.

    Start with `pvcore demo`. `pvcore COMMAND --help` has examples.
    """


for _name in _COMMANDS.split():
    app.add_typer(importlib.import_module(f"pvcore.cli.commands.{_name}").app)
