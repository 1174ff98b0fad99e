"""What the commands on a plant share: its site, its files and its saved model."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import pvcore
from pvcore import files, pv
from pvcore.cli import fetching
from pvcore.cli.options import DayFirst, Decimal, Encoding, Location, Sheet, Units, option, pairs
from pvcore.cli.output import note

if TYPE_CHECKING:
    import pandas as pd

    from pvcore.pv.model.reading_options import ReadingOptions

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILES",
        help="The production files, then the weather file unless it is fetched; or one file with "
        "both. A folder or a quoted pattern stands for its files.",
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `pvcore fit`.")]
Days = Annotated[
    int | None,
    option("N", f"How many days to fetch, from today on. [default: {fetching.DAYS_AHEAD}]"),
]
_LATITUDE = option("DEGREES", "Latitude, north of the equator.")
_LONGITUDE = option("DEGREES", "Longitude, east of Greenwich.")


@dataclass(frozen=True)
class SiteOptions:
    lat: Annotated[float | None, _LATITUDE]
    lon: Annotated[float | None, _LONGITUDE]
    tz: Annotated[
        str | None, option("ZONE", "The site's zone, and that of times that name none.")
    ] = None
    tilt: Annotated[float | None, option("DEGREES", "Of the modules; learnt if not given.")] = None
    azimuth: Annotated[
        float | None, option("DEGREES", "Clockwise from north: 180 faces south.")
    ] = None
    capacity: Annotated[float | None, option("KW", "The most that the plant can deliver.")] = None
    kwp: Annotated[float | None, option("KW", "The modules' DC rating.")] = None
    array: Annotated[
        list[str] | None,
        option("KWP,TILT,AZIMUTH", "In place of those three; repeat it for each face of the roof."),
    ] = None

    def site(self) -> "pv.Site":
        if self.lat is None or self.lon is None:
            raise ValueError("give the plant's place with --lat and --lon")
        arrays = [_array(text) for text in self.array] if self.array else None
        build = self.tilt, self.azimuth, self.capacity, self.kwp, arrays
        return pv.Site(self.lat, self.lon, self.tz, *build)


@dataclass(frozen=True)
class NameplateOptions(SiteOptions):
    """For a command that may take its site from a model."""

    lat: Annotated[float | None, _LATITUDE] = None
    lon: Annotated[float | None, _LONGITUDE] = None


def _array(text: str) -> "pv.Array":
    try:
        kwp, tilt, azimuth = map(float, text.split(","))
    except ValueError:
        raise ValueError(
            f"--array is kWp, tilt and azimuth, like 3.2,35,90, not {text!r}"
        ) from None
    return pv.Array(kwp, tilt, azimuth)


@dataclass(frozen=True)
class ProductionOptions:
    column: Annotated[
        list[str] | None, option("NAME", "The production column; repeat it to add several.")
    ] = None
    unit: Annotated[str | None, option("W|kW|MW|Wh|kWh|MWh", "The production's unit.")] = None
    counter: Annotated[bool | None, typer.Option(help="Whether it is a running total.")] = None
    label: Annotated[str | None, option("start|end|instant", "What its stamps mark.")] = None
    time: Annotated[str | None, option("NAME", "The column of its stamps.")] = None
    add_files: Annotated[
        bool | None, typer.Option("--add-files", help="Add up files of different inverters.")
    ] = None
    production_tz: Annotated[str | None, option("ZONE", "Its zone, if not the site's.")] = None


@dataclass(frozen=True)
class WeatherOptions:
    service: Annotated[
        str | None,
        option(
            "|".join(fetching.SERVICES),
            "Fetch the weather: forecasts, or for audits what was observed. Sends the coordinates.",
            "--weather",
        ),
    ] = None
    kind: Annotated[
        str | None, option("forecast|observed", "What the weather file is, if that is not plain.")
    ] = None
    inputs: Annotated[
        str | None, option("LIST", "The only weather to use, such as 'ghi=Sensor 2,temp_air'.")
    ] = None
    weather_label: Annotated[
        str | None, option("start|end|instant", "What the weather's stamps mark.")
    ] = None
    weather_tz: Annotated[str | None, option("ZONE", "The weather's zone, if not the site's.")] = (
        None
    )
    units: Units = None
    location: Location = None
    decimal: Decimal = None
    day_first: DayFirst = None
    sheet: Sheet = None
    encoding: Encoding = None

    def __post_init__(self) -> None:
        if self.service not in (None, *fetching.SERVICES):
            raise ValueError(
                f"--weather takes {' or '.join(fetching.SERVICES)}, not {self.service!r}; "
                "a weather file is given without it"
            )
        if self.kind not in (None, "forecast", "observed"):
            raise ValueError(f"--kind must be forecast or observed, not {self.kind!r}")

    def spelling(self) -> dict[str, Any]:
        """The options that hold for every table."""
        return {"decimal": self.decimal, "day_first": self.day_first, "encoding": self.encoding}

    def columns(self) -> dict[str, str] | None:
        """Each input's name, and that of its column."""
        return None if self.inputs is None else pairs(self.inputs)


