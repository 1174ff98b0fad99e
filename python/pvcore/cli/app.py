"""Gathers the commands, and turns a user's mistake into one sentence and exit status 2."""

import importlib
import io
import sys
from typing import Annotated, NoReturn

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


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # as in a file from -o, whatever the locale
    try:
        status = app(arguments or ["--help"], prog_name="pvcore", standalone_mode=False)
    except typer.TyperException as misuse:
        command = getattr(getattr(misuse, "ctx", None), "command_path", "pvcore")
        _stop(f"{misuse.format_message().rstrip('.')} (see {command} --help)")
    except OSError as failure:
        _stop(f"{failure.filename}: {failure.strerror}" if failure.filename else str(failure))
    except ValueError as mistake:
        _stop(str(mistake))
    except MemoryError:
        _stop("there is not enough memory for input of this size")
    sys.exit(status or 0)


def _stop(message: str) -> NoReturn:
    print("pvcore:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(2)
