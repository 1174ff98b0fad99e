"""What the two layouts of a cost table have in common."""

import re
from typing import NamedTuple

import pandas as pd

from pvcore.files import plain
from pvcore.transport.headings import COST, GAINS
from pvcore.transport.reading.columns import gist
from pvcore.transport.reading.units import Stated

_OF_GAINS = ("unit", "per", "net", "gross", "expected", "contribution")


class Headings(NamedTuple):
    """The columns that the user has named. The others are found by their usual names."""

    origin: str | None = None
    destination: str | None = None
    cost: str | None = None
    supply: str | None = None
    demand: str | None = None
    capacity: str | None = None
    minimum: str | None = None


class Contents(NamedTuple):
    """A cost table in its own units. Costs and limits are a DataFrame, or sparse arrays."""

    cost: Stated
    titles: list[str]  # that may say what the costs are
    rows: pd.Index
    columns: pd.Index
    supply: Stated | None = None
    demand: Stated | None = None
    capacity: Stated | None = None
    minimum: Stated | None = None


def is_gain(heading: str) -> bool:
    """As "Profit (€)" and "net margin per unit" are, and "lost profit" is not."""
    words = [word for word in _words(gist(heading)) if word not in _OF_GAINS]
    return bool(words) and all(map(_means_gain, words))


def holds_gains(titles: list[str], source: str) -> bool:
    """Whether the titles say that more is better. Where they only hint at it, the user must say."""
    if any(map(is_gain, titles)):
        return True
    for title in titles:
        words = _words(plain(title))
        if any(map(_means_gain, words)) and not {x.removesuffix("s") for x in words} & {*COST}:
            raise ValueError(
                f"{source}: {title!r} may be a gain or a cost; "
                "give --maximize or --minimize (maximize= in Python)"
            )
    return False


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text)


def _means_gain(word: str) -> bool:
    return word in GAINS or word.removesuffix("s") in GAINS
