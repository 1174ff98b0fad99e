"""The decisions that a learner remembers."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pvcore._arrays import Floats, Integers


def bordered(routes: Any) -> Any:
    """With one more row and column, of zeros, for what is left over."""
    *front, rows, columns = routes.shape
    padded = np.zeros((*front, rows + 1, columns + 1), routes.dtype)
    padded[..., :-1, :-1] = routes
    return padded


@dataclass
class _Room:
    """An array of which only the start is in use. What is in use never changes."""

    array: np.ndarray = field(default_factory=lambda: np.empty(0))
    used: int = 0

    def joined(self, own: np.ndarray, more: np.ndarray) -> "_Room":
        """This room if `own` is all that it holds and `more` fits; otherwise one twice as large."""
        room, end = self, len(own) + len(more)
        if self.used != len(own) or end > len(self.array):
            room = _Room(np.zeros((2 * end, *own.shape[1:]), own.dtype))
            room.array[: len(own)] = own
        room.array[len(own) : end], room.used = more, end
        return room


@dataclass
class DecisionLog:
    """Plans as lists of flows, oldest first, each in shares of its total.

    One more column takes the supply that a decision left unused, and one more row stands for the
    demand that it left unmet, so every plan is balanced. `criteria` is criteria × rows × columns,
    once for all decisions or once for each, and has no criteria if costs are learnt route by route.
    """

    routes: Integers
    amounts: Floats
    starts: Integers
    totals: Floats
    criteria: Floats

    def __len__(self) -> int:
        return len(self.starts) - 1

    def followed_by(self, later: "DecisionLog") -> "DecisionLog":
        """Takes time in proportion to `later`, on average: the arrays grow into spare room."""
        parts = {
            "routes": (self.routes, later.routes),
            "amounts": (self.amounts, later.amounts),
            "starts": (self.starts, self.starts[-1] + later.starts[1:]),
            "totals": (self.totals, later.totals),
        }
        if len(self.criteria) > 1 or not np.array_equal(self.criteria, later.criteria):
            parts["criteria"] = self._criteria_of_each(), later._criteria_of_each()
        rooms = {name: self._rooms.get(name, _Room()).joined(*x) for name, x in parts.items()}
        log = replace(self, **{name: room.array[: room.used] for name, room in rooms.items()})
        log._rooms.update(rooms)
        return log

    def latest(self, count: int) -> "DecisionLog":
        starts = self.starts[-count - 1 :]
        routes, amounts = self.routes[starts[0] :], self.amounts[starts[0] :]
        return DecisionLog(
            routes, amounts, starts - starts[0], self.totals[-count:], self.criteria[-count:]
        )

    def usage(self) -> tuple[Integers, Integers]:
        """How many decisions used each route, and how many had an amount at both of its ends."""
        rows, columns = self.criteria.shape[2:]
        decisions = np.repeat(np.arange(len(self)), np.diff(self.starts))
        sending, taking = np.zeros((len(self), rows + 1)), np.zeros((len(self), columns + 1))
        sending[decisions, self.routes[:, 0]] = taking[decisions, self.routes[:, 1]] = 1
        cells = np.ravel_multi_index(tuple(self.routes.T), (rows + 1, columns + 1))
        used = np.bincount(cells, minlength=(rows + 1) * (columns + 1)).reshape(rows + 1, -1)
        return used[:-1, :-1], (sending.T @ taking)[:-1, :-1].astype(np.int64)

    def latest_amounts(self) -> list[Floats]:
        """The supply and the demand of the latest decision."""
        last = self.latest(1)
        sides = zip(last.routes.T, self.criteria.shape[2:], strict=True)
        return [np.bincount(ends, last.amounts, n + 1)[:n] * last.totals for ends, n in sides]

    def leaves_over(self) -> tuple[bool, bool]:
        """Whether any decision left supply unused, and whether any left demand unmet."""
        rows, columns = self.criteria.shape[2:]
        return bool((self.routes[:, 1] == columns).any()), bool((self.routes[:, 0] == rows).any())

    def _check_state(self) -> None:
        """The core checks the flows."""
        fits = self.totals.shape == (len(self),) and len(self.criteria) in (1, len(self))
        if not (fits and self.criteria.ndim == 4 and np.isfinite(self.criteria).all()):
            raise ValueError("the log of decisions holds impossible values")

    @cached_property
    def _rooms(self) -> dict[str, _Room]:
        return {}

    def _criteria_of_each(self) -> Floats:
        return np.broadcast_to(self.criteria, (len(self), *self.criteria.shape[1:]))
