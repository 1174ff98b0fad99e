"""A forecast as the table that a command prints."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pvcore._units import Quantity, require_unit
from pvcore.cli.controllers import FORMATS
from pvcore.cli.options import option
from pvcore.cli.output import emit_json, emit_table, note
from pvcore.cli.plants import with_units

if TYPE_CHECKING:
    import pandas as pd

    from pvcore.pv.forecast.forecast import Forecast


@dataclass
class Shown:
    daily: Annotated[bool, typer.Option("--daily", help="Give each day's energy.")] = False
    step: Annotated[
        str | None, option("15min|1h|...", "The rows' length, if not the weather's.")
    ] = None
    unit: Annotated[str, option("W|kW|MW", "Of the table; with --daily, Wh, kWh or MWh.")] = "kW"
    level: Annotated[float, typer.Option(help="The probability from lower to upper.")] = 0.9
    quantiles: Annotated[
        str | None, option("LIST", "Add a column for each of these levels, such as 0.1,0.9.")
    ] = None
    below: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AMOUNT", help="Add the probability of less than 2kW, or 15kWh a day."
        ),
    ] = None
    above: Annotated[
        list[str] | None, typer.Option(metavar="AMOUNT", help="Add the probability of more.")
    ] = None
    format: Annotated[
        str | None,
        option("evcc|emhass", "Give the mean power as the JSON that this program reads."),
    ] = None

    def __post_init__(self) -> None:
        """Reads the options, so that a mistake in one is found before any work is done."""
        kinds = (Quantity.POWER, Quantity.ENERGY) if self.daily else (Quantity.POWER,)
        unit = require_unit(self.unit, *kinds, name="--unit")
        self._symbol, self._kilowatts = unit.symbol.removesuffix("h"), unit.size / 1000
        sides = {"below": self.below or [], "above": self.above or []}
        self._limits = [(side, *self._amount(x)) for side in sides for x in sides[side]]
        self._levels = _levels(self.quantiles) if self.quantiles else []
        if self.daily and self.step:
            raise ValueError("give --daily or --step, not both")
        if self.format not in (None, *FORMATS):
            raise ValueError(f"--format must be evcc or emhass, not {self.format!r}")
        if self.format and (self.daily or self._limits or self._levels or self._symbol == "MW"):
            raise ValueError(f"{self.format} takes the mean power in W; only --step can change it")

    def emit(self, power: "Forecast", output: Path | None, as_json: bool) -> None:
        """Prints or writes the forecast."""
        if self.format:
            emit_json(FORMATS[self.format](self._stepped(power)), output)
        else:
            emit_table(self.table(power), output, as_json)

    def table(self, power: "Forecast") -> "pd.DataFrame":
        from pvcore.pv.forecast.days import days_of, still_to_come

        by_day = self.daily or any(unit == "kwh" for *_, unit in self._limits)
        energy = days_of(power) if self.daily else power.energy("D") if by_day else power
        power = self._stepped(power)
        shown = energy if self.daily else power
        table = shown.to_frame(self.level)
        for level in self._levels:
            table[f"q{100 * level:g}"] = shown.quantile(level).to_numpy()
        if self.daily and (rest := still_to_come(power, energy)) is not None:
            table["rest"] = rest
        table /= self._kilowatts
        amounts = list(table)
        for side, amount, unit in self._limits:
            forecast = energy if unit == "kwh" else power
            chance = forecast.prob_below(amount) if side == "below" else forecast.prob_above(amount)
            name = f"prob_{'day_' * (forecast is not shown)}{side}_{amount:g}_{unit}"
            table[name] = chance.reindex(table.index, method="ffill")
        if self.daily and (table := _known_days(table)).index[0].hour > 1:
            note(f"The first row is the rest of its day, from {table.index[0]:%H:%M}.")
        if unknown := table["mean"].isna().sum():
            note(f"{unknown:,} of the rows lack weather, and are left empty.")
        return with_units(table, self._symbol + "h" * self.daily, amounts).rename_axis("time")

    def _stepped(self, power: "Forecast") -> "Forecast":
        return power.resample(self.step) if self.step else power

    def _amount(self, text: str) -> tuple[float, str]:
        """In kW or kWh. A bare number is in the unit of the table."""
        parts = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([kmg]?wh?)?", text.strip().lower())
        if not parts:
            raise ValueError(f"an amount is written like 2.5kW, 800W or 15kWh, not {text!r}")
        if not parts[2]:
            return float(parts[1]) * self._kilowatts, "kwh" if self.daily else "kw"
        unit = require_unit(parts[2].upper(), Quantity.POWER, Quantity.ENERGY)
        if self.daily and not unit.is_energy:
            raise ValueError(
                f"with --daily, amounts are a day's energy, such as 15kWh, not {text!r}"
            )
        return float(parts[1]) * unit.size / 1000, "kwh" if unit.is_energy else "kw"


def _levels(text: str) -> list[float]:
    try:
        items = [item.strip() for item in text.split(",")]
        levels = [float(x[:-1]) / 100 if x.endswith("%") else float(x) for x in items]
        if all(0 < level < 1 for level in levels):
            return levels
    except ValueError:
        pass
    raise ValueError(f"--quantiles takes levels between 0 and 1, such as 0.1,0.5,0.9, not {text!r}")


def _known_days(days: "pd.DataFrame") -> "pd.DataFrame":
    """Without the days at either end that the weather only touches."""
    known = days.dropna(subset="mean").index
    if known.empty:
        raise ValueError("the weather covers no day until sunset")
    return days.loc[known[0] : known[-1]]
