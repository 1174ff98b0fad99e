"""pvcore fleet audit"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pvcore import pv, report
from pvcore.cli.audits import Level, emit_audit, in_kwh
from pvcore.cli.fleets.options import Models, Plants, Workers
from pvcore.cli.options import AsJson, Output, Report, grouped
from pvcore.cli.output import emit_table, protect_inputs
from pvcore.cli.plants import ProductionOptions, WeatherOptions, write_report

if TYPE_CHECKING:
    import pandas as pd

    from pvcore.cli.fleets.entries import Entry

app = typer.Typer()


@app.command("audit")
@grouped
def audit(
    plants: Plants,
    folder: Models,
    *,
    output: Output = None,
    each: Annotated[Path | None, typer.Option(help="Write each plant's days to this file.")] = None,
    report_file: Report = None,
    level: Level = 0.05,
    workers: Workers,
    production: ProductionOptions,
    weather: WeatherOptions,
    as_json: AsJson = False,
) -> None:
    """Audit every plant of a table, and rank the worst first.

    A row for each plant: its expected and actual energy, and its losses by cause. The table's
    production and weather columns name the files to audit. A plant that cannot be audited is
    named in an error, after the others are written.

    \b
    Examples:
      pvcore fleet audit plants-2025.csv models --report audit.html
    """
    from pvcore.cli.fleets import jobs
    from pvcore.cli.fleets.entries import read_entries
    from pvcore.pv.evaluation.verdicts import verdict
    from pvcore.pv.fleets.auditing import joined
    from pvcore.pv.fleets.workers import failures_in_words

    entries, outputs = read_entries(plants, production, weather), [output, each, report_file]
    inputs = [path for x in entries for path in (*x.files.values(), x.model_file(folder))]
    for count, path in enumerate(outputs):
        protect_inputs(path, plants, *inputs, *outputs[:count])
    job = partial(_audit_plant, folder=folder.absolute(), level=level)
    need, cluster = (
        partial(jobs.need_to_audit, folder=folder.absolute()),
        (workers.jobs, workers.scheduler),
    )
    done = {x.name: x for x in jobs.run_on_history("Auditing", job, entries, need, cluster)}
    failures = {x.name: why for x in entries if (why := done[x.name].failure) is not None}
    if audits := {x.name: done[x.name].result for x in entries if x.name not in failures}:
        credit = next(filter(None, (x.attrs.get("credit") for x in audits.values())), None)
        days = joined(audits, failures)
        emit_audit(days, verdict(days), {"plants": pv.balance(days, "plant")}, output, as_json)
        if each:
            emit_table(in_kwh(days), each)
        if report_file:
            write_report(report.audit_report(days, title=plants.stem), report_file, credit)
    if failures:
        count_failed = f"{len(failures):,} of {len(entries):,} plants could not be audited"
        raise ValueError(f"{count_failed}: {failures_in_words(failures)}")


def _audit_plant(entry: "Entry", threads: int, *, folder: Path, level: float) -> "pd.DataFrame":
    from pvcore.cli.fleets import jobs

    model, reader = jobs.saved_plant(entry, threads, folder)
    history = reader.history(jobs.history_files(entry), entry.production)
    days = pv.audit(model, *history, level)
    if credit := history[0].attrs.get("credit"):
        days.attrs["credit"] = credit
    return days
