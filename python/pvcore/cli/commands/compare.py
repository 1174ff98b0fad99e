"""pvcore compare"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pvcore import files, learn
from pvcore._words import counted
from pvcore.cli.options import AsJson, Decimal, Encoding, Output, Sheet
from pvcore.cli.output import emit_table, note, progress_bar, protect_inputs

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()


@app.command("compare")
def compare(
    path: Annotated[Path, typer.Argument(metavar="TABLE", help="A row per case.")],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Not an input; may be repeated.")
    ] = None,
    models: Annotated[
        str | None, typer.Option(metavar="LIST", help="Only these, such as 'forest,stacked'.")
    ] = None,
    ordered: Annotated[
        bool, typer.Option("--ordered", help="Test on the last rows, as a time series needs.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="For the split and models.")] = 0,
    output: Output = None,
    as_json: AsJson = False,
    decimal: Decimal = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Compare ten regressors on any table.

    Trains pvcore's six and scikit-learn's decision tree, Gaussian process, random forest and
    quadratic SVM on three quarters of the rows. Gives their R², RMSE and the coverage of their 90 %
    intervals on the rest, with the training time and the rows predicted a second.

    \b
    Examples:
      pvcore compare buildings.csv --target heating --ignore cooling
      pvcore compare hours.xlsx --target power --ordered --models forest,stacked
    """
    protect_inputs(output, path)
    cases = files.read_table(path, decimal=decimal, sheet=sheet, encoding=encoding)
    X, y = _read_cases(cases, target, ignore or [])
    names = models and [name.strip().lower() for name in models.split(",")]
    with progress_bar("Comparing") as progress:
        table = learn.compare(
            X, y, models=names or None, ordered=ordered, random_state=seed, progress=progress
        )
    offered, tested = table.attrs["train_rows"], table.attrs["test_rows"]
    note(f"Trained on {offered:,} rows and tested on {tested:,} others.")
    for name, rows in table["train_rows"][table["train_rows"] < offered].items():
        note(f"To save time, {name} trained on a random {rows:,} of them.")
    for column, digits in {"rmse": 4, "train_seconds": 3, "rows_per_second": 3}.items():
        table[column] = [float(f"{value:.{digits}g}") for value in table[column]]
    table = table.round({"r2": 5, "coverage": 3}).astype({"rows_per_second": int})
    emit_table(table, output, as_json)


def _read_cases(
    table: "files.Table", target: str, ignored: list[str]
) -> tuple["pd.DataFrame", "pd.Series"]:
    """The inputs and the target of the rows that have one."""
    import pandas as pd

    target = table.require(target)
    y = _numbers(table, target)
    unwanted = {target, *map(table.require, ignored)}
    if table.has_header and table.names[0] == "column 1":
        unwanted.add("column 1")  # the row numbers that pandas and R write under no name
    columns = {name: _input(table, name) for name in table.names if name not in unwanted}
    inputs = {name: column for name, column in columns.items() if column is not None}
    if not inputs:
        raise ValueError(f"{table.source} has no column to predict {target!r} from")
    note(f"Predicting {target} from {', '.join(inputs)}.")

    known = y.notna()
    if not known.all():
        note(f"Left out {counted((~known).sum(), 'row')} with no {target}.")
    return pd.DataFrame(inputs)[known], y[known]


def _input(table: "files.Table", name: str) -> "pd.Series | None":
    """Numbers or words; None for a column that is neither, such as one of times."""
    import pandas as pd

    if table.is_numeric(name):
        return _numbers(table, name)
    if table.kind(name) is files.Kind.WORD:
        words = pd.Series(table.text(name))
        return words.map({word: files.plain(word) for word in words.unique()}).astype("category")
    if table.kind(name) is not files.Kind.EMPTY:
        note(f"Left out {name!r}: neither numbers nor words.")
    return None


def _numbers(table: "files.Table", name: str) -> "pd.Series":
    import pandas as pd

    values = pd.Series(table.numbers(name))
    infinite = values.abs() == float("inf")
    if infinite.any():
        raise ValueError(f"{table.where(infinite.idxmax(), name)} is infinite; empty or correct it")
    return values
