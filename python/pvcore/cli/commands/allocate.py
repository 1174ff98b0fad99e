"""`pvcore allocate`: the cheapest way to ship supply to demand."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pvcore import files, transport
from pvcore.cli.options import AsJson, Decimal, Encoding, Output, Sheet, grouped, option
from pvcore.cli.output import aligned, emit_json, emit_table, note, protect_inputs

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
    decimal: Decimal = None
    sheet: Sheet = None
    encoding: Encoding = None

    def paths(self) -> list[Path]:
        from pvcore.cli.amounts import is_file

        beside = filter(None, (self.supply, self.demand))
        return [self.costs, *map(Path, filter(is_file, beside))]

    def read(self) -> "tuple[pd.DataFrame, pd.Series, pd.Series]":
        from pvcore.transport.reading.costs import Headings, read_costs

        table = files.read_table(
            self.costs, decimal=self.decimal, sheet=self.sheet, encoding=self.encoding
        )
        options = {"supply": self.supply, "demand": self.demand}
        columns = {
            what: options.pop(what)
            for what, given in list(options.items())
            if given and not given.isdecimal() and table.find(given)
        }
        found = read_costs(table, Headings(self.origin, self.destination, self.cost, **columns))
        supply = self._amounts("supply", options.get("supply"), found.supply, found.cost.index)
        demand = self._amounts("demand", options.get("demand"), found.demand, found.cost.columns)
        return found.cost, supply, demand

    def _amounts(self, what: str, given: str | None, found: Any, names: Any) -> "pd.Series":
        from pvcore.cli.amounts import read_amounts

        amounts = read_amounts(given, what, names, self.decimal, self.encoding) if given else found
        if amounts is None:
            raise ValueError(
                f"{self.costs} gives no {what}; add a {'column' if what == 'supply' else 'row'} "
                f"named {what}, or pass --{what} (--{what} 1 gives everyone one unit)"
            )
        if amounts.hasnans:
            raise ValueError(
                f"the {what} of {amounts.isna().idxmax()!r} is empty; write 0 for none"
            )
        return amounts


@app.command("allocate")
@grouped
def allocate(
    inputs: Inputs,
    ties: Annotated[
        Literal["any", "even"], typer.Option(help="even: share alike among equally good plans.")
    ] = "any",
    maximize: Annotated[bool, typer.Option("--maximize", help="Take the costs as gains.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Solve it with cvxpy too.")] = False,
    output: Output = None,
    prices: Annotated[
        Path | None, typer.Option(help="Write the prices and what is left over to this file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Share supply out at least cost.

    The table is a matrix with a supply column and a demand row, or has a line for each route with
    the columns from, to, cost, supply and demand. A route without a cost is not used. The flows go
    to standard output; the total, the prices and what is left over to standard error.

    \b
    Examples:
      pvcore allocate costs.csv
      pvcore allocate costs.csv --supply plants.csv --demand homes.csv --ties even -o flows.csv
      pvcore allocate tasks.xlsx --supply 1 --demand 1 --json
    """
    protect_inputs(output, *inputs.paths())
    protect_inputs(prices, output, *inputs.paths())
    cost, supply, demand = inputs.read()
    solution = transport.solve(cost, supply, demand, ties=ties, maximize=maximize)
    verdict = _cross_check(cost, supply, demand, maximize) if check else None
    flows, places = _flows(solution, cost), _places(solution, supply, demand)

    if as_json or (output and output.suffix.lower() == ".json"):
        names = "cost", "gap", "row_prices", "column_prices", "surplus", "shortfall"
        result = {name: getattr(solution, name) for name in names} | {"flows": flows}
        if verdict is not None:
            result["check"] = asdict(verdict) | {"agrees": verdict.agrees}
        emit_json(result, output)
    else:
        emit_table(flows, output)
        if not prices:
            note(f"\n{aligned(places)}\n")
    if prices:
        emit_table(places, prices)
    note(_summary(solution, cost, maximize))
    if verdict is not None:
        note(str(verdict))
        raise typer.Exit(0 if verdict else 1)


def _cross_check(cost: Any, supply: Any, demand: Any, maximize: bool) -> "transport.CrossCheck":
    try:
        return transport.cross_check(cost, supply, demand, maximize=maximize)
    except ImportError as missing:
        raise ValueError(str(missing)) from None


def _flows(solution: "transport.Solution", cost: "pd.DataFrame") -> "pd.DataFrame":
    flows = solution.to_frame()
    rows, columns = cost.index.get_indexer(flows["from"]), cost.columns.get_indexer(flows["to"])
    flows["unit_cost"] = cost.to_numpy()[rows, columns]
    flows["cost"] = flows["amount"] * flows["unit_cost"]
    return _tidied(flows)


def _places(solution: "transport.Solution", supply: Any, demand: Any) -> "pd.DataFrame":
    import pandas as pd

    def side(name: str, amounts: Any, left_over: Any, prices: Any) -> pd.DataFrame:
        amounts = amounts[prices.index]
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


def _summary(solution: "transport.Solution", cost: "pd.DataFrame", maximize: bool) -> str:
    import numpy as np

    sentences = [f"Total {'gain' if maximize else 'cost'} {solution.cost:.15g}."]
    if surplus := solution.surplus.sum():
        sentences.append(f"Supply of {surplus:.12g} is left over.")
    if shortfall := solution.shortfall.sum():
        sentences.append(f"Demand of {shortfall:.12g} is not met.")
    if forbidden := np.isinf(cost.to_numpy()).sum():
        sentences.append(f"Routes forbidden or without a cost: {forbidden:,} of {cost.size:,}.")
    return " ".join(sentences)
