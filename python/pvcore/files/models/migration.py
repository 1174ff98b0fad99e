"""Files of earlier formats, brought up to the present one.

A step changes one kind of record in place, from the format before its own. It sees `Node`s, never
the classes, so it stays true when those change. A new field with a default needs no step.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pvcore.files.models.fields import Node
from pvcore.files.models.objects import with_nodes_replaced

FORMAT = 3

Step = Callable[[Node], None]
_STEPS: dict[tuple[int, str], list[Step]] = defaultdict(list)


def migrated(model: Any, version: int) -> Any:
    """Format by format. Within one, a record's parts come before it, and steps run as written."""
    for target in range(version + 1, FORMAT + 1):

        def advance(node: Node, target: int = target) -> Node:
            for change in _STEPS.get((target, node.name), []):
                change(node)
            return node

        model = with_nodes_replaced(model, advance)
    return model


def node_of_state(name: str, state: dict[str, Any]) -> Node:
    """Formats 1 and 2 stored the attributes, of which the fitted ones end in "_"."""
    fitted = {key[:-1]: value for key, value in state.items() if key.endswith("_")}
    return Node(name, {key: value for key, value in state.items() if key[-1:] != "_"}, fitted)


def step(to_format: int, record: str) -> Callable[[Step], Step]:
    """Registers a step for the records that had this name in the format before."""

    def register(change: Step) -> Step:
        _STEPS[to_format, record].append(change)
        return change

    return register


# To format 2.


@step(2, "Physics")
def _no_shade_between_rows(physics: Node) -> None:
    physics.fields["cover"] = 0.0


@step(2, "Drift")
def _one_rule_for_unseen_seasons(drift: Node) -> None:
    seen, days = np.flatnonzero(drift.fields.pop("seen")), np.arange(365)
    gaps = np.abs((days[:, None] - seen + 182) % 365 - 182).min(axis=1)
    others = {key: np.zeros(365) for key in ("of_deviation", "of_root", "lasting")}
    drift.fields["seasons"] = Node("Seasons", {"of_output": 0.0012 * gaps} | others)


# To format 3: plants.


@step(3, "PlantModel")
def _reading_options_are_a_record(model: Node) -> None:
    if "reading" in model.fitted:
        model.fitted["reading"] = Node("ReadingOptions", model.fitted["reading"])


@step(3, "Persistence")
def _timescales_are_stored(record: Node) -> None:
    record.name = "Autocorrelation"
    record.fields["timescales"] = np.array([0.01, 0.3, 1.5, 6.0, 48.0, 720.0])


@step(3, "Drift")
def _memory_is_stored(drift: Node) -> None:
    drift.fields |= {"last_yield": drift.fields.pop("last_level"), "memory": 180.0}


_LEVELS = np.array([1, 2.5, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 97.5, 99]) / 100
_CONDITIONS = ["sun_up", "sun_east", "sun_east_squared", "daily_index"]
_TERMS = [
    *("physics", "physics_hour_before", "physics_hour_after"),
    *("clear_power", "clear_power_hour_before", "clear_power_hour_after"),
    *("light", "clear_power_by_index_7h", "clear_power_by_daily_index"),
]


@step(3, "Blend")
def _each_level_has_its_stretch(blend: Node) -> None:
    """Two intervals had theirs, and the others followed by interpolation."""
    shares = [np.interp(abs(ndtri(_LEVELS)), ndtri([0.7, 0.95]), unit) for unit in np.eye(2)]
    blend.fields |= {
        "levels": _LEVELS.copy(),
        "conditions": list(_CONDITIONS),
        "scaling": blend.fields.pop("cue_scaling"),
        "stretches": blend.fields["stretches"].T @ shares,
        "most_stretch": float(np.log(4)),
    }


@step(3, "PlantModel")
def _inputs_have_names(model: Node) -> None:
    if not model.fitted:
        return
    model.fitted["autocorrelation"] = model.fitted.pop("persistence")
    plant, old = model.fitted["plant"].fields, model.fitted["learners"].fields
    step = model.fitted["timing"].fields["step"]
    inputs = _positional_inputs(plant["columns"], plant.pop("sunlit"), step)
    plant["inputs"] = list(dict.fromkeys(inputs + _TERMS + _CONDITIONS))
    names = ["baseline_index", *inputs, "date"]
    keys = "name", "inputs", "model", "baseline_share", "drift_share", "record_discount"
    members = [
        ("physics", names[:3], old["forests"][0], 1.0, 0.5, 0.0),
        ("forest on physics", names[:], old["forests"][1], 1.0, 1.0, 0.7),
        ("forest", names[:-1], old["forests"][2], 0.0, 0.0, 0.7),
        ("networks", names[:], old["networks"], 0.5, 0.3, 0.7),
    ]
    lowest, middle, highest = bounds = old["bounds"]
    skewed = highest - middle > 8 * (middle - lowest)
    baseline = {"terms": list(_TERMS), "weights": old["mix"], "scale_floor": 0.15}
    model.fitted["learners"].fields = {
        "levels": _LEVELS.copy(),
        "baseline": Node("Baseline", baseline),
        "ranges": Node("InputRanges", {"names": names, "bounds": bounds, "skewed": skewed}),
        "members": [Node("Learner", dict(zip(keys, values, strict=True))) for values in members],
        "drift": old["drift"],
        "record": old["record"],
        "record_scale": old["brightest"],
    }


def _positional_inputs(columns: list[str], sunlit: list[str], step: pd.Timedelta) -> list[str]:
    """The inputs of formats 1 and 2, in the order that their learners know them by."""
    names = ["physics_index", "sun_up", "sun_east", "hour_angle", "clear_power", "physics"]
    names += ["physics_index_hour_before", "physics_index_hour_after", "sun_north", "declination"]
    described = ["temp_air"]
    if light := [name for name in ("poa_global", "ghi", "dni") if name in columns]:
        names += ["index", "index_3h", "index_1h_hour_before", "index_1h_hour_after"]
        if round(pd.Timedelta(hours=1) / step) > 1:
            names += ["index_1h", "index_row_before", "index_row_after"]
        names += ["index_7h", "index_3h_two_hours_before", "index_3h_two_hours_after"]
        names += ["variability_3h", "daily_index", "daily_variability"]
        names += ["daily_index_day_before", "daily_index_day_after"]
        if light != ["dni"] or "dhi" not in columns:
            described.append(light[0])
    if "temp_air" in columns:
        names += ["temp_air", "temp_over_daily", "daily_temp", "daily_temp_deviation"]
        names += ["daily_temp_change", "recent_snowfall"]
    for column in columns:
        if column not in described:
            kind = "ratio" if column in sunlit else "value"
            names += [f"{kind}:{column}", f"{kind}_5h:{column}", f"daily_{kind}:{column}"]
    return names


# To format 3: regressors.


# To format 3: cost learners.
