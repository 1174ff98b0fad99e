"""Prints the libraries that the given extras name, for `pip install --requirement`."""

import sys
import tomllib
from pathlib import Path


def requirements(*extras):
    """The extra "" stands for the project's own dependencies."""
    text = (Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8")
    project = tomllib.loads(text)["project"]
    groups = {"": project["dependencies"]} | project["optional-dependencies"]
    return [line for extra in extras for line in groups[extra] if not line.startswith("pvcore")]


if __name__ == "__main__":
    print(*requirements(*sys.argv[1:]), sep="\n")
