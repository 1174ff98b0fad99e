"""The consumers' demand and the routes' costs, as files or as typed on the command line."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pvcore
from pvcore import files, transport
from pvcore.cli.amounts import is_file, read_amounts
from pvcore.cli.output import note
from pvcore.cli.plants import WeatherOptions
from pvcore.pv.reading import production
from pvcore.pv.reading.clock import NothingToReadError
from pvcore.pv.reading.headings import Unit, electric_unit, headings_of
from pvcore.pv.reading.rows import Rows
from pvcore.pv.reading.services import recognise
from pvcore.pv.reading.timing import timed
from pvcore.transport.reading.columns import find_column, name_key
from pvcore.transport.reading.costs import read_costs

_UNIT = re.compile(r"(?i)([ _][kmg]?wh?|\s*[(\[（][kmg]? ?wh?[)\]）])$")


def read_tariffs(
    given: str, plants: list[str], left_out: list[str], options: WeatherOptions
) -> dict[float, Any]:
    """By the hour from which each holds: one number, or a table of plants × consumers."""
    path = Path(given)
    if not is_file(given):
        try:
            return {0: float(given)}
        except ValueError:
            raise ValueError(f"--costs {given!r} is no file, and no number such as 0.12") from None
    if path.suffix == ".pvcore":
        learner = pvcore.load(path)
        if not isinstance(learner, transport.CostLearner):
            raise ValueError(f"{path} holds no learnt costs; make some with `pvcore learn-costs`")
        tariffs = {0.0: pd.DataFrame(learner.cost_)}
    else:
        tariffs = _by_hour(files.read_table(path, **options.spelling()))
    consumers = [name for cost in tariffs.values() for name in cost.columns]
    return {
        hour: _spelt(_spelt(cost, plants + left_out, "index"), consumers, "columns").drop(
            left_out, errors="ignore"
        )
        for hour, cost in tariffs.items()
    }


def read_demand(
    given: str, unit: str | None, consumers: pd.Index, tz: str | None, options: WeatherOptions
) -> pd.DataFrame | pd.Series:
    """In kW: by start-labelled time and consumer if the file has times, otherwise steady."""
    size = electric_unit(unit or "")
    if unit and not size:
        raise ValueError(f"--unit must be W, kW, MW, Wh, kWh or MWh, not {unit!r}")
    if is_file(given):
        table = files.read_table(given, **options.spelling())
        try:
            rows = timed([(table, recognise(table))], tz, None).placed()
        except NothingToReadError:
            size = size or electric_unit(" ".join([*table.names, *table.units.values()]))
        else:
            return _spelt(_by_time(rows, size), consumers, "columns")
    if size and size.is_energy:
        raise ValueError(f"a demand without times is a steady power, not {size.symbol}")
    steady = read_amounts(given, "demand", consumers, options.decimal, options.encoding)
    if steady.empty:
        raise ValueError("--demand must name the consumers, as in school=12,shop=5")
    return steady * (size.size / 1000 if size else 1)


def _by_time(rows: Rows, unit: Unit | None) -> pd.DataFrame:
    """Every column is a consumer's, but for remarks and sums."""
    found = [
        production.measure(rows, heading, unit, None)
        for heading in headings_of(rows.table)
        if rows.table.kind(heading.name) is not files.Kind.WORD
        and not files.is_total(_UNIT.sub("", heading.name))
    ]
    if not found:
        raise ValueError(f"{rows.table.source} must have a column for each consumer")
    note(f"Read {rows.table.source}: {rows.pace}; {len(found):,} consumers, such as {found[0]}.")
    names = [_UNIT.sub("", each.heading.name) for each in found]
    return pd.concat([each.frame["power"] for each in found], axis=1, keys=names, sort=True)


def _by_hour(table: files.Table) -> dict[float, pd.DataFrame]:
    column = find_column(table, ("hour", "from hour"))
    if column is None:
        return {0: read_costs(table).cost}
    hours = table.numbers(column)
    if (wrong := ~((hours >= 0) & (hours < 24))).any():
        raise ValueError(f"{table.where(int(wrong.argmax()), column)} must be an hour from 0 to 23")
    rest = replace(table, columns={x: cells for x, cells in table.columns.items() if x != column})
    return {hour: read_costs(rest.take(hours == hour)).cost for hour in np.unique(hours)}


def _spelt(table: pd.DataFrame, names: Iterable[str], axis: str) -> pd.DataFrame:
    """With its labels as among `names`, where they differ only in case or spacing."""
    spellings = {name_key(str(name)): name for name in names}
    return table.rename(lambda name: spellings.get(name_key(str(name)), name), axis=axis)
