"""What one table holds, whether it is wide or long, and the line that says so."""

from dataclasses import dataclass, field, replace

import pandas as pd

from pvcore._words import counted
from pvcore.files import Kind
from pvcore.pv.reading import long_tables, weather
from pvcore.pv.reading import vocabulary as words
from pvcore.pv.reading.headings import Heading, heading_of, headings_of, matching
from pvcore.pv.reading.options import (
    NothingToReadError,
    ReadOptions,
    TooFewRowsError,
    listed,
    several_locations,
)
from pvcore.pv.reading.production import choice, evidence, sums
from pvcore.pv.reading.production.measuring import Production
from pvcore.pv.reading.stated_units import with_units_of_rows
from pvcore.pv.reading.times.dating import DatedTable
from pvcore.pv.reading.times.rows import Rows
from pvcore.pv.stamps import DAY


@dataclass(frozen=True)
class Content:
    """What was read from a table, or from some of its rows."""

    frame: pd.DataFrame
    rows: Rows  # of its first device
    phrases: list[str]
    outputs: list[str]  # the names under which the production was found
    left_out: list[str]
    devices: dict[str, pd.DataFrame] = field(default_factory=dict)  # if it has several
    counter: bool | None = None  # whether its energy is a running total


def interpret(whole: DatedTable, options: ReadOptions) -> Content:
    whole = long_tables.without_remarks(whole)
    series = {} if whole.service.is_weather else long_tables.quantities(whole)
    content = _of_quantities(series, options) if series else _of_places(whole, options)
    if not len(content.frame):
        raise TooFewRowsError(f"{whole.table.source} has too few readings")
    return content


def summary(whole: DatedTable, content: Content) -> str:
    frame, rows, source = content.frame, content.rows, whole.table.source
    stamps = {"start": "starts", "end": "ends", "instant": "instants"}[rows.label]
    first, last = frame.index[[0, -1]]
    zone = f"in {whole.zone}" if whole.stamps.tz is None else "with offsets"
    phrases = [
        f"{counted(len(frame), 'row')} from {first:%Y-%m-%d} to {last:%Y-%m-%d}",
        f"{rows.pace}, stamps {zone} taken as {stamps}",
        *content.phrases,
        *rows.table.notes,
        *rows.notes,
    ]
    if rows.repeats:
        phrases.append(f"rows that repeat a time merged ({rows.repeats:,})")
    if rows.coded:
        phrases.append(f"{counted(sum(rows.coded.values()), 'code')} like -9999 taken as missing")
    if left_out := [*content.left_out, *whole.service.left_out]:
        phrases.append(f"left out: {listed(dict.fromkeys(left_out))}")
    origin = f"{source} ({whole.service.name})" if whole.service.name else source
    return f"Read {origin}: {'; '.join(phrases)}."


def _of_quantities(series: dict[str, DatedTable], options: ReadOptions) -> Content:
    """A table with one column of values: the production that is plain to see, and any weather."""
    series = {name: replace(x, table=with_units_of_rows(x.table)) for name, x in series.items()}
    source = next(iter(series.values())).table.source
    headings = [heading_of(each.table, name) for name, each in series.items()]
    likely = choice.likeliest(headings, options.unit)
    inputs = weather.wanted(headings, likely, options, service=False, others=False)
    names, rest = _split_wanted(options, list(series))
    if options.columns is None:
        alone = list(series) if len(series) == 1 and not inputs else []
        names = [each.name for each in likely] or [x for x in alone if choice.may_be(headings[0])]
    if not names and options.columns is None and any(x.is_garbled for x in headings):
        raise _unreadable(source, list(series))
    if not names and not options.weather_only and (rest or not inputs):
        lacking = f"no rows of {rest[0]!r}" if rest else "no series that is plainly the production"
        raise (ValueError if rest else NothingToReadError)(
            f"{source} has {lacking}; name it with --column (column= in Python), "
            f"among {listed(series)}"
        )
    only_output = replace(options, inputs={})
    try:
        found = {x: _of_places(series[x], replace(only_output, columns=[x, *rest])) for x in names}
    except ValueError:
        if options.columns is None and names[1:]:
            raise choice.several(source, likely, headings) from None
        raise
    if options.columns is None and names[1:] and not options.devices:
        total = _whole_among(found, likely)
        if total is None:
            raise choice.several(source, likely, headings)
        found = {total: found[total]}
    contents = [_added(found, "series", options)] if found else []
    for name, heading in inputs.items():
        only = replace(options, columns=[], inputs={name: heading.name})
        contents.append(_of_places(series[heading.name], only))
    if not contents:
        raise weather.none_found(source, headings, options)
    used = [*found, *(heading.name for heading in inputs.values())]
    return replace(
        contents[0],
        frame=pd.concat([each.frame for each in contents], axis=1, sort=True),
        phrases=[phrase for each in contents for phrase in each.phrases],
        left_out=[name for name in series if name not in used],
    )


