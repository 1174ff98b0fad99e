"""`pvcore allocate`: the cheapest way to ship supply to demand."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pvcore import transport
from pvcore._words import counted, number
from pvcore.cli.amounts import is_file, typed_amounts
from pvcore.cli.options import AsJson, Decimal, Encoding, Output, Sheet, grouped, option
from pvcore.cli.output import aligned, emit_json, emit_table, note, progress_bar, protect_inputs

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()

_AMOUNTS = "a file of names and amounts, a column's name, a=3,b=2, or one number for all."


@dataclass
class Inputs:
    costs: Annotated[Path, typer.Argument(help="The cost table: CSV, workbook or Parquet.")]
    supply: Annotated[str | None, option("AMOUNTS", f"Supplies: {_AMOUNTS}", "--supply")] = None
    demand: Annotated[str | None, option("AMOUNTS", "Demands, likewise.", "--demand")] = None
    origin: Annotated[str | None, option("COLUMN", "Where a route starts.", "--from")] = None
    destination: Annotated[str | None, option("COLUMN", "Where it ends.", "--to")] = None
    cost: Annotated[str | None, option("COLUMN", "What one unit costs on it.", "--cost")] = None
    capacity: Annotated[str | None, option("COLUMN", "The most it takes.", "--capacity")] = None
    minimum: Annotated[str | None, option("COLUMN", "The least it takes.", "--minimum")] = None
    maximize: Annotated[
        bool | None,
        typer.Option("--maximize/--minimize", help="Gains or costs. [default: as they are headed]"),
    ] = None
    decimal: Decimal = None
    sheet: Sheet = None
    encoding: Encoding = None

    def paths(self) -> list[Path]:
        beside = filter(None, (self.supply, self.demand))
        return [self.costs, *map(Path, filter(is_file, beside))]

    def read(self) -> "transport.CostTable":
        options = asdict(self) | {x: typed_amounts(getattr(self, x)) for x in ("supply", "demand")}
        return transport.read_costs(options.pop("costs"), **options, notes=note)


@app.command("allocate")
@grouped
def allocate(
    inputs: Inputs,
    ties: Annotated[
        Literal["any", "even"], typer.Option(help="even: share alike among equally good plans.")
    ] = "any",
    check: Annotated[bool, typer.Option("--check", help="Solve it with cvxpy too.")] = False,
    output: Output = None,
    prices: Annotated[
        Path | None, typer.Option(help="Write the prices and what is left over to this file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Share supply out at least cost.

    The table is a matrix with a supply column and a demand row, or has a line for each route with
    the columns from, to, cost, supply and demand, and perhaps capacity and minimum. A route
    without a cost is not used. The flows go to standard output; the total, the prices and what is
    left over to standard error.

    \b
    Examples:
      pvcore allocate costs.csv
      pvcore allocate costs.csv --supply plants.csv --demand homes.csv --ties even -o flows.csv
      pvcore allocate tasks.xlsx --supply 1 --demand 1 --json
    """
    protect_inputs(output, *inputs.paths())
    protect_inputs(prices, output, *inputs.paths())
    table = inputs.read()
    with progress_bar("Solving") as progress:
        solution = table.solve(ties=ties, progress=progress)
    verdict = _cross_check(table) if check else None
    flows, places = _flows(solution, table), _places(solution, table.supply, table.demand)

    if as_json or (output and output.suffix.lower() == ".json"):
        names = "cost", "gap", "row_prices", "column_prices", "surplus", "shortfall"
        result = {name: getattr(solution, name) for name in names} | {"flows": flows}
        result |= {"maximize": table.maximize, "unit": table.unit}
        if verdict is not None:
            result["check"] = asdict(verdict) | {"agrees": verdict.agrees}
        emit_json(result, output)
    else:
        emit_table(flows, output)
        if not prices:
            note(f"\n{aligned(places)}\n")
    if prices:
        emit_table(places, prices)
    note(_summary(solution, table))
    if verdict is not None:
        note(str(verdict))
        raise typer.Exit(0 if verdict else 1)


def _cross_check(table: "transport.CostTable") -> "transport.CrossCheck":
    try:
        return transport.cross_check(**table.arguments)
    except ImportError as missing:
        raise ValueError(str(missing)) from None


def _flows(solution: "transport.Solution", table: "transport.CostTable") -> "pd.DataFrame":
    flows = solution.to_frame()
    rows, columns = table.rows.get_indexer(flows["from"]), table.columns.get_indexer(flows["to"])
    costs = table.cost if _is_sparse(table) else table.cost.to_numpy()
    flows["unit_cost"] = costs[rows, columns] if len(flows) else 0.0
    flows["cost"] = flows["amount"] * flows["unit_cost"]
    return _tidied(flows)


def _places(solution: "transport.Solution", supply: Any, demand: Any) -> "pd.DataFrame":
    import pandas as pd

    def side(name: str, amounts: Any, left_over: Any, prices: Any) -> pd.DataFrame:
        return (
            pd.DataFrame({"side": name, "amount": amounts, "left_over": left_over, "price": prices})
            .rename_axis("name")
            .reset_index()
        )

    rows = side("supply", supply, solution.surplus, solution.row_prices)
    columns = side("demand", demand, solution.shortfall, solution.column_prices)
    return _tidied(pd.concat([rows, columns], ignore_index=True))


def _tidied(frame: "pd.DataFrame") -> "pd.DataFrame":
    """Without the noise in a fraction's last digits, and with whole numbers as such."""
    for name, values in frame.select_dtypes(float).items():
        whole = ((values == values.round()) & (values.abs() <= 2**53)).all()
        frame[name] = (
            values.astype("int64") if whole else values.map("{:.12g}".format).astype(float)
        )
    return frame


def _summary(solution: "transport.Solution", table: "transport.CostTable") -> str:
    import numpy as np

    unit = f" {table.unit}" if table.unit else ""
    sentences = [f"Total {'gain' if table.maximize else 'cost'} {number(solution.cost, 12)}."]
    if surplus := solution.surplus.sum():
        sentences.append(f"Supply of {number(surplus, 12)}{unit} is left over.")
    if shortfall := solution.shortfall.sum():
        sentences.append(f"Demand of {number(shortfall, 12)}{unit} is not met.")
    costs = table.cost.data if _is_sparse(table) else table.cost.to_numpy()
    routes = len(table.rows) * len(table.columns)
    if forbidden := routes - np.isfinite(costs).sum():
        sentences.append(f"Routes forbidden or without a cost: {forbidden:,} of {routes:,}.")
    if table.capacity is not None:
        limited = counted(np.isfinite(table.capacity.data).sum(), "route has", "routes have")
        sentences.append(f"{limited} a capacity.")
    if table.minimum is not None:
        limited = counted((table.minimum.data > 0).sum(), "route has", "routes have")
        sentences.append(f"{limited} a minimum.")
    return " ".join(sentences)


def _is_sparse(table: "transport.CostTable") -> bool:
    return hasattr(table.cost, "nnz")
