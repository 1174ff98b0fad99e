"""The parts of a report, and the one HTML page that they make: no scripts, and nothing to fetch."""

import base64
import html
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import jinja2
from matplotlib.figure import Figure

PHONE_WIDTH = 4.4  # inches, at which a chart's text is legible on a phone


@dataclass(frozen=True)
class Chart:
    figure: Figure
    caption: str

    @property
    def wide(self) -> bool:
        return self.figure.get_figwidth() > 6

    def source(self, phone: bool = False) -> str:
        """The picture as a data URL. For a `phone` it is laid out afresh, and not just shrunk."""
        picture, width = io.BytesIO(), self.figure.get_figwidth()
        self.figure.set_figwidth(PHONE_WIDTH if phone else width)
        self.figure.savefig(picture, format="png", dpi=170, metadata={"Software": None})
        self.figure.set_figwidth(width)
        return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()


@dataclass(frozen=True)
class Table:
    """Cells are text already. The first column names the rows."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    total: bool = False  # whether the last row is one
    marked: int = 0  # rows at the top that want attention


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    items: Sequence[str] = ()


def render(
    title: str, subtitle: str, headlines: dict[str, str], sections: list[Section], verdict: str = ""
) -> str:
    """The page. All text is escaped, so that a plant named `<b>` stays text."""
    source = (files("pvcore.report") / "page.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    return template.render(
        title=title, subtitle=subtitle, headlines=headlines, sections=sections, verdict=verdict
    )


def credited(page: str, credit: str) -> str:
    """The page, with a credit for its data at its foot."""
    return page.replace("</footer>", f" {html.escape(credit)}.</footer>")


def place(latitude: float, longitude: float, zone: str) -> str:
    """Such as "39.74° N, 105.18° W · America/Denver"."""
    north, east = "NS"[int(latitude < 0)], "EW"[int(longitude < 0)]
    return f"{abs(latitude):.2f}° {north}, {abs(longitude):.2f}° {east} · {zone_name(zone)}"


def zone_name(zone: str) -> str:
    """The signs of the Etc zones are the reverse of their offsets, which misleads a reader."""
    zone = zone.replace("Etc/GMT+0", "UTC")
    return zone.replace("Etc/GMT+", "UTC−").replace("Etc/GMT-", "UTC+")


def amount(value: float, unit: str = "") -> str:
    """At least three significant digits, and never an exponent."""
    if not math.isfinite(value):
        return "–"
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{min(max(decimals, 0), 4)}f} {unit}".strip()


def percent(share: float) -> str:
    return f"{100 * share:.1f} %" if math.isfinite(share) else "–"
