"""Records the values of each named input of a plant model that has none yet.

The tests hold every later version to them. Run it after adding an input:

    python -m scripts.record_inputs
"""

import json
from functools import cache

import numpy as np

from pvcore import pv
from pvcore.pv.model.inputs.context import Context
from pvcore.pv.model.inputs.definitions import COLUMN_INPUTS, INPUTS, compute
from pvcore.pv.solar.physics import Physics
from pvcore.pv.solar.sky import columns_of
from pvcore.pv.solar.sun import sun_over
from scripts.save_examples import FOLDER, weather_ahead

INPUT_VALUES = FOLDER.parent / "plant-inputs.json"
PHYSICS = Physics(1.0, 30.0, 160.0, 0.004, 0.8)


@cache
def contexts():
    """Snowy hours; quarter-hours with a gap; and the same without `ghi`."""
    golden, sydney = pv.Site(39.7, -105.2), pv.Site(-33.9, 151.2)
    hours, quarters = weather_ahead("snow")[:144], weather_ahead("quarter-hours")[:192].copy()
    quarters.iloc[45:47] = np.nan
    found = []
    for site, table in (golden, hours), (sydney, quarters), (sydney, quarters.drop(columns="ghi")):
        table = table.assign(cloud_cover=3 * table["temp_air"])
        table, step = table.tz_convert(site.tz), table.index[1] - table.index[0]
        power, clear = (PHYSICS.predict(site, x, step) for x in (table, table[[]]))
        found.append(Context(columns_of(table), sun_over(site, table.index, step), power, clear))
    return found


def input_values(name):
    """Sums with unequal weights, so that a change in any row of daylight shows."""
    sums = []
    for context in contexts():
        values = compute(name if name in INPUTS else f"{name}:temp_air", context)
        values = np.nan_to_num(values[~context.sun.night], nan=7)
        sums += [values @ np.cos(k * np.arange(len(values))) for k in (0, 1)]
    return [float(f"{x:.7g}") for x in sums]


if __name__ == "__main__":
    recorded = json.loads(INPUT_VALUES.read_text()) if INPUT_VALUES.exists() else {}
    values = {name: recorded.get(name) or input_values(name) for name in INPUTS | COLUMN_INPUTS}
    lines = ",\n".join(f"{json.dumps(name)}: {sums}" for name, sums in values.items())
    INPUT_VALUES.write_text(f"{{\n{lines}\n}}\n")