@dataclass(frozen=True)
class Reader:
    """Reads a site's files as the options say, and notes how each was read."""

    site: "pv.Site"
    options: WeatherOptions
    inputs: dict[str, str] | None
    zone: str | None  # of weather that names none
    label: str | None = None  # likewise
    notes: Callable[[str], None] = note
    service: str | None = None  # for weather that no file gives
    fitting: bool = True  # only then may observed weather stand in for past forecasts
    earlier: dict[str, Any] | None = None  # the production options of a model's fit
    fetched: "pd.DataFrame | None" = None  # past weather, if a fleet has fetched it already

    @classmethod
    def of(cls, site: "pv.Site", options: WeatherOptions) -> "Reader":
        zone, label = options.weather_tz, options.weather_label
        return cls(site, options, options.columns(), zone, label, service=options.service)

    def remembered(
        self, production: ProductionOptions, power: "pd.Series | None"
    ) -> "ReadingOptions":
        """What a model keeps, so that later files are read as its own were."""
        from pvcore.pv.model.reading_options import ReadingOptions

        given = {name: x for name, x in asdict(production).items() if x is not None}
        if power is not None:
            shown = power.attrs["shown"].items()
            if telling := {name: x for name, x in shown if x not in (None, "start")}:
                given["shown"] = telling
        if given and power is not None:
            given["headings"] = power.attrs["headings"]
        units, location = self.options.units, self.options.location
        return ReadingOptions(self.inputs or {}, self.zone, self.label, given, units, location)

    def ahead(
        self, paths: list[Path], days: int | None = None, live: bool = False
    ) -> "pd.DataFrame":
        """The weather to forecast from: that in `paths`, or else the service's."""
        if paths and (self.options.service or days is not None):
            raise ValueError(
                "--weather and --days fetch the weather; give no weather file with them"
            )
        if paths:
            return self.weather(paths)
        if not self.service:
            raise ValueError(
                f"give a file with the weather ahead, or --weather {fetching.FORECASTS}"
            )
        weather = fetching.forecasts({"": self.site}, days, live)[""]
        if weather["ghi_spread"].isna().all():
            self.notes("Only one of the three weather models gave a forecast.")
        return weather

    def weather(self, paths: list[Path]) -> "pd.DataFrame":
        settings: dict[str, Any] = {"column": [], "inputs": self.inputs}
        frame = self._read(paths, self.zone, label=self.options.weather_label, **settings)
        if self.label != self.options.weather_label and not frame.attrs["label_stated"]:
            frame = self._read(paths, self.zone, label=self.label, **settings)
        self.notes(frame.attrs["reading"])
        for name in frame.columns[frame.isna().all()]:
            self.notes(f"The weather's {name} has no values.")
        return self._of_its_kind(frame)

    def history(
        self, paths: list[Path], options: ProductionOptions
    ) -> tuple["pd.DataFrame", "pd.Series"]:
        """The weather and the power."""
        if self.service and (power := self._power_alone(paths, options)) is not None:
            weather = self.fetched
            if weather is None:
                needs = {"": self.need(power)}
                weather = fetching.past_weather(needs, lambda _, text: self.notes(text))[""]
            return self._chosen(weather), power
        *exports, last = paths
        if not exports:
            both = self.production(paths, options, self.inputs)
        else:
            both = self.production(exports, options, None if exports[1:] else {})
            weather = self.weather([last])
            if len(exports) == 1 or not set(weather) <= set(both):
                return weather, both["power"]
            self.notes("Several of the files hold the weather, so all are read as one.")
            both = self.production(paths, options, self.inputs)
        weather = both.drop(columns=["power", "energy"])
        if weather.columns.empty:
            raise ValueError(
                f"{last} has no weather; give a weather file after it, or --weather open-meteo"
            )
        return self._of_its_kind(weather), both["power"]

    def need(self, power: "pd.Series") -> fetching.Need:
        """What must be fetched to go with this power."""
        from pvcore.pv.quality.intake import tidy

        known = power.dropna() if power.notna().any() else power
        times = tidy(self.site, known.to_frame(), "power", []).index  # without a stray year
        return fetching.Need(self.site, str(self.service), times.min(), times.max(), self.fitting)

    def _power_alone(self, paths: list[Path], options: ProductionOptions) -> "pd.Series | None":
        """The power, if its weather is to be fetched. Files take the place of a model's service."""
        if len(paths) > 1:
            try:
                replace(self, notes=lambda _: None).production(paths[-1:], options, {})
            except ValueError as mistake:
                if not self.options.service:
                    return None
                raise ValueError(
                    f"with --weather, every file must be production: {mistake}"
                ) from None
        return self.production(paths, options, {})["power"]

    def _chosen(self, fetched: "pd.DataFrame") -> "pd.DataFrame":
        """The columns of fetched weather that --inputs names."""
        if fetched["ghi"].isna().all():
            raise ValueError("there is no weather for the time of the production")
        names = list(self.options.columns() or fetched)
        if lacking := [name for name in names if name not in fetched]:
            raise ValueError(f"the fetched weather has no {lacking[0]}, only {', '.join(fetched)}")
        return fetched[names]

    def _of_its_kind(self, weather: "pd.DataFrame") -> "pd.DataFrame":
        if self.options.kind:
            weather.attrs["kind"] = self.options.kind
        return weather

    def production(
        self, paths: list[Path], options: ProductionOptions, inputs: dict[str, str] | None
    ) -> "pd.DataFrame":
        """With the options of a model's fit, if the files are laid out as those were."""
        from pvcore.pv.reading.options import NothingToReadError, TooFewRowsError

        if self.earlier and options.column in (None, self.earlier.get("column")):
            kept = {
                name: self.earlier.get(name) for name, x in asdict(options).items() if x is None
            }
            try:
                quiet = replace(self, earlier=None, notes=lambda _: None)
                frame = quiet.production(paths, replace(options, **kept), inputs)
                if "column" in self.earlier or frame.attrs["headings"] == self.earlier.get(
                    "headings"
                ):
                    self.notes(frame.attrs["reading"])
                    return frame
            except TooFewRowsError:
                raise
            except ValueError:
                pass
        settings = asdict(options)
        zone = settings.pop("production_tz")
        try:
            frame = self._read(paths, zone, inputs=inputs, **settings)
        except NothingToReadError:  # as weather, it may have something
            frame = self._read(paths, zone, **settings)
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
        settings |= {"units": pairs(self.options.units), "location": self.options.location}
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
    service = options.service or model.service_
    units, location = options.units or earlier.units, options.location or earlier.location
    options = replace(options, units=units, location=location)
    reader = Reader(model.site, options, inputs or None, zone, label, service=service)
    return model, replace(reader, fitting=False, earlier=earlier.production)


def without_past_days(power: "pv.Forecast", weather: "pd.DataFrame") -> "pv.Forecast":
    """Fetched weather begins some days early, for the model's sake alone."""
    import pandas as pd

    if "service" not in weather.attrs:
        return power
    return power.since(f"{pd.Timestamp.now(power.timeline.site.tz):%Y-%m-%d}")


def with_units(table: "pd.DataFrame", unit: str, amounts: list[str]) -> "pd.DataFrame":
    """The table with its unit in the names of `amounts`, and without digits that mean nothing."""
    top = table[amounts].abs().max().max()
    decimals = 4 - math.floor(math.log10(top)) if top > 0 else 0
    shares = [name for name in table if name.startswith("prob")]
    table = table.round(dict.fromkeys(amounts, max(decimals, 0)) | dict.fromkeys(shares, 4))
    return table.rename(columns={name: f"{name}_{unit.lower()}" for name in amounts})


def write_report(page: str, path: Path, credit: str | None = None) -> None:
    from pvcore.report.page import credited

    files.write_text(credited(page, credit) if credit else page, path)
    note(f"Wrote the report to {path}.")
