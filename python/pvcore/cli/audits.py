"""What the commands that audit print: the days, the verdict, the books and the largest losses."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pvcore import pv
from pvcore.cli.output import emit_json, emit_table, note
from pvcore.cli.plants import with_units

if TYPE_CHECKING:
    import pandas as pd

Level = Annotated[
    float, typer.Option(help="Flag a day with no plain cause if its probability is under this.")
]

_MOST_NOTED = 5  # runs of losses
_SHARES = ["ratio", "availability"]


def in_kwh(table: "pd.DataFrame") -> "pd.DataFrame":
    """Any of an audit's tables, with the unit in the names of its amounts."""
    amounts = [x for x in table.select_dtypes(float) if x not in (*_SHARES, "probability")]
    return with_units(table, "kWh", amounts).round(dict.fromkeys(_SHARES, 4))


def emit_audit(
    days: "pd.DataFrame",
    verdict: str,
    tables: dict[str, "pd.DataFrame"],
    output: Path | None,
    as_json: bool,
) -> None:
    """The first of `tables` is the result; JSON has them all. The summary goes to the notes."""
    from pvcore.pv.evaluation.verdicts import CAUSE_NAMES, account, period, unit_of

    runs, lines, unit = pv.losses(days), account(days), unit_of(days)
    if as_json:
        books = in_kwh(pv.balance(days).to_frame().T).iloc[0]
        shown = {name: in_kwh(table) for name, table in (tables | {"losses": runs}).items()}
        emit_json({"verdict": verdict, "books": books} | shown, output)
    else:
        emit_table(in_kwh(next(iter(tables.values()))), output)
    for text in [*days.attrs.get("notes", []), verdict]:
        note(text)
    for at, (name, kwh) in enumerate(lines.items()):
        note(f"{' =+'[min(at, 2)]} {name:<32}{unit.text(kwh):>14}")
    if len(runs):
        note("The largest losses, with their 90 % intervals:")
    for _, run in runs.nlargest(_MOST_NOTED, "lost").iterrows():
        where = ", ".join([*map(str, run[days.index.names[:-1]]), period(run[["first", "last"]])])
        bounds = " to ".join(unit.cell(run[x], "0") for x in ("lost_lower", "lost_upper"))
        note(f"  {where}: {unit.text(run['lost'])}, {CAUSE_NAMES[run['cause']]} ({bounds})")
