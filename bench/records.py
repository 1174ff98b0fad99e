"""The recorded level of every benchmark: one JSON file per benchmark module."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent / "recorded"
USUAL_TARGET = 2.0
# The key of a race's level in each setting, and the heading of its column.
SETTINGS = {
    "ratio": "Ratio",
    "ratio_avx2": "AVX2",
    "ratio_two_threads": "Two threads",
    "ratio_avx2_two_threads": "Both",
}


def read(topic):
    path = FOLDER / f"{topic}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def write(topic, cases):
    FOLDER.mkdir(exist_ok=True)
    text = json.dumps(cases, indent=1, ensure_ascii=False)
    (FOLDER / f"{topic}.json").write_text(text + "\n", encoding="utf-8")


def setting(simd, threads):
    """The baseline kernels have no level of their own, so forcing them trips the gate."""
    return "ratio" + "_avx2" * (simd == "avx2") + "_two_threads" * (threads == 2)


def target_in(setting, target):
    """A target above the usual one holds for one thread with the widest instructions."""
    return target if setting == "ratio" else min(target, USUAL_TARGET)


def miss(value, at_least=None, at_most=None):
    """How far a value lies outside its target; 0 inside."""
    below = 0 if at_least is None else at_least - value
    above = 0 if at_most is None else value - at_most
    return max(below, above, 0)


def target_in_words(at_least=None, at_most=None):
    if at_least is None:
        return "" if at_most is None else f"at most {at_most:g}"
    return f"at least {at_least:g}" if at_most is None else f"{at_least:g} to {at_most:g}"
