"""Every input that a plant model may list.

Saved models depend on these, so a name never changes its meaning: a better input gets a new name.
docs/model-files.md describes each. One on a weather column is listed as "definition:column".
"""

from collections.abc import Callable

import numpy as np

from pvcore.pv.model.inputs.context import Context, shifted


def _recent_snowfall(c: Context) -> np.ndarray:
    """Snow falls on cold, dark days, and lies for a few more."""
    cold = np.clip((3 - c.temp_of_days) / 3, 0, 1)
    snowfall = cold * np.clip((0.8 - c.index_of_days) / 0.4, 0, 1)
    return c.on_rows(np.convolve(np.nan_to_num(snowfall), [0, 1, 0.5, 0.25])[: len(cold)])


def _clear_power_by_cloud_cover(c: Context) -> np.ndarray:
    return c.clear_power * (1 - np.nan_to_num(c.weather["cloud_cover"] / 100, nan=0.5))


INPUTS: dict[str, Callable[[Context], np.ndarray]] = {
    "sun_up": lambda c: c.sun.up,
    "sun_east": lambda c: c.sun.east,
    "sun_east_squared": lambda c: c.sun.east**2,
    "sun_north": lambda c: c.sun.north,
    "hour_angle": lambda c: c.sun.hour_angle,
    "declination": lambda c: c.sun.declination,
    # The physical model.
    "physics": lambda c: c.physics,
    "physics_hour_before": lambda c: c.earlier(c.physics, 1),
    "physics_hour_after": lambda c: c.earlier(c.physics, -1),
    "physics_index": lambda c: c.over_clear_power(c.physics),
    "physics_index_hour_before": lambda c: c.over_clear_power(c.earlier(c.physics, 1)),
    "physics_index_hour_after": lambda c: c.over_clear_power(c.earlier(c.physics, -1)),
    "clear_power": lambda c: c.clear_power,
    "clear_power_hour_before": lambda c: c.earlier(c.clear_power, 1),
    "clear_power_hour_after": lambda c: c.earlier(c.clear_power, -1),
    "clear_power_by_index_7h": lambda c: c.clear_power * c.index_7h,
    "clear_power_by_daily_index": lambda c: c.clear_power * c.on_rows(c.index_of_days),
    "clear_power_by_cloud_cover": _clear_power_by_cloud_cover,
    # The light.
    "light": lambda c: c.light,
    "index": lambda c: c.index,
    "index_row_before": lambda c: shifted(c.steady_index, 1),
    "index_row_after": lambda c: shifted(c.steady_index, -1),
    "index_1h": lambda c: c.hourly_index,
    "index_1h_hour_before": lambda c: c.earlier(c.hourly_index, 1),
    "index_1h_hour_after": lambda c: c.earlier(c.hourly_index, -1),
    "index_3h": lambda c: c.index_3h,
    "index_3h_two_hours_before": lambda c: c.earlier(c.index_3h, 2),
    "index_3h_two_hours_after": lambda c: c.earlier(c.index_3h, -2),
    "index_7h": lambda c: c.index_7h,
    "daily_index": lambda c: c.on_rows(c.index_of_days),
    "daily_index_day_before": lambda c: c.on_rows(shifted(c.index_of_days, 1)),
    "daily_index_day_after": lambda c: c.on_rows(shifted(c.index_of_days, -1)),
    "variability_3h": lambda c: c.mean(c.variability, 3),
    "daily_variability": lambda c: c.daily(c.variability),
    # The air.
    "temp_air": lambda c: c.weather["temp_air"],
    "temp_over_daily": lambda c: c.temp_excess,
    "temp_rise": lambda c: (
        c.earlier(c.weather["temp_air"], -1) - c.earlier(c.weather["temp_air"], 1)
    ),
    "daily_temp": lambda c: c.on_rows(c.temp_of_days),
    "daily_temp_deviation": lambda c: c.on_rows(np.sqrt(c.of_days(c.temp_excess**2, False))),
    "daily_temp_change": lambda c: c.on_rows(c.temp_of_days - shifted(c.temp_of_days, 1)),
    "recent_snowfall": _recent_snowfall,
}

COLUMN_INPUTS: dict[str, Callable[[Context, np.ndarray], np.ndarray]] = {
    "value": lambda c, column: column,
    "value_5h": lambda c, column: c.mean(column, 5),
    "daily_value": lambda c, column: c.daily(column),
    "value_over_daily": lambda c, column: column - c.daily(column),
    "value_hour_before": lambda c, column: c.earlier(column, 1),
    "value_hour_after": lambda c, column: c.earlier(column, -1),
    "ratio": lambda c, column: c.over_clear_sky(column),
    "ratio_5h": lambda c, column: c.mean(c.over_clear_sky(column), 5),
    "daily_ratio": lambda c, column: c.daily(c.over_clear_sky(column)),
    "ratio_hour_before": lambda c, column: c.earlier(c.over_clear_sky(column), 1),
    "ratio_hour_after": lambda c, column: c.earlier(c.over_clear_sky(column), -1),
}


def compute(name: str, context: Context) -> np.ndarray:
    """The input of this name, on every row."""
    definition, on_column, column = name.partition(":")
    if definition not in (COLUMN_INPUTS if on_column else INPUTS):
        raise ValueError(f"the model has an input {name!r}, which needs a newer pvcore")
    if on_column:
        return COLUMN_INPUTS[definition](context, context.weather[column])
    return INPUTS[name](context)
