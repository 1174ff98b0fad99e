"""pvcore panel"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pvcore import files, pv
from pvcore.cli.options import (
    AsJson,
    DayFirst,
    Decimal,
    Encoding,
    Location,
    Output,
    Sheet,
    Units,
    grouped,
    pairs,
)
from pvcore.cli.output import emit_table, note, protect_inputs

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()

_HIGHEST_TEMPERATURE = re.compile(r"(?i)^(t|temp(erature)?([ _]2m)?)[ _.]*max|^max\w*[ _.]*temp")
_NAMES_WITH_UNITS = {
    "day_length": "day_length_h",
    "irradiance": "irradiance_w_m2",
    "voc": "voc_v",
    "power": "power_w",
    "energy": "energy_kwh",
}


@dataclass(frozen=True)
class PanelOptions:
    module: Annotated[
        str | None, typer.Option(metavar="NAME", help="A module of pvlib's CEC table.")
    ] = None
    voc: Annotated[
        float | None, typer.Option(metavar="V", help="Or its open-circuit voltage, ...")
    ] = None
    imp: Annotated[
        float | None, typer.Option(metavar="A", help="its current at maximum power, ...")
    ] = None
    gamma: Annotated[
        float | None, typer.Option(metavar="%/K", help="and its temperature coefficient of power.")
    ] = None

    def panel(self) -> "pv.Panel":
        match self:
            case PanelOptions(str(module), None, None, None):
                return pv.Panel.from_cec(module)
            case PanelOptions(None, float(voc), float(imp), float(gamma)):
                return pv.Panel(voc, imp, gamma)
        raise ValueError("give either --module, or all of --voc, --imp and --gamma")


@app.command("panel")
@grouped
def panel(
    path: Annotated[
        Path, typer.Argument(metavar="WEATHER", help="Radiation and temperature, a row a day.")
    ],
    lat: Annotated[float, typer.Option(metavar="DEGREES", help="Latitude, north of the equator.")],
    data_sheet: PanelOptions,
    temperature: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|°C",
            help="A column, or one value for all days. [default: temp_max, or else temp_air]",
        ),
    ] = None,
    output: Output = None,
    as_json: AsJson = False,
    inputs: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="The weather's columns: 'ghi=Sensor 2,temp_air=T'."),
    ] = None,
    units: Units = None,
    location: Location = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Turn daily weather into one panel's power.

    Uses the data sheet alone, for a level panel. Irradiance, voltage and power are means over each
    day's hours of daylight.

    \b
    Examples:
      pvcore panel weather.csv --lat 2.7 --module "Sharp NU-U180FC"
      pvcore panel weather.csv --lat 48.2 --voc 41.3 --imp 11.7 --gamma -0.35 -o power.csv
    """
    protect_inputs(output, path)
    model = data_sheet.panel()
    fixed = _number(temperature)
    columns = {"ghi": "ghi"} | pairs(inputs)
    opening: dict[str, Any] = {"sheet": sheet, "encoding": encoding}
    if fixed is not None:
        columns.pop("temp_air", None)
    elif temperature or "temp_air" not in columns:
        columns["temp_air"] = _temperature_column(files.read_table(path, **opening), temperature)
    opening |= {"units": pairs(units), "location": location}
    weather = pv.read(
        path, "UTC", [], inputs=columns, decimal=decimal, day_first=day_first, **opening
    )
    days = _by_date(weather, path)
    if "ghi" in weather.attrs["headings"] and columns["ghi"] == "ghi" and "ghi" not in pairs(units):
        _require_watts(days["ghi"], path)
    table = model.daily(days["ghi"] * 86_400 / 1e6, days.get("temp_air", fixed), lat)
    note(weather.attrs["reading"])
    note(f"{table['energy'].sum():,.1f} kWh in {table['energy'].count():,} days.")
    table.index = table.index.strftime("%Y-%m-%d").rename("date")
    emit_table(table.round(4).rename(columns=_NAMES_WITH_UNITS), output, as_json)


def _by_date(weather: "pd.DataFrame", path: Path) -> "pd.DataFrame":
    import pandas as pd

    steps = weather.index.diff().dropna()
    if len(steps) and not pd.Timedelta("23h") <= steps.min() <= pd.Timedelta("25h"):
        raise ValueError(f"{path} must have a row a day, not one every {steps.min()}")
    # A day that starts at midnight in another zone is dated by its noon.
    return weather.set_axis((weather.index + pd.Timedelta("12h")).normalize())


def _require_watts(ghi: "pd.Series", path: Path) -> None:
    """The reader takes a bare ghi for W/m², but daily records are as often in kWh/m² or MJ/m²."""
    from pvcore._words import number
    from pvcore.pv.reading.weather import DARK_DAYS

    if 0 < ghi.max() < DARK_DAYS:
        raise ValueError(
            f"'ghi' in {path} never passes {number(ghi.max())}, which is dark for W/m²; give its "
            "unit, as in --units ghi=kWh/m2, ghi=MJ/m2 or ghi=W/m2"
        )


def _temperature_column(table: "files.Table", wanted: str | None) -> str:
    """The reader knows the air temperature by its many names, so that one need not be exact."""
    if wanted is None:
        return next(filter(_HIGHEST_TEMPERATURE.search, table.names), "temp_air")
    return wanted if wanted == "temp_air" else table.require(wanted)


def _number(text: str | None) -> float | None:
    try:
        return float(text or "")
    except ValueError:
        return None