def _whole_among(found: dict[str, Content], headings: list[Heading]) -> str | None:
    """The energy beside a power that tells the same, or the total of the others."""
    energies = [each.name for each in headings if each.electric and each.electric.is_energy]
    if len(found) == 2 and len(energies) == 1:
        apart = evidence.disagreement(*(each.frame["power"] for each in found.values()))
        return energies[0] if apart <= choice.AGREEMENT else None
    return sums.total_among({name: each.frame for name, each in found.items()})


def _of_places(whole: DatedTable, options: ReadOptions) -> Content:
    """Rows for several plants or stations are never added unasked."""
    by_device = long_tables.devices(whole)
    has_output = not options.weather_only and bool(
        options.columns or options.unit or choice.likeliest(headings_of(whole.table), None)
    )
    found = long_tables.places(whole)
    if not found and not by_device and has_output:
        found = long_tables.labelled_rows(whole)
    if not found:
        return _of_plant(whole, options, by_device)
    key, groups = found
    source = whole.table.source
    if not has_output:
        names = matching(options.location or "", list(groups))[:1]
        if not names:
            raise several_locations(source, map(repr, groups))
    else:
        names, rest = _split_wanted(options, list(groups))
        options = replace(options, columns=rest or None)
        if not names and not options.devices:
            raise ValueError(
                f"{source} has rows for {listed(groups)} at the same times, in column {key!r}; "
                "choose with --column (column= in Python), or give several to add them"
            )
    each = replace(options, devices=options.devices and len(names) == 1)
    contents = {x: _of_places(whole.take(groups[x]), each) for x in names or groups}
    content = _added(contents, f"of {key!r}", options)
    others = [name for name in groups if name not in contents]
    return replace(content, left_out=[x for x in content.left_out if x != key] + others)


def _of_plant(
    whole: DatedTable, options: ReadOptions, by_device: tuple[str, long_tables.Groups] | None
) -> Content:
    if not by_device:
        return _of_device(whole, options)
    key, groups = by_device
    names, rest = _split_wanted(options, [x for x in groups if x not in whole.table.columns])
    each = replace(options, columns=(rest or None) if names else options.columns, devices=False)
    found = {x: _of_device(whole.take(groups[x]), each, may_be_empty=True) for x in names or groups}
    others = [name for name in groups if name not in found or "power" not in found[name].frame]
    found = {name: content for name, content in found.items() if name not in others}
    if not found:
        return _of_device(whole, options)
    content = _added(found if names else _one_kind(found), "devices", options)
    return replace(content, left_out=[x for x in content.left_out if x != key] + others)


def _one_kind(found: dict[str, Content]) -> dict[str, Content]:
    """Refuses a meter or a battery among the inverters, whose power is no production."""
    odd = [name for name in found if Heading.of(name).says(words.NOT_AN_INVERTER)]
    if odd and len(odd) < len(found):
        raise ValueError(
            f"{found[odd[0]].rows.table.source} has rows for {listed(found)}, which are not all "
            "inverters; choose with --column (column= in Python), or give several to add them"
        )
    return found


def _added(contents: dict[str, Content], what: str, options: ReadOptions) -> Content:
    frames = {name: each.frame for name, each in contents.items()}
    first = next(iter(contents.values()))
    if len(frames) == 1:
        return first
    total = sums.total_among(frames)
    frames.pop(total or "", None)
    how = "for each of" if options.devices else "summed over"
    phrase = f"{first.phrases[0]}, {how} {len(frames):,} {what}"
    if what == "series" and not options.devices:
        phrase = " plus ".join(contents[name].phrases[0] for name in frames)
    phrase += f", without their total {total!r}" if total else ""
    outputs = list(dict.fromkeys(name for each in contents.values() for name in each.outputs))
    phrases = [phrase, *first.phrases[1:]]
    frame = sums.add_devices(frames)
    return replace(first, frame=frame, phrases=phrases, outputs=outputs, devices=frames)


