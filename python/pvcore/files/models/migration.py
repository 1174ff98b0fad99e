"""Files of earlier formats, brought up to the present one.

A step changes one kind of record in place, from the format before its own. It sees `Node`s, never
the classes, so it stays true when those change. A new field with a default needs no step.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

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


# To format 3: regressors.


# To format 3: cost learners.
