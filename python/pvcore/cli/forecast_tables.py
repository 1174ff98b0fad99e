"""A forecast as the table that a command prints."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from pvcore.cli.output import note
from pvcore.cli.plants import with_units

if TYPE_CHECKING:
    import pandas as pd

    from pvcore.pv.forecast.forecast import Forecast


@dataclass
class Shown:
    daily: Annotated[bool, typer.Option("--daily", help="Give each day's energy in kWh.")] = False
    level: Annotated[float, typer.Option(help="The probability from lower to upper.")] = 0.9
    below: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AMOUNT", help="Add the probability of less than 2kW, or 15kWh a day."
        ),
    ] = None
    above: Annotated[
        list[str] | None, typer.Option(metavar="AMOUNT", help="Add the probability of more.")
    ] = None

    def __post_init__(self) -> None:
        """Reads the amounts, so that a mistake in one is found before any work is done."""
        sides = {"below": self.below or [], "above": self.above or []}
        self._limits = [(side, *_amount(x, self.daily)) for side in sides for x in sides[side]]

    def table(self, power: "Forecast") -> "pd.DataFrame":
        by_day = self.daily or any(unit == "kwh" for *_, unit in self._limits)
        energy = power.energy("D") if by_day else power
        shown = energy if self.daily else power
        table = shown.to_frame(self.level)
        amounts = list(table)
        for side, amount, unit in self._limits:
            forecast = energy if unit == "kwh" else power
            chance = forecast.prob_below(amount) if side == "below" else forecast.prob_above(amount)
            name = f"prob_{'day_' * (forecast is not shown)}{side}_{amount:g}_{unit}"
            table[name] = chance.reindex(table.index, method="ffill")
        table = _known_days(table) if self.daily else table
        if unknown := table["mean"].isna().sum():
            note(f"{unknown:,} of the rows lack weather, and are left empty.")
        return with_units(table, shown.unit, amounts).rename_axis("time")


def _amount(text: str, daily: bool) -> tuple[float, str]:
    """In kW or kWh. A bare number is in the unit of the table."""
    parts = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(?:([km]?)w(h?))?", text.strip().lower())
    if not parts:
        raise ValueError(f"an amount is written like 2.5kW, 800W or 15kWh, not {text!r}")
    number, prefix, hours = parts.groups()
    if prefix is None:
        return float(number), "kwh" if daily else "kw"
    if daily and not hours:
        raise ValueError(f"with --daily, amounts are a day's energy, such as 15kWh, not {text!r}")
    return float(number) * {"": 1, "k": 1e3, "m": 1e6}[prefix] / 1e3, f"kw{hours}"


def _known_days(days: "pd.DataFrame") -> "pd.DataFrame":
    """Without the days at either end that the weather only touches."""
    known = days.dropna(subset="mean").index
    if known.empty:
        raise ValueError("the weather covers no day from sunrise to sunset")
    return days.loc[known[0] : known[-1]]
