"""The consumers' demand and the routes' costs, as files or as typed on the command line."""

import contextlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import pvcore
from pvcore import files, transport
from pvcore._units import ELECTRIC, Quantity, require_unit
from pvcore.cli.amounts import is_file, typed_amounts
from pvcore.cli.output import note
from pvcore.cli.plants import WeatherOptions
from pvcore.pv.reading.options import NothingToReadError
from pvcore.pv.reading.reader import read_columns
from pvcore.transport.reading.amounts import amounts_for
from pvcore.transport.reading.columns import find_column, spelt_as
from pvcore.transport.reading.costs import contents_of, dense
from pvcore.transport.reading.layouts import Headings, is_gain
from pvcore.transport.reading.units import Stated, price_factor

_KW, _KWH = require_unit("kW", Quantity.POWER), require_unit("kWh", Quantity.ENERGY)


class Tariffs(NamedTuple):
    """Each by the hour from which it holds: one number, or a table of plants × consumers."""

    cost: dict[float, Any]  # per kWh
    capacity: dict[float, Any] | None = None  # kW

    @property
    def consumers(self) -> pd.Index:
        return getattr(next(iter(self.cost.values())), "columns", pd.Index([]))


class TimeTables(NamedTuple):
    """How tables of times with a column for each consumer, or each plant, are read."""

    tz: str | None
    label: str | None
    options: WeatherOptions

    def read(self, path: Path, unit: str | None, names: Iterable[str]) -> pd.DataFrame:
        """In kW, by start-labelled time. Every column is someone's, but for remarks and sums."""
        powers = self.read_quietly(path, unit, names)
        note(powers.attrs.pop("reading"))
        return powers

    def read_quietly(self, path: Path, unit: str | None, names: Iterable[str]) -> pd.DataFrame:
        table = files.read_table(path, **self.options.spelling())
        stated = require_unit(unit, *ELECTRIC) if unit else None
        powers, reading = read_columns(table, self.tz, stated, self.label)
        powers.attrs["reading"] = reading
        return powers.set_axis(spelt_as(powers.columns, names), axis="columns")


def read_tariffs(
    given: str, plants: list[str], left_out: list[str], options: WeatherOptions
) -> Tariffs:
    path = Path(given)
    if not is_file(given):
        try:
            return Tariffs({0: float(given)})
        except ValueError:
            raise ValueError(f"--costs {given!r} is no file, and no number such as 0.12") from None
    if path.suffix == ".pvcore":
        learner = pvcore.load(path)
        if not isinstance(learner, transport.CostLearner):
            raise ValueError(f"{path} holds no learnt costs; make some with `pvcore learn-costs`")
        tariffs = Tariffs({0: pd.DataFrame(learner.cost_)})
    else:
        tariffs = _from_table(files.read_table(path, **options.spelling()))
    consumers = [name for cost in tariffs.cost.values() for name in cost.columns]

    def respelt(tables: dict[float, Any]) -> dict[float, Any]:
        return {
            hour: x.set_axis(spelt_as(x.index, plants + left_out))
            .set_axis(spelt_as(x.columns, consumers), axis="columns")
            .drop(left_out, errors="ignore")
            for hour, x in tables.items()
        }

    return Tariffs(respelt(tariffs.cost), tariffs.capacity and respelt(tariffs.capacity))


def read_demand(
    given: str, unit: str | None, consumers: pd.Index, tables: TimeTables
) -> pd.DataFrame | pd.Series:
    """In kW: by start-labelled time and consumer if the file has times, otherwise steady."""
    stated = require_unit(unit, *ELECTRIC, name="--unit") if unit else None
    if is_file(given):
        with contextlib.suppress(NothingToReadError):
            return tables.read(Path(given), unit, consumers)
    spelling = {"decimal": tables.options.decimal, "encoding": tables.options.encoding}
    typed = typed_amounts(given)
    if consumers.empty and isinstance(typed, list):
        raise ValueError("--demand must name the consumers, as in school=12,shop=5")
    steady = amounts_for(typed, "demand", consumers, note, **spelling)
    return _kilowatts(steady._replace(unit=stated or steady.unit), "a demand without times")


def _from_table(table: files.Table) -> Tariffs:
    costs, limits, notes = {}, {}, list[str]()
    for hour, part in _by_hour(table).items():
        found = contents_of(part, Headings(), None, False, notes.append)
        if found.minimum or any(map(is_gain, found.titles)):
            what = found.minimum.name if found.minimum else "a gain"
            raise ValueError(f"{table.source} has {what}, but a fleet takes costs and capacities")
        if unused := [x.name for x in (found.supply, found.demand) if x]:
            notes.append(f"Not used in {table.source}: {', '.join(unused)}.")
        names = found.rows, found.columns
        costs[hour] = dense(found.cost.values, *names) * price_factor(found.cost, _KWH)
        if found.capacity:
            limits[hour] = dense(_kilowatts(found.capacity, "a line's capacity"), *names)
    for text in dict.fromkeys(notes):
        note(text)
    return Tariffs(costs, limits or None)


def _by_hour(table: files.Table) -> dict[float, files.Table]:
    column = find_column(table, ("hour", "from hour"))
    if column is None:
        return {0: table}
    hours = table.numbers(column)
    if (wrong := ~((hours >= 0) & (hours < 24))).any():
        raise ValueError(f"{table.where(int(wrong.argmax()), column)} must be an hour from 0 to 23")
    rest = replace(table, columns={x: cells for x, cells in table.columns.items() if x != column})
    return {hour: rest.take(hours == hour) for hour in np.unique(hours)}


def _kilowatts(power: Stated, what: str) -> Any:
    if power.unit and (power.unit.quantity is not Quantity.POWER or power.unit.is_ambiguous):
        raise ValueError(f"{what} is a steady power in W, kW or MW, not {power.unit.symbol}")
    return power.converted(_KW)
