"""What the commands on a plant share: its site, its files and its saved model."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import pvcore
from pvcore import files, pv
from pvcore.cli.options import DayFirst, Decimal, Encoding, Sheet, option
from pvcore.cli.output import note

if TYPE_CHECKING:
    import pandas as pd

    from pvcore.pv.model.reading_options import ReadingOptions

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILES",
        help="The production files, then the weather file; or one file with both. "
        "A folder or a quoted pattern stands for its files.",
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `pvcore fit`.")]


@dataclass(frozen=True)
class SiteOptions:
    lat: Annotated[float, option("DEGREES", "Latitude, north of the equator.")]
    lon: Annotated[float, option("DEGREES", "Longitude, east of Greenwich.")]
    tz: Annotated[
        str | None, option("ZONE", "The site's zone, and that of times that name none.")
    ] = None
    tilt: Annotated[float | None, option("DEGREES", "Of the modules; learnt if not given.")] = None
    azimuth: Annotated[float | None, option("DEGREES", "Clockwise from north; likewise.")] = None
    capacity: Annotated[float | None, option("KW", "The most that the plant can deliver.")] = None

    def site(self) -> "pv.Site":
        return pv.Site(self.lat, self.lon, self.tz, self.tilt, self.azimuth, self.capacity)


@dataclass(frozen=True)
class ProductionOptions:
    column: Annotated[
        list[str] | None, option("NAME", "The production column; repeat it to add several.")
    ] = None
    unit: Annotated[str | None, option("W|kW|MW|Wh|kWh|MWh", "The production's unit.")] = None
    counter: Annotated[bool | None, typer.Option(help="Whether it is a running total.")] = None
    label: Annotated[str | None, option("start|end|instant", "What its stamps mark.")] = None
    time: Annotated[str | None, option("NAME", "The column of its stamps.")] = None
    production_tz: Annotated[str | None, option("ZONE", "Its zone, if not the site's.")] = None


@dataclass(frozen=True)
class WeatherOptions:
    inputs: Annotated[
        str | None, option("LIST", "The only weather to use, such as 'ghi=Sensor 2,temp_air'.")
    ] = None
    weather_label: Annotated[
        str | None, option("start|end|instant", "What the weather's stamps mark.")
    ] = None
    weather_tz: Annotated[str | None, option("ZONE", "The weather's zone, if not the site's.")] = (
        None
    )
    decimal: Decimal = None
    day_first: DayFirst = None
    sheet: Sheet = None
    encoding: Encoding = None

    def spelling(self) -> dict[str, Any]:
        """The options that hold for every table."""
        return {"decimal": self.decimal, "day_first": self.day_first, "encoding": self.encoding}

    def columns(self) -> dict[str, str] | None:
        """Each input's name, and that of its column."""
        if self.inputs is None:
            return None
        pairs = (item.partition("=") for item in self.inputs.split(","))
        return {name.strip(): (column or name).strip() for name, _, column in pairs}


@dataclass(frozen=True)
class Reader:
    """Reads a site's files as the options say, and notes how each was read."""

    site: "pv.Site"
    options: WeatherOptions
    inputs: dict[str, str] | None
    zone: str | None  # of weather that names none
    label: str | None = None  # likewise
    notes: Callable[[str], None] = note

    @classmethod
    def of(cls, site: "pv.Site", options: WeatherOptions) -> "Reader":
        return cls(site, options, options.columns(), options.weather_tz, options.weather_label)

    def habits(self) -> "ReadingOptions":
        """What a model keeps, so that later weather is read as its own was."""
        from pvcore.pv.model.reading_options import ReadingOptions

        return ReadingOptions(self.inputs or {}, self.zone, self.label)

    def weather(self, paths: list[Path]) -> "pd.DataFrame":
        settings: dict[str, Any] = {"column": [], "inputs": self.inputs}
        frame = self._read(paths, self.zone, label=self.options.weather_label, **settings)
        if self.label != self.options.weather_label and not frame.attrs["label_stated"]:
            frame = self._read(paths, self.zone, label=self.label, **settings)
        self.notes(frame.attrs["reading"])
        for name in frame.columns[frame.isna().all()]:
            self.notes(f"The weather's {name} has no values.")
        return frame

    def history(
        self, paths: list[Path], options: ProductionOptions
    ) -> tuple["pd.DataFrame", "pd.Series"]:
        """The weather and the power."""
        *exports, last = paths
        if not exports:
            both = self.production(paths, options, self.inputs)
        else:
            both, weather = self.production(exports, options, None), self.weather([last])
            if len(exports) == 1 or not set(weather) <= set(both):
                return weather, both["power"]
            self.notes("Several of the files hold the weather, so all are read as one.")
            both = self.production(paths, options, self.inputs)
        weather = both.drop(columns=["power", "energy"])
        if weather.columns.empty:
            raise ValueError(f"{last} has no weather; give a weather file after it")
        return weather, both["power"]

    def production(
        self, paths: list[Path], options: ProductionOptions, inputs: dict[str, str] | None
    ) -> "pd.DataFrame":
        settings = asdict(options)
        zone = settings.pop("production_tz")
        frame = self._read(paths, zone, inputs=inputs, **settings)
        if "power" not in frame:
            raise ValueError(
                f"{paths[0]} has no column that is plainly production; put the production before "
                "the weather, or name its column with --column"
            )
        self.notes(frame.attrs["reading"])
        return frame

    def _read(self, paths: list[Path], zone: str | None, **settings: Any) -> "pd.DataFrame":
        zone = zone or (self.site.tz if self.site.tz_given else None)
        settings |= self.options.spelling() | {"sheet": self.options.sheet}
        return pv.read(paths, zone, **settings).tz_convert(self.site.tz)


def load_plant(path: Path, options: WeatherOptions) -> tuple["pv.PlantModel", Reader]:
    """A model that takes the start labels of `pv.read`, and a reader of the weather it needs."""
    from pvcore.pv.model.reading_options import ReadingOptions

    model = pvcore.load(path)
    if not isinstance(model, pv.PlantModel) or not hasattr(model, "timing_"):
        raise ValueError(f"{path} holds no fitted PlantModel; make one with `pvcore fit`")
    own_label = None if model.label == "start" else model.label
    earlier = getattr(model, "reading_", ReadingOptions({}, None, own_label))
    columns = earlier.inputs | (options.columns() or {})
    inputs = {name: str(columns.get(name, name)) for name in model.plant_.columns}
    model.label, model.timing_ = "start", replace(model.timing_, label="start")
    zone, label = options.weather_tz or earlier.zone, options.weather_label or earlier.label
    return model, Reader(model.site, options, inputs or None, zone, label)


def with_units(table: "pd.DataFrame", unit: str, amounts: list[str]) -> "pd.DataFrame":
    """The table with its unit in the names of `amounts`, and without digits that mean nothing."""
    top = table[amounts].abs().max().max()
    decimals = 4 - math.floor(math.log10(top)) if top > 0 else 0
    shares = [name for name in table if name.startswith("prob")]
    table = table.round(dict.fromkeys(amounts, max(decimals, 0)) | dict.fromkeys(shares, 4))
    return table.rename(columns={name: f"{name}_{unit.lower()}" for name in amounts})


def write_report(page: str, path: Path) -> None:
    files.write_text(page, path)
    note(f"Wrote the report to {path}.")
