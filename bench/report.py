"""Writes docs/benchmarks.md and its plot from the recorded results: `python -m bench.report`."""

import ast
from pathlib import Path

from matplotlib.figure import Figure

from bench import records

BENCH = Path(__file__).parent
DOCS = BENCH.parent / "docs"
FIRST = ["plants", "live", "nameplate", "audit", "checks", "commands", "files"]
FIRST += ["fleets", "transport", "cost_learning"]

INTRODUCTION = """\
# Benchmarks

A ratio is the fastest peer's time over pvcore's. Both run in one process through their public
calls, interleaved and on one thread unless the case says otherwise, after a check that both gave
the same answer. Each gets its best round. A family of problems shows its geometric mean and its
worst member. The time is pvcore's. A case that misses its target is marked **short**. The machine
has two cores of an AMD EPYC (Zen 3, AVX2), with Linux, GCC 12 and Python 3.11. Dense `assign`,
`pvcore allocate` and the live update are timed on a later EPYC, with AVX-512.

```console
pip install ".[bench]"
pytest bench --record     # on an idle machine; fails where a case newly misses its target
python -m bench.report    # writes this page
```

Cases on public data are skipped unless `PVCORE_DATA` names [their folder](data.md).

![Every speed ratio, by topic](benchmarks.png)
"""


def topics():
    names = sorted(path.stem for path in records.FOLDER.glob("*.json"))
    return sorted(names, key=lambda name: [*FIRST, name].index(name))


def title(topic):
    return topic.replace("_", " ").capitalize()


def section(topic):
    source = (BENCH / f"test_{topic}.py").read_text(encoding="utf-8")
    method = " ".join(ast.get_docstring(ast.parse(source)).split())
    rows = [(case, *records.cells(result)) for case, result in records.read(topic).items()]
    columns = 4 if any(row[3] for row in rows) else 3
    lines = [("Case", "Measured", "Target", "Fastest peer; time"), ["---"] * 4, *rows]
    table = "".join(f"| {' | '.join(line[:columns])} |\n" for line in lines)
    return f"## {title(topic)}\n{method}\n\n{table}"


def plot():
    """A strip for each topic, with a dot for each race and for each member of a family."""
    strips = {
        title(topic): ratios
        for topic in topics()
        if (ratios := [x for case in records.read(topic).values() for x in records.ratios(case)])
    }
    figure = Figure(figsize=(9, 1 + 0.35 * len(strips)), layout="constrained")
    ax = figure.subplots()
    for name, ratios in strips.items():
        ax.scatter(ratios, [name] * len(ratios), color="#2a7ab0", alpha=0.6, linewidths=0)
    ax.axvline(1, color="black", linewidth=0.8)
    ax.axvline(2, color="black", linewidth=0.8, linestyle="--")
    ax.set(xscale="log", xlabel="times as fast as the fastest peer; the dashed line is 2×")
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.grid(axis="y", color="#e8e8e8")
    ax.invert_yaxis()
    figure.savefig(DOCS / "benchmarks.png", dpi=100)


if __name__ == "__main__":
    page = "\n".join([INTRODUCTION, *map(section, topics())])
    (DOCS / "benchmarks.md").write_text(page, encoding="utf-8")
    plot()
