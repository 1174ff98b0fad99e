"""The weather that the commands fetch, for one plant or for many."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from pvcore import pv
from pvcore._words import counted
from pvcore.cli.output import progress_bar

if TYPE_CHECKING:
    import pandas as pd

FORECASTS, OBSERVED = SERVICES = ("open-meteo", "open-meteo-observed")
DAYS_AHEAD = 3
DAYS_BEFORE = 3  # fetched with a forecast, as snow lies for days
DAYS_MEASURED = 28  # likewise, to set beside measured power
ENOUGH_DAYS = 180  # of past forecasts, to do without however much older history


class Need(NamedTuple):
    """The past weather that one plant's production calls for."""

    site: "pv.Site"
    service: str
    start: "pd.Timestamp"
    end: "pd.Timestamp"
    fitting: bool  # only then may observed weather stand in for past forecasts


def past_weather(
    needs: Mapping[str, Need], notes: Callable[[str, str], None]
) -> dict[str, "pd.DataFrame"]:
    """Each plant's weather by its name; `notes` is given that name and a sentence.

    A fit never mixes past forecasts with observations, whose smaller errors would narrow its
    intervals. Where the forecasts cover too little, it takes observations alone.
    """
    service = pv.OpenMeteo()

    def fetch(method: Callable[..., dict], names: list[str]) -> dict[str, "pd.DataFrame"]:
        if not names:
            return {}
        sites = {name: needs[name].site for name in names}
        starts, ends = {x: needs[x].start for x in names}, {x: needs[x].end for x in names}
        with progress_bar("Fetching the weather") as progress:
            return method(sites, starts, ends, progress)

    found = fetch(service.past_forecasts, [x for x in needs if needs[x].service == FORECASTS])
    for name, weather in list(found.items()):
        days, all_days = weather["ghi"].count() / 24, len(weather) / 24
        if needs[name].fitting and days < min(ENOUGH_DAYS, all_days / 2):
            share = f"{days:,.0f} of the history's {counted(round(all_days), 'day')}"
            notes(name, f"Past forecasts cover {share}, so observed weather is used.")
            del found[name]
    found |= fetch(service.observed, [name for name in needs if name not in found])
    for name, weather in found.items():
        notes(name, _account(weather))
    return found


def forecasts(
    sites: Mapping[str, "pv.Site"], days: int | None, live: bool = False
) -> dict[str, "pd.DataFrame"]:
    """Each plant's weather ahead, with the days before it: weeks of them if `live`."""
    before = DAYS_MEASURED if live else DAYS_BEFORE
    with progress_bar("Fetching the weather"):
        return pv.OpenMeteo().forecast(sites, DAYS_AHEAD if days is None else days, before)


def _account(weather: "pd.DataFrame") -> str:
    what = (
        "observed weather" if weather.attrs["kind"] == "observed" else "forecasts made a day ahead"
    )
    known = weather["ghi"].dropna().index
    if known.empty:
        return f"Open-Meteo has no {what} for the time of the production."
    lacking = round((len(weather) - len(known)) / 24)
    rest = f"; {counted(lacking, 'day')} without them cannot be used" if lacking else ""
    period = f"{known[0]:%Y-%m-%d} to {known[-1]:%Y-%m-%d}"
    return f"Fetched {what}, {period}{rest}. {weather.attrs['credit']}."
