"""A forecast of power in the forms that energy managers read."""

from typing import TYPE_CHECKING, Any

from pvcore.cli.output import note

if TYPE_CHECKING:
    import pandas as pd

    from pvcore.pv.forecast.forecast import Forecast


def evcc(power: "Forecast") -> Any:
    """What the `forecast` plugin of a custom solar tariff must give."""
    rows, stamp = _rows(power), "%Y-%m-%dT%H:%M:%SZ"
    times = {name: rows[name].dt.tz_convert("UTC").dt.strftime(stamp) for name in ("start", "end")}
    return rows.assign(**times).to_dict("records")


def emhass(power: "Forecast") -> Any:
    """The runtime parameters of an optimisation."""
    rows = _rows(power)
    holes = rows["end"][rows["start"].shift(-1) > rows["end"]]
    if len(holes):
        raise ValueError(
            f"the weather has a gap from {holes.iloc[0]:%Y-%m-%d %H:%M}, "
            "which EMHASS would fill with the power before it"
        )
    return {"pv_power_forecast": {x.start.isoformat(): x.value for x in rows.itertuples()}}


FORMATS = {"evcc": evcc, "emhass": emhass}


def _rows(power: "Forecast") -> "pd.DataFrame":
    """The intervals that have a forecast, in order, with their mean power in W."""
    import pandas as pd

    spans, rows, _ = power.timeline.distinct
    watts = 1000 * power.mean().to_numpy()[rows]
    table = pd.DataFrame({"start": spans.starts, "end": spans.ends, "value": watts}).dropna()
    if table.empty:
        raise ValueError("none of the rows has weather")
    if (last := table["end"].iloc[-1]) < pd.Timestamp.now("UTC"):
        note(f"This forecast is of the past: it ends at {last:%Y-%m-%d %H:%M}.")
    return table.round({"value": 0}).astype({"value": int})
