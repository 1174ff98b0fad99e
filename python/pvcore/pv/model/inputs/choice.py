"""Which inputs a new model takes. A saved one keeps its own list, so this may change."""

import numpy as np

from pvcore.pv.quality.intake import LIGHT
from pvcore.pv.resampling.grids import ratio
from pvcore.pv.solar.sky import Weather, light_columns
from pvcore.pv.solar.sun import Sun
from pvcore.pv.stamps import HOUR

# Estimates of the output, which the baseline mixes; the physical model's first.
TERMS = [
    *("physics", "physics_hour_before", "physics_hour_after"),
    *("clear_power", "clear_power_hour_before", "clear_power_hour_after"),
    *("light", "clear_power_by_index_7h", "clear_power_by_daily_index"),
]
CLOUD_TERM = "clear_power_by_cloud_cover"  # where there is no irradiance
# What the width of an interval is calibrated by; the sun's height first.
CONDITIONS = ["sun_up", "sun_east", "sun_east_squared", "daily_index"]

# The most noise, in standard deviations, that an input gets while networks train.
SHARP, BLURRED, SLOW = 0.0, 0.1, 1.0

_SUN = {
    SHARP: [
        *("physics_index", "sun_up", "sun_east", "hour_angle", "clear_power", "physics"),
        *("physics_index_hour_before", "physics_index_hour_after"),
    ],
    SLOW: ["sun_north", "declination"],
}
_LIGHT = {
    SHARP: ["index", "index_3h", "index_1h_hour_before", "index_1h_hour_after"],
    BLURRED: [
        *("index_7h", "index_3h_two_hours_before", "index_3h_two_hours_after", "variability_3h")
    ],
    SLOW: ["daily_index", "daily_variability", "daily_index_day_before", "daily_index_day_after"],
}
_LIGHT_WITHIN_THE_HOUR = {SHARP: ["index_1h", "index_row_before", "index_row_after"]}
_AIR = {
    SLOW: [
        *("temp_air", "temp_over_daily", "daily_temp", "daily_temp_deviation"),
        *("daily_temp_change", "recent_snowfall"),
    ]
}
_COLUMN = {SLOW: ["value", "value_5h", "daily_value"]}
_SUNLIT_COLUMN = {BLURRED: ["ratio"], SLOW: ["ratio_5h", "daily_ratio"]}
# On validation splits of 15 public plants, these gained 0.7 % with over a year of history, and
# nothing with eight months.
LONG_HISTORY = 300  # days
_AIR_IN_DETAIL = {BLURRED: ["temp_rise"]}
_COLUMN_IN_DETAIL = {BLURRED: ["value_hour_before", "value_hour_after", "value_over_daily"]}
_SUNLIT_COLUMN_IN_DETAIL = {BLURRED: ["ratio_hour_before", "ratio_hour_after"]}
_NOISE = {
    name: noise
    for group in (
        *(_SUN, _LIGHT, _LIGHT_WITHIN_THE_HOUR, _AIR, _COLUMN, _SUNLIT_COLUMN),
        *(_AIR_IN_DETAIL, _COLUMN_IN_DETAIL, _SUNLIT_COLUMN_IN_DETAIL),
    )
    for noise, names in group.items()
    for name in names
}


def inputs_for(weather: Weather, sun: Sun) -> list[str]:
    """Every input that the baseline, the learners and the calibration need."""
    source = light_columns(weather)
    in_detail = sun.step <= HOUR and len(sun.day_starts) >= LONG_HISTORY
    names = _names(_SUN)
    if source:
        names += _names(_LIGHT) + _names(_LIGHT_WITHIN_THE_HOUR) * (round(HOUR / sun.step) > 1)
    elif "cloud_cover" in weather:
        names.append(CLOUD_TERM)
    if "temp_air" in weather:
        names += _names(_AIR) + _names(_AIR_IN_DETAIL) * in_detail
    for column, values in weather.items():
        if column != "temp_air" and [column] != source:
            plain, detail = _COLUMN, _COLUMN_IN_DETAIL
            if column in LIGHT or _is_dark_at_night(values, sun):
                plain, detail = _SUNLIT_COLUMN, _SUNLIT_COLUMN_IN_DETAIL
            names += [f"{name}:{column}" for name in _names(plain) + _names(detail) * in_detail]
    return list(dict.fromkeys([*names, *TERMS, *CONDITIONS]))


def noise_of(names: list[str]) -> dict[str, float]:
    """Those of the inputs that the learners see, and the noise of each."""
    definitions = {name: name.partition(":")[0] for name in names}
    return {name: _NOISE[key] for name, key in definitions.items() if key in _NOISE}


def _names(group: dict[float, list[str]]) -> list[str]:
    return [name for names in group.values() for name in names]


def _is_dark_at_night(values: np.ndarray, sun: Sun) -> bool:
    """Such a column says most as a share of a clear sky."""
    known, times = ~np.isnan(values), np.array([~sun.night, sun.night])
    by_day, by_night = ratio(times[:, known] @ abs(values[known]), times[:, known].sum(axis=1))
    return by_night < 0.05 * by_day
