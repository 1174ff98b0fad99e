"""What one table holds, whether it is wide or long, and the line that says so."""

import functools
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from pvcore.files import plain
from pvcore.pv.reading import production, splitting, weather
from pvcore.pv.reading.clock import NothingToReadError
from pvcore.pv.reading.headings import Heading, Unit
from pvcore.pv.reading.rows import Rows
from pvcore.pv.reading.timing import Timed
from pvcore.pv.stamps import DAY


@dataclass(frozen=True)
class Wishes:
    """What the caller has settled."""

    columns: Sequence[str] | None
    unit: Unit | None
    counter: bool | None
    label: str | None
    inputs: Mapping[str, str] | None


@dataclass(frozen=True)
class Part:
    source: str
    frame: pd.DataFrame
    summary: str
    label_stated: bool


@dataclass(frozen=True)
class _Content:
    frame: pd.DataFrame
    rows: Rows
    phrases: list[str]


def interpret(whole: Timed, wishes: Wishes, service: str) -> Part:
    if groups := splitting.series(whole.table, whole.stamps):
        content = _of_series(
            {name: whole.take(rows, table) for name, (table, rows) in groups.items()}, wishes
        )
    else:
        content = _of_plant(whole, wishes)
    frame, rows, source = content.frame, content.rows, whole.table.source
    if not len(frame):
        raise ValueError(f"{source} has too few readings")
    stamps = {"start": "starts", "end": "ends", "instant": "instants"}[rows.label]
    zone = f"in {whole.zone}" if whole.stamps.tz is None else "with offsets"
    phrases = [
        f"{len(frame):,} rows from {frame.index[0]:%Y-%m-%d} to {frame.index[-1]:%Y-%m-%d}",
        f"{rows.pace}, stamps {zone} taken as {stamps}",
        *content.phrases,
    ]
    if rows.repeats:
        phrases.append(f"rows that repeat a time merged ({rows.repeats:,})")
    if rows.coded:
        phrases.append(f"{sum(rows.coded.values()):,} codes like -9999 taken as missing")
    origin = f"{source} ({service})" if service else source
    return Part(source, frame, f"Read {origin}: {'; '.join(phrases)}.", whole.label is not None)


def _of_series(series: dict[str, Timed], wishes: Wishes) -> _Content:
    """A long table: the production that is asked for or plain to see, and any weather."""
    first = next(iter(series.values())).table
    single = {
        name: Heading.of(name, x.table.units[name])
        for name, x in series.items()
        if name in x.table.units
    }
    likely = [each.name for each in production.likeliest(list(single.values()), wishes.unit)]
    rest = [heading for name, heading in single.items() if name not in likely]
    known, _ = weather.identify(rest, beside_production=False)
    if wishes.columns is not None:
        chosen = [_named(name, list(series), first.source) for name in wishes.columns]
    else:
        chosen = likely or ([] if known else list(series))
        if len(chosen) > 1:
            raise production.several(first.source, chosen)
    found = [
        _of_plant(series[name], replace(wishes, columns=[name] if single else None))
        for name in chosen
    ]
    frames = [each.frame for each in found]
    if len(frames) > 1:
        frames = [splitting.add_up(frames, found[0].rows.step)]
    for name, heading in known.items():
        if wishes.inputs is None or name in wishes.inputs:
            only = Wishes([], None, None, wishes.label, {name: heading.name})
            found.append(_of_device(series[heading.name], only))
            frames.append(found[-1].frame)
    if not found:
        raise NothingToReadError(f"{first.source} has none of the weather that is wanted")
    phrases = [phrase for each in found for phrase in each.phrases]
    return _Content(pd.concat(frames, axis=1, sort=True), found[0].rows, phrases)


def _named(name: str, names: list[str], source: str) -> str:
    for own in names:
        if plain(own) == plain(name):
            return own
    raise ValueError(f"{source} has no rows of {name!r}; it has {', '.join(map(repr, names[:20]))}")


def _of_plant(whole: Timed, wishes: Wishes) -> _Content:
    devices = splitting.devices(whole.table, whole.stamps)
    if not devices:
        content = _of_device(whole, wishes)
        if "power" in content.frame:
            splitting.require_one_device(content.rows.table, content.rows.stamps)
        return content
    found = [_of_device(whole.take(rows), wishes, may_be_empty=True) for rows in devices]
    found = [each for each in found if "power" in each.frame] or [_of_device(whole, wishes)]
    if len(found) == 1:
        return found[0]
    frame = splitting.add_up([each.frame for each in found], found[0].rows.step)
    first, *others = found[0].phrases
    return _Content(frame, found[0].rows, [f"{first}, summed over {len(found)} devices", *others])


def _of_device(timed: Timed, wishes: Wishes, may_be_empty: bool = False) -> _Content:
    rows = timed.placed()
    if wishes.label:
        rows.label = wishes.label
    elif (
        not timed.label
        and rows.step < DAY
        and len(rows.headings) > 1
        and production.has_counter(rows)
    ):
        rows.label = "end"  # a logger stamps a row when it reads its counter
    outputs = _outputs(rows, wishes)
    taken = [each.heading for each in outputs] + production.likeliest(rows.headings, None)
    columns, phrases = weather.read_weather(rows, taken, wishes.inputs)
    phrases = [f"weather: {', '.join(phrases)}"] if phrases else []
    if outputs:
        total = functools.reduce(operator.add, (each.frame for each in outputs))
        columns |= {"power": total["power"], "energy": total["energy"]}
        phrases.insert(0, " plus ".join(map(str, outputs)))
    if not columns and wishes.columns == []:
        wanted = " and no ".join(wishes.inputs or ["column that is plainly weather"])
        raise NothingToReadError(
            f"{rows.table.source} has no {wanted}; name its columns with --inputs ghi=NAME "
            '(inputs={"ghi": NAME} in Python)'
        )
    if not columns and not may_be_empty:
        raise _nothing_plain(rows)
    return _Content(pd.DataFrame(columns, copy=False), rows, phrases)


def _nothing_plain(rows: Rows) -> NothingToReadError:
    if not rows.headings:
        return NothingToReadError(f"{rows.table.source} has no numbers beside its times")
    return NothingToReadError(
        f"{rows.table.source} has no column that is plainly production or weather, among "
        f"{', '.join(repr(each.name) for each in rows.headings[:20])}; name the production with "
        "--column and --unit, or the weather with --inputs (column=, unit= and inputs= in Python)"
    )


def _outputs(rows: Rows, wishes: Wishes) -> list[production.Production]:
    if wishes.columns is not None:
        headings = [production.by_name(rows, name) for name in wishes.columns]
        return [production.measure(rows, x, wishes.unit, wishes.counter) for x in headings]
    return list(filter(None, [production.choose(rows, wishes.unit, wishes.counter)]))
