"""The last result of every benchmark, in one JSON file for each module, and how one is worded."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent / "recorded"


def read(topic):
    path = FOLDER / f"{topic}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def write(topic, cases):
    FOLDER.mkdir(exist_ok=True)
    text = json.dumps(cases, indent=1, ensure_ascii=False)
    (FOLDER / f"{topic}.json").write_text(text + "\n", encoding="utf-8")


def is_short(result):
    if "ratio" in result:
        members = result.get("members", {}).values()
        return result["ratio"] < result["target"] or any(x < result["floor"] for x in members)
    value, low, high = result["value"], result["at_least"], result["at_most"]
    return not ((low is None or value >= low) and (high is None or value <= high))


def ratios(result):
    """Of each member of a family, or of the one race; none for a figure."""
    return result.get("members", {"": result["ratio"]}).values() if "ratio" in result else []


def times(ratio):
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.2f}×" if ratio < 3 else f"{ratio:.1f}×"


def cells(result):
    """What was measured, its target, and for a race the fastest peers and pvcore's time."""
    mark = "**{}, short**" if is_short(result) else "{}"
    if "value" in result:
        bounds = {"at least": result["at_least"], "at most": result["at_most"]}
        target = ", ".join(f"{words} {x:g}" for words, x in bounds.items() if x is not None)
        return mark.format(f"{result['value']:g} {result['unit']}".strip()), target, ""
    measured, target = times(result["ratio"]), f"{result['target']:g}×"
    if members := result.get("members"):
        worst = min(members, key=members.get)
        measured += f"; worst of {len(members)}: {times(members[worst])} ({worst})"
        target += f"; {result['floor']:g}×"
    seconds = result["seconds"]
    took = f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"
    return mark.format(measured), target, f"{', '.join(result['peers'])}; {took}"
