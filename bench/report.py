"""Writes docs/benchmarks.md and its plot from the recorded levels.

python -m bench.report             from what is recorded
python -m bench.report --measure   measures and records everything first, on an idle machine
"""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

from bench import records

BENCH = Path(__file__).parent
DOCS = BENCH.parent / "docs"
FIRST = [
    *("plants", "audit", "plant_speed", "fleets", "commands"),
    *("transport", "assignment", "cost_learning", "transport_commands"),
    *("regressors", "forest", "ensembles", "distributions", "coverage"),
]
# With these, NumPy and its BLAS keep to AVX2 as well.
AVX2 = {
    "PVCORE_SIMD": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}

INTRODUCTION = """\
# Benchmarks

`python -m bench.report` writes this page from the levels recorded in `bench/recorded/`. A case that
misses its target in any setting is marked **short**.

{summary}

![Every speed ratio, by topic](benchmarks.png)

## Method

A ratio is the fastest peer's time over pvcore's. Both run in one process through their public
Python calls, interleaved, after a check that both gave the same answer. Each gets the best of at
least five rounds, or of two to four where a round takes seconds. The time, the peer, the target
and the first ratio are for one thread with AVX-512. The other columns are held to 2×, or to the
target if that is lower:

- **AVX2** forces pvcore, NumPy and its BLAS down to AVX2. Other peers keep AVX-512 if they have it.
- **Two threads** gives two to each side. Most cases that leave it blank are serial on both.
- **Both** is AVX2 on two threads.

The machine has two cores of an AMD EPYC (Zen 5, AVX-512), with Linux, GCC 12 and Python 3.11.

```console
pip install ".[bench]" torch
pytest bench                          # the gate
PVCORE_SIMD=baseline pytest bench     # fails it
python -m bench.report --measure      # records new levels, and rewrites this page
```

The gate fails when a ratio drops a fifth below its recorded level, or a figure leaves its target.
A figure on record as short must get no worse. Levels belong to a machine, so record your own
before you compare; that takes about an hour. Cases on public data sets need `PVCORE_DATA` to name
their folder, and are skipped without it.
"""


def topics():
    names = sorted(path.stem for path in records.FOLDER.glob("*.json"))
    return sorted(names, key=lambda name: [*FIRST, name].index(name))


def short_settings(case):
    measured = [setting for setting in records.SETTINGS if setting in case]
    return [s for s in measured if case[s] < records.target_in(s, case["target"])]


def is_short(case):
    if "ratio" in case:
        return bool(short_settings(case))
    return records.miss(case["value"], case["at_least"], case["at_most"]) > 0


def duration(seconds):
    unit, size = next(pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 0)] if seconds >= pair[1])
    return f"{seconds / (size or 1e-6):.3g} {unit}"


def marked(text, short):
    return f"**{text}, short**" if short else text


def times(ratio):
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.2f}×" if ratio < 3 else f"{ratio:.1f}×"


def race_row(name, case):
    ratios = [
        marked(times(case[setting]), setting in short_settings(case)) if setting in case else ""
        for setting in records.SETTINGS
    ]
    return name, duration(case["seconds"]), case["peer"], f"{case['target']:g}×", *ratios


def figure_row(name, case):
    target = records.target_in_words(case["at_least"], case["at_most"])
    return name, marked(f"{case['value']:g} {case['unit']}".strip(), is_short(case)), target


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows] if rows else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def section(topic):
    cases = records.read(topic).items()
    source = (BENCH / f"test_{topic}.py").read_text(encoding="utf-8")
    parts = [
        f"## {title(topic)}",
        ast.get_docstring(ast.parse(source)),
        table(
            ["Case", "pvcore", "Fastest peer", "Target", *records.SETTINGS.values()],
            [race_row(*c) for c in cases if "ratio" in c[1]],
        ),
        table(["Case", "Measured", "Target"], [figure_row(*c) for c in cases if "value" in c[1]]),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def title(topic):
    return topic.replace("_", " ").capitalize()


def summary_row(topic):
    cases = records.read(topic).values()
    ratios = [case["ratio"] for case in cases if "ratio" in case]
    speeds = [times(pick(ratios)) if ratios else "" for pick in (min, median)]
    short = sum(map(is_short, cases))
    link = f"[{title(topic)}](#{topic.replace('_', '-')})"
    return link, str(len(cases)), f"**{short}**" if short else "0", *speeds


def plot():
    """A strip of dots for each topic, with a line of them for each setting."""
    raced = [topic for topic in topics() if any("ratio" in c for c in records.read(topic).values())]
    figure = Figure(figsize=(10, 1 + 0.5 * len(raced)), layout="constrained")
    ax = figure.subplots()
    for line, (setting, heading) in enumerate(records.SETTINGS.items()):
        dots = [
            (case[setting], row + 0.17 * line - 0.25, setting in short_settings(case))
            for row, topic in enumerate(raced)
            for case in records.read(topic).values()
            if setting in case
        ]
        ratios, heights, short = zip(*dots, strict=True)
        colours = ["#c0392b" if missed else "#2a7ab0" for missed in short]
        style = {"s": 16, "marker": "os^v"[line], "alpha": 0.7, "linewidths": 0}
        ax.scatter(ratios, heights, c=colours, **style)
        ax.scatter([], [], c="grey", label=heading if line else "One thread, AVX-512", **style)
    ax.axvline(1, color="black", linewidth=0.8)
    ax.axvline(records.USUAL_TARGET, color="black", linewidth=0.8, linestyle="--", label="2×")
    for row in range(0, len(raced), 2):
        ax.axhspan(row - 0.5, row + 0.5, color="#f0f0f0", zorder=0)
    ax.set_yticks(range(len(raced)), list(map(title, raced)))
    ax.set(xscale="log", ylim=(len(raced) - 0.5, -0.5))
    ax.set_xlabel("times as fast as the fastest peer; red is short of its target")
    ax.xaxis.set_major_formatter("{x:g}×")
    figure.legend(loc="outside upper right", ncols=5, frameon=False)
    figure.savefig(DOCS / "benchmarks.png", dpi=100)


def measure():
    shutil.rmtree(records.FOLDER)  # or a case that is gone would keep its place
    command = [sys.executable, "-m", "pytest", BENCH, "--record"]
    subprocess.run(command, check=True)
    subprocess.run([*command, "--benchmark-only"], env=os.environ | AVX2, check=True)


def page():
    header = ["Topic", "Cases", "Short", "Lowest ratio", "Median ratio"]
    summary = table(header, list(map(summary_row, topics())))
    return "\n".join([INTRODUCTION.format(summary=summary), *map(section, topics())])


if __name__ == "__main__":
    if "--measure" in sys.argv:
        measure()
    (DOCS / "benchmarks.md").write_text(page(), encoding="utf-8")
    plot()
