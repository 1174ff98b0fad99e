"""pvcore audit"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import pvcore
from pvcore import files, pv, report
from pvcore.cli.amounts import is_file, typed_amounts
from pvcore.cli.audits import Level, emit_audit
from pvcore.cli.options import AsJson, Output, Report, grouped, option
from pvcore.cli.output import note, protect_inputs
from pvcore.cli.plants import ProductionOptions, WeatherOptions, load_plant, write_report

if TYPE_CHECKING:
    from pvcore.pv.evaluation.devices import DeviceAudit

app = typer.Typer()

Inputs = Annotated[
    list[Path],
    typer.Argument(
        metavar="MODEL FILES",
        help="A file from `pvcore fit`, the production files, then the weather file. "
        "--by-device needs only the production.",
    ),
]


@dataclass(frozen=True)
class DeviceOptions:
    by_device: Annotated[
        bool, typer.Option("--by-device", help="Compare the inverters or strings with each other.")
    ] = False
    kwp: Annotated[
        str | None, option("FILE|LIST", "Their DC ratings: a table, or such as A=5.2,B=8.")
    ] = None
    tz: Annotated[str | None, option("ZONE", "Their site's zone, if there is no model.")] = None


@app.command("audit")
@grouped
def audit(
    paths: Inputs,
    *,
    output: Output = None,
    report_file: Report = None,
    level: Level = 0.05,
    devices: DeviceOptions,
    production: ProductionOptions,
    weather: WeatherOptions,
    as_json: AsJson = False,
) -> None:
    """Say whether a plant is all right, and what it lost to which cause.

    A row a day: the energy expected of its weather, the actual energy, and what was lost. Fit the
    model on a time when the plant was healthy. With --by-device, a row for each device, the worst
    first; that needs no model and no weather.

    \b
    Examples:
      pvcore audit roof.pvcore production.csv weather.csv -o days.csv --report audit.html
      pvcore audit --by-device inverters.csv --tz Europe/Vienna --report devices.html
    """
    ratings = [Path(devices.kwp)] if devices.kwp and is_file(devices.kwp) else []
    protect_inputs(output, *paths, *ratings)
    protect_inputs(report_file, output, *paths, *ratings)
    if devices.by_device:
        from pvcore.pv.evaluation.verdicts import device_doubts, device_verdict

        result = _compared(paths, devices, production, weather)
        emit_audit(
            result.days, device_verdict(result), {"devices": result.ranked()}, output, as_json
        )
        for doubt in device_doubts(result):
            note(doubt)
        if report_file:
            from pvcore.report.audits import devices_page

            write_report(devices_page(result, paths[0].stem), report_file)
        return

    from pvcore.pv.evaluation.verdicts import verdict

    if devices.kwp or devices.tz:
        raise ValueError("--kwp and --tz go with --by-device; a model knows its own site")
    if len(paths) < 2:
        raise ValueError("give a model, then the production files; or --by-device")
    model, reader = load_plant(paths[0], weather)
    history = reader.history(paths[1:], production)
    days = pv.audit(model, *history, level)
    emit_audit(days, verdict(days), {"days": days}, output, as_json)
    if report_file:
        findings = pv.check(model.site, *history).findings
        page = report.audit_report(days, findings, paths[0].stem)
        write_report(page, report_file, history[0].attrs.get("credit"))


def _compared(
    paths: list[Path],
    devices: DeviceOptions,
    production: ProductionOptions,
    weather: WeatherOptions,
) -> "DeviceAudit":
    from pvcore.pv.evaluation.devices import DeviceAudit

    zone = devices.tz
    if paths[0].suffix == ".pvcore":
        site, paths = getattr(pvcore.load(paths[0]), "site", None), paths[1:]
        zone = zone or (site.tz if site and site.tz_given else None)
    if not paths:
        raise ValueError("give the files that hold each device's production")
    settings: dict[str, Any] = asdict(production) | weather.spelling() | {"sheet": weather.sheet}
    powers = pv.read(paths, settings.pop("production_tz") or zone, devices=True, **settings)
    note(powers.attrs["reading"])
    return DeviceAudit.of(
        powers.tz_convert(zone or powers.index.tz), _ratings(devices.kwp, weather)
    )


def _ratings(given: str | None, options: WeatherOptions) -> Any:
    """Only their ratios count, so any one unit will do."""
    typed = typed_amounts(given)
    if not isinstance(typed, str):
        return typed
    table = files.read_table(typed, **options.spelling())
    if len(table.names) != 2:
        raise ValueError(f"{typed} must have two columns: each device's name, and its kWp")
    return dict(zip(table.text(table.names[0]), table.numbers(table.names[1]), strict=True))
