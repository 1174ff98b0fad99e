"""Writes docs/benchmarks.md and its plot from the recorded levels.

python -m bench.report             from what is recorded
python -m bench.report --measure   measures and records everything first, on an idle machine
"""

import ast
import os
import subprocess
import sys
from pathlib import Path

from matplotlib.figure import Figure

from bench import records

BENCH = Path(__file__).parent
DOCS = BENCH.parent / "docs"
FIRST = ["plants", "audit", "fleets", "transport", "cost_learning", "regressors", "forest"]
# With these, NumPy and its BLAS keep to AVX2 as well.
AVX2 = {
    "PVCORE_SIMD": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}

INTRODUCTION = """\
# Benchmarks

`python -m bench.report` writes this page from the levels recorded in `bench/recorded/`.

{shortfalls}

![Each speed ratio beside its target](benchmarks.png)

## Method

A ratio is the fastest peer's time over pvcore's. Both run in one process through their public
Python calls, interleaved. Each gets the best of at least five rounds, after a check that both gave
the same answer. The time, the peer, the target and the first ratio are for one thread with AVX-512.
The other columns are held to 2×, or to the target if that is lower:

- **AVX2** forces pvcore, NumPy and its BLAS down to AVX2. Other peers keep AVX-512 if they have it.
- **Two threads** gives two to each side. It is blank where neither can use them.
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
before you compare. Cases on public data sets need `PVCORE_DATA` to name their folder, and are
skipped without it.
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
        f"## {topic.replace('_', ' ').capitalize()}",
        ast.get_docstring(ast.parse(source)),
        table(
            ["Case", "pvcore", "Fastest peer", "Target", *records.SETTINGS.values()],
            [race_row(*c) for c in cases if "ratio" in c[1]],
        ),
        table(["Case", "Measured", "Target"], [figure_row(*c) for c in cases if "value" in c[1]]),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def shortfalls(cases):
    short = [
        f"- [{name}](#{topic.replace('_', '-')})" for topic, name, case in cases if is_short(case)
    ]
    return (
        "\n".join(["These fall short of their targets:\n", *short])
        if short
        else "Every target is met."
    )


def plot(cases):
    races = [(name, case) for _, name, case in cases if "ratio" in case]
    figure = Figure(figsize=(11, 1 + 0.2 * len(races)), layout="constrained")
    ax, rows = figure.subplots(), range(len(races))
    colours = ["#c0392b" if is_short(case) else "#2a7ab0" for _, case in races]
    ax.barh(rows, [case["ratio"] - 1 for _, case in races], left=1, color=colours, height=0.7)
    ax.plot(
        [case["target"] for _, case in races], rows, "k|", label="target; a red bar is short of it"
    )
    ax.plot([case.get("ratio_avx2") for _, case in races], rows, ".", color="#f0a030", label="AVX2")
    two_threads = [case.get("ratio_two_threads") for _, case in races]
    ax.plot(two_threads, rows, "x", color="#303030", markersize=4, label="two threads")
    ax.axvline(1, color="black", linewidth=0.8)
    ax.set_yticks(rows, [name for name, _ in races], fontsize=8)
    ax.set(xscale="log", ylim=(len(races), -1), xlabel="times as fast as the fastest peer")
    ax.xaxis.set_major_formatter("{x:g}×")
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    figure.savefig(DOCS / "benchmarks.png", dpi=90)


def measure():
    command = [sys.executable, "-m", "pytest", BENCH, "--record"]
    subprocess.run(command, check=True)
    subprocess.run([*command, "--benchmark-only"], env=os.environ | AVX2, check=True)


def page():
    return "\n".join(
        [INTRODUCTION.format(shortfalls=shortfalls(all_cases())), *map(section, topics())]
    )


def all_cases():
    return [(topic, *case) for topic in topics() for case in records.read(topic).items()]


if __name__ == "__main__":
    if "--measure" in sys.argv:
        measure()
    (DOCS / "benchmarks.md").write_text(page(), encoding="utf-8")
    plot(all_cases())
