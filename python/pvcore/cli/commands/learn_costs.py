"""`pvcore learn-costs`: the costs behind a log of past allocations."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pvcore import transport
from pvcore._words import counted
from pvcore.cli.options import AsJson, DayFirst, Decimal, Encoding, Output, Sheet, grouped, option
from pvcore.cli.output import emit_json, emit_table, note, progress_bar, protect_inputs

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()


@dataclass
class Inputs:
    log: Annotated[Path, typer.Argument(help="The log: CSV, workbook or Parquet.")]
    criteria: Annotated[
        Path | None, typer.Option(help="A table of from, to and numbers whose weights to learn.")
    ] = None
    criterion: Annotated[
        list[str] | None,
        option("COLUMN", "Weigh this column of --criteria, or of the log.", "--criterion"),
    ] = None
    forbidden: Annotated[
        Path | None, typer.Option(help="A table of from and to: routes that are never open.")
    ] = None
    decision: Annotated[
        str | None, option("COLUMN", "Which decision a line is part of.", "--decision")
    ] = None
    origin: Annotated[str | None, option("COLUMN", "Where a route starts.", "--from")] = None
    destination: Annotated[str | None, option("COLUMN", "Where it ends.", "--to")] = None
    amount: Annotated[str | None, option("COLUMN", "How much went along it.", "--amount")] = None
    decimal: Decimal = None
    day_first: DayFirst = None
    sheet: Sheet = None
    encoding: Encoding = None

    def read(self) -> dict[str, Any]:
        """The arguments of `CostLearner.fit`."""
        common: dict[str, Any] = {"decimal": self.decimal, "encoding": self.encoding, "notes": note}
        common |= {"origin": self.origin, "destination": self.destination}
        in_log = [] if self.criteria else self.criterion or []
        log = transport.read_decisions(
            self.log,
            decision=self.decision,
            amount=self.amount,
            criteria=in_log,
            day_first=self.day_first,
            sheet=self.sheet,
            **common,
        )
        kept = log.columns[len(log.columns) - len(set(in_log)) :]
        arguments: dict[str, Any] = {"plans": log.drop(columns=kept)}
        if self.criteria:
            wanted = self.criterion or None
            arguments["criteria"] = transport.read_routes(self.criteria, wanted, log=log, **common)
        elif in_log:
            arguments["criteria"] = log[["from", "to", *kept]].dropna()
        if self.forbidden:
            routes = transport.read_routes(self.forbidden, [], log=log, **common)
            arguments["forbidden"] = list(routes.itertuples(index=False, name=None))
        return arguments


@app.command("learn-costs")
@grouped
def learn_costs(
    inputs: Inputs,
    method: Annotated[
        Literal["auto", "average", "logistic", "perturbed"], typer.Option(help="How to learn.")
    ] = "auto",
    forgetting: Annotated[
        float, typer.Option(help="The weight that a decision keeps at each later one, like 0.95.")
    ] = 1.0,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Learn the costs behind past allocations.

    The log has a line for each flow, with the columns decision, from, to and amount, in any order.
    Unused supply is a line with an empty `to`, or follows from a supply column. The result is a
    cost matrix with the latest decision's supply and demand, which `pvcore allocate` reads.

    \b
    Examples:
      pvcore learn-costs log.csv -o costs.csv
      pvcore learn-costs log.csv --criteria routes.csv --forgetting 0.95 --json
    """
    protect_inputs(output, inputs.log, inputs.criteria, inputs.forbidden)
    arguments = inputs.read()
    with progress_bar("Learning") as progress:
        learner = transport.CostLearner(method, forgetting=forgetting)
        learner.fit(**arguments, progress=progress)
    flags = learner.undetermined_.stack(future_stack=True)
    undetermined = flags.index[flags].tolist()

    if as_json or (output and output.suffix.lower() == ".json"):
        costs = (
            learner.cost_.rename_axis(index="from", columns="to")
            .stack(future_stack=True)
            .rename("cost")
        )
        names = "method", "strength", "agreement", "weights"
        result = {name: getattr(learner, f"{name}_") for name in names}
        emit_json(result | {"costs": costs.reset_index(), "undetermined": undetermined}, output)
    else:
        emit_table(_matrix(learner, arguments["plans"].attrs["unit"]), output)
    note(_summary(learner, undetermined))


def _matrix(learner: "transport.CostLearner", unit: str | None) -> "pd.DataFrame":
    import pandas as pd

    supply, demand = learner.latest_amounts_
    suffix = f" ({unit})" if unit else ""
    matrix = pd.concat([learner.cost_, supply.rename(f"supply{suffix}")], axis=1)
    if "supply" in demand.index or "demand" in supply.index:
        raise ValueError("a place is named supply or demand; rename it in the log")
    matrix.loc[f"demand{suffix}"] = demand
    return matrix.map(lambda value: float(f"{value:.10g}")).rename_axis(index="from", columns=None)


def _summary(learner: "transport.CostLearner", undetermined: list[tuple[str, str]]) -> str:
    from pvcore.transport.labels import listed

    count = len(learner.log_)
    lines = [f"Learnt from {counted(count, 'decision')} by the {learner.method_} method."]
    if count > 1:
        lines.append(
            f"The costs route {learner.agreement_:.0%} of held-out amounts as was decided."
        )
    if learner.weights_ is not None:
        weights = (f"{name} {weight:.3g}" for name, weight in learner.weights_.items())
        lines.append(f"Weights: {', '.join(weights)}.")
    if undetermined:
        routes = listed([f"{origin} to {destination}" for origin, destination in undetermined])
        lines.append(f"Never or always used, so only bounded on one side: {routes}.")
    return "\n".join(lines)
