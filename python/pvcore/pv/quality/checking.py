"""What is wrong with a plant's data, in plain sentences."""

from dataclasses import asdict, dataclass, fields

import numpy as np
import pandas as pd

from pvcore._words import counted, number
from pvcore.pv.quality.findings import DataError, Finding, report
from pvcore.pv.quality.history import History, prepare_history
from pvcore.pv.quality.survey import Survey
from pvcore.pv.site import Site
from pvcore.pv.solar.clipping import clipping_limit, is_clipped
from pvcore.pv.solar.sky import light_columns
from pvcore.pv.stamps import DAY, duration


@dataclass(frozen=True, repr=False)
class Checkup:
    """The result of `check`. Printed, it is a summary and then a sentence for each finding.

    Attributes
    ----------
    summary
        One sentence on the rows, or on why no model can be fitted.
    findings
        The faults, each with its `kind`, `message`, `start`, `end` and number of `rows`.
    can_fit
        False if `PlantModel.fit` would refuse the data. The last finding then says why.
    """

    summary: str
    findings: list[Finding]
    can_fit: bool = True

    def __repr__(self) -> str:
        lines = [f"- {finding.message}" for finding in self.findings] or ["No faults found."]
        return "\n".join([self.summary, *lines])

    def to_frame(self) -> pd.DataFrame:
        """The findings as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each finding: `kind`, `message`, `start`, `end` and `rows`.
        """
        columns = [field.name for field in fields(Finding)]
        return pd.DataFrame(map(asdict, self.findings), columns=columns)


def check(
    site: Site, weather: pd.DataFrame, power: pd.Series | pd.DataFrame, label: str = "start"
) -> Checkup:
    """Find the faults that `PlantModel.fit` would put right, leave out or refuse.

    Parameters
    ----------
    site
        Where the plant stands.
    weather, power
        As for `PlantModel.fit`: pvlib's columns, and kW (or kWh a row, if named "energy").
    label
        What a stamp marks: the "start" or "end" of its interval, or an "instant".

    Returns
    -------
    Checkup
        The findings, and whether a model can be fitted.
    """
    found: list[Finding] = []
    try:
        history = prepare_history(site, weather, power, label, found)
        found = _own_findings(history)
        found += Survey.of(history).findings
    except DataError as error:
        summary = "No model can be fitted until the last of these is put right."
        return Checkup(summary, [*found, error.finding], can_fit=False)
    index, usable = history.power.index, history.usable.sum()
    summary = (
        f"{counted(len(index), 'row')} of {duration(history.step)} from {index[0]:%Y-%m-%d} to "
        f"{index[-1]:%Y-%m-%d}; {usable:,} can be trained on."
    )
    return Checkup(summary, found)


def all_findings(history: History) -> list[Finding]:
    """A history's own findings, and those that call for no repair."""
    try:
        return _own_findings(history) + Survey.of(history).findings
    except DataError as error:
        return [*_own_findings(history), error.finding]


def _own_findings(history: History) -> list[Finding]:
    found = history.findings + _gaps(history) + _clipping(history)
    if not light_columns(history.weather.columns):
        message = "The weather has no column named ghi, poa_global or dni, so its light is unknown."
        found += report("columns", message, history.power.index)
    return found


def _gaps(history: History) -> list[Finding]:
    index = history.power.index
    daylight = history.sun.clear > 20
    message = "{} is missing or unusable on {{count}} of daylight ({{dates}})."
    found = report(
        "gap", message.format("Power"), index[daylight & np.isnan(history.measured.to_numpy())]
    )
    return found + report("gap", message.format("Light"), index[daylight & ~history.has_weather])


def _clipping(history: History) -> list[Finding]:
    power = history.power.to_numpy()
    limit = None if history.step == DAY else clipping_limit(power)
    if limit is None:
        return []
    message = f"Output is clipped at {number(limit)} kW on {{count}} ({{dates}})"
    stamps = history.power.index[is_clipped(power, limit)]
    return report("clipping", message + "; the model learns it.", stamps)
