"""Past weather for many places, from the cache and from as few requests as will complete it."""

from collections import defaultdict

import numpy as np
import pandas as pd

from pvcore._progress import Progress
from pvcore.pv.stamps import DAY
from pvcore.pv.weather import cache
from pvcore.pv.weather.connection import Connection
from pvcore.pv.weather.products import VARIABLES, Days, Place, Product, hours_of, today

MOST_DAYS = 366  # in one request
FORTNIGHT = 14 * DAY  # a request for less costs as much; a gap as old will not be filled


class _Record:
    """What is at hand for one place, and the spans of days that it lacks, newest last."""

    def __init__(self, connection: Connection, product: Product, place: Place, days: Days) -> None:
        self.product, self.days = product, days
        identity = product.host, product.suffix, product.models, VARIABLES
        self.path = cache.path_for(connection.url, *identity, place)
        self.kept = self.table = cache.load(self.path)
        first = max(days[0], pd.Timestamp(product.first, tz="UTC"))
        wanted = pd.date_range(first, min(days[1], today()))
        self.lacking = _spans(wanted if self.kept is None else wanted.difference(self.kept.index))
        self._drop_spans_before_archive()

    def add(self, fetched: pd.DataFrame) -> None:
        """Takes the newest span that was lacking."""
        last = self.lacking.pop()[1]
        self.table = _joined(self.table, fetched)
        dates, lit = fetched.index.normalize(), fetched["ghi"].notna()
        # A reply without any light is taken for an outage, unless the archive had not begun.
        believed = lit.any() or last < pd.Timestamp(self.product.first_light, tz="UTC")
        age = today() - dates
        whole = lit.groupby(dates).transform("all")
        final = (age > self.product.days_revised * DAY) & (whole | (believed & (age > FORTNIGHT)))
        if final.any():
            self.kept = _joined(self.kept, fetched[final])
            cache.store(self.kept, self.path)
        self._drop_spans_before_archive()

    def weather(self) -> pd.DataFrame:
        table = pd.DataFrame(dtype=float) if self.table is None else self.table
        return table.reindex(hours_of(self.days), columns=self.product.columns)

    def _drop_spans_before_archive(self) -> None:
        """Going back past a month without light, before any is known of, would find none."""
        if self.table is None:
            return
        oldest = self.table["ghi"].iloc[: 24 * 30]
        begun = pd.Timestamp(self.product.first_light, tz="UTC")
        if oldest.isna().all() and oldest.index[0] < begun:
            self.lacking = [span for span in self.lacking if span[1] > oldest.index[0]]


def past_weather(
    connection: Connection, product: Product, wanted: dict[Place, Days], progress: Progress
) -> dict[Place, pd.DataFrame]:
    """Each hour of each place's days. What is fetched is stored at once, so no failure loses it."""
    records = {place: _Record(connection, product, place, days) for place, days in wanted.items()}
    total = sum(len(record.lacking) for record in records.values())
    while left := sum(len(record.lacking) for record in records.values()):
        if progress:
            progress(total - left, total)
        groups = defaultdict(list)
        for place, record in records.items():
            if record.lacking:
                groups[record.lacking[-1]].append(place)
        days = max(groups)
        places = groups[days][: product.batch_size(days)]
        for place, fetched in zip(places, product.fetch(connection, places, days), strict=True):
            records[place].add(fetched)
    if progress and total:
        progress(total, total)
    return {place: record.weather() for place, record in records.items()}


def _spans(dates: pd.DatetimeIndex) -> list[Days]:
    """Spans that hold these dates, cut from the newest back so that a fleet's spans coincide."""
    spans = []
    while len(dates):
        near = dates[dates > dates[-1] - MOST_DAYS * DAY]
        gaps = np.flatnonzero(near[1:] - near[:-1] > FORTNIGHT)
        first = near[gaps[-1] + 1 if len(gaps) else 0]
        spans.append((first, dates[-1]))
        dates = dates[dates < first]
    return spans[::-1]


def _joined(old: pd.DataFrame | None, new: pd.DataFrame) -> pd.DataFrame:
    return new if old is None else new.combine_first(old)[new.columns]
