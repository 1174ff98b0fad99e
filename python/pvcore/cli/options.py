"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="Write the table to this .csv or .parquet file."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Give the result as JSON, for scripts.")]
Decimal = Annotated[
    str | None,
    typer.Option(metavar=".|,", help="The decimal mark, where the file leaves it open."),
]
DayFirst = Annotated[
    bool | None,
    typer.Option("--day-first/--month-first", help="How to read dates like 01/02/2024."),
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Of text that is not Unicode. [default: cp1252]"),
]
Units = Annotated[
    str | None,
    typer.Option(metavar="LIST", help="Of weather that states none: 'ghi=kW/m2,temp_air=F'."),
]
Location = Annotated[
    str | None, typer.Option(metavar="ID", help="The station, in a weather file with several.")
]
Report = Annotated[
    Path | None, typer.Option("--report", help="Also write a report to this .html file.")
]


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


def pairs(text: str | None) -> dict[str, str]:
    """From "a=x,b" to {"a": "x", "b": "b"}."""
    parts = (item.partition("=") for item in text.split(",")) if text is not None else []
    return {name.strip(): (value or name).strip() for name, _, value in parts}


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Lets a command take a dataclass of options as one parameter. Its fields become options."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: x.annotation for name, x in own.items() if is_dataclass(x.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{member: given.pop(member) for member in members[name]})
        command(**given)

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in members.get(name, {name: own[name]}).values()
    ]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