def _split_wanted(options: ReadOptions, labels: list[str]) -> tuple[list[str], list[str]]:
    """The labels among the wanted names, and the other names, which are those of columns."""
    found = {name: matching(name, labels) for name in options.columns or []}
    return [x for each in found.values() for x in each], [x for x in found if not found[x]]


def _of_device(table: DatedTable, options: ReadOptions, may_be_empty: bool = False) -> Content:
    rows = replace(table, table=with_units_of_rows(table.table)).placed()
    if may_be_empty and (not rows.headings or rows.stamps.nunique() < 2):
        return Content(pd.DataFrame(), rows, [], [], [])
    if rows.table.names and all(rows.table.kind(x) is Kind.EMPTY for x in rows.table.names):
        raise TooFewRowsError(f"{rows.table.source} has no numbers beside its times")
    rows.label = options.label or rows.label
    if not (options.label or table.label) and _is_read_at_stamps(rows):
        rows.label = "end"
    outputs = _outputs(rows, options)
    taken = [each.heading for each in outputs] + choice.likeliest(rows.headings, None)
    inputs = weather.wanted(rows.headings, taken, options, table.service.is_weather)
    columns, phrases = weather.read_weather(rows, inputs, options, table.service.is_weather)
    phrases = [f"weather: {', '.join(phrases)}"] if phrases else []
    used = [each.heading.name for each in outputs]
    read = used + [heading.name for name, heading in inputs.items() if name in columns]
    columns = weather.with_one_plane(columns) if options.inputs is None else columns
    if outputs:
        total = sums.add_columns(outputs)
        columns |= {"power": total["power"], "energy": total["energy"]}
        each = f"{counted(len(outputs), 'device')}, such as {outputs[0]}"
        apart = options.devices and len(outputs) > 1
        phrases.insert(0, each if apart else " plus ".join(map(str, outputs)))
    if not columns and options.weather_only:
        raise weather.none_found(rows.table.source, rows.headings, options)
    unread = any(x.is_garbled and x.electric for x in rows.headings) and options.columns is None
    if (not columns or (unread and not outputs)) and not may_be_empty:
        raise _nothing_plain(rows)
    left_out = [
        x for x in rows.table.names if x not in read and rows.table.kind(x) is not Kind.EMPTY
    ]
    devices = {each.heading.name: each.frame for each in outputs} if outputs[1:] else {}
    kinds = {each.kind for each in outputs}
    counter = "counter" in kinds if kinds in ({"counter"}, {"energy"}) else None
    frame = pd.DataFrame(columns, copy=False)
    return Content(frame, rows, phrases, used, left_out, devices, counter)


def _is_read_at_stamps(rows: Rows) -> bool:
    """A logger stamps a row when it reads its counter."""
    if words.START.search(rows.time_heading) or len(rows.headings) < 2:
        return False
    return rows.step < DAY and choice.has_counter(rows)


def _nothing_plain(rows: Rows) -> NothingToReadError:
    if not rows.headings:
        return NothingToReadError(f"{rows.table.source} has no numbers beside its times")
    names = listed(each.name for each in rows.headings)
    if any(each.is_garbled for each in rows.headings):
        return _unreadable(rows.table.source, [each.name for each in rows.headings])
    unit = "" if all(each.unit for each in rows.headings) else " and --unit"
    return NothingToReadError(
        f"{rows.table.source} has no column that is plainly production or weather, among {names}; "
        f"name the production with --column{unit}, or several columns to add, or the weather with "
        "--inputs (column=, unit= and inputs= in Python)"
    )


def _unreadable(source: str, names: list[str]) -> NothingToReadError:
    return NothingToReadError(
        f"{source} has names that cannot be read ({listed(names)}); give its code page with "
        "--encoding (encoding= in Python), such as cp1251, gbk or shift_jis"
    )


def _outputs(rows: Rows, options: ReadOptions) -> list[Production]:
    table = rows.table
    if options.columns is not None:
        names = [x for wanted in options.columns for x in matching(wanted, table.names) or [wanted]]
        headings = [heading_of(table, name) for name in dict.fromkeys(names)]
    else:
        headings = choice.device_columns(rows, options) if options.devices else []
        if not headings:
            return list(filter(None, [choice.choose(rows, options)]))
    found = [choice.measure_solar(rows, heading, options, alone=True) for heading in headings]
    if options.devices or any("*" in name for name in options.columns or []):
        total = sums.total_among({each.heading.name: each.frame for each in found})
        return [each for each in found if each.heading.name != total]
    return found
