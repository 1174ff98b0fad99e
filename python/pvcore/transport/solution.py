"""An optimal plan, with the prices that prove it so."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pvcore._arrays import Floats
from pvcore._core import transport as core
from pvcore.transport.labels import Labels, names, on_amounts
from pvcore.transport.sources import MOST_CELLS


class Answer(NamedTuple):
    """What the core returns: the fields of Solution in cpp/transport/problem.hpp."""

    cost: Any
    gap: Any
    prices: Floats
    leftover: Floats
    flows: Any
    leaders: Any
    shares: Any


class NodeValues:
    """The prices and leftovers of one problem, or of a batch."""

    _answer: Answer
    _shape: tuple[int, ...]
    _labels: Labels
    _type: type
    _problems: Any = None

    @property
    def row_prices(self) -> Any:
        """What one more unit of each row's supply adds to the cost."""
        return self._of_rows(self._answer.prices)

    @property
    def column_prices(self) -> Any:
        """A route that could carry more costs at least its row's price plus its column's.

        One that could carry less costs at most that.
        """
        return self._of_columns(self._answer.prices)

    @property
    def surplus(self) -> Any:
        """The supply that each row keeps."""
        return self._of_rows(self._answer.leftover.astype(self._type, copy=False))

    @property
    def shortfall(self) -> Any:
        """The demand of each column that is not met."""
        return self._of_columns(self._answer.leftover.astype(self._type, copy=False))

    def _dense(
        self, flows: Any, leaders: Any, shares: Any, ranges: Any, targets: Any, count: int
    ) -> Any:
        """`count` plans, each the sum of the problems that have it as their target."""
        if self._shape[0] * self._shape[1] > MOST_CELLS:
            raise ValueError("a dense plan would pass the limit of 2^31 cells; use flows instead")
        plans = core.sum_plans(flows, leaders, shares, ranges, targets, count, *self._shape)
        return plans.astype(self._type, copy=False)

    def _of_rows(self, values: Floats) -> Any:
        return on_amounts(values[..., : self._shape[0]], self._labels.rows, self._problems)

    def _of_columns(self, values: Floats) -> Any:
        return on_amounts(values[..., self._shape[0] :], self._labels.columns, self._problems)


class Solution(NodeValues):
    """The result of `solve`. In pandas if the input was, and in integers if the amounts were.

    Amounts are in the unit of the supply, and prices in that of the cost.
    """

    def __init__(
        self, answer: Answer, shape: tuple[int, ...], labels: Labels, integers: bool
    ) -> None:
        self._answer = answer
        self._shape = shape
        self._labels = labels
        self._type = np.int64 if integers else np.float64

    @property
    def cost(self) -> float:
        """The sum of amount times cost over all routes."""
        return float(self._answer.cost)

    @property
    def gap(self) -> float:
        """How far the cost lies from the bound that the prices give: zero but for rounding."""
        return float(self._answer.gap)

    @cached_property
    def plan(self) -> Any:
        """The amount on each route, rows by columns, as a dense matrix."""
        flows, leaders, shares = self._answer[-3:]
        (plan,) = self._dense(flows, leaders[None], shares[None], [[0, len(flows)]], [0], 1)
        return self._labels.on_matrix(plan)

    @cached_property
    def flows(self) -> Any:
        """The plan as a `scipy.sparse.csr_array`, in the order of the cost's rows and columns."""
        from scipy.sparse import csr_array

        flows, leaders, shares = self._answer[-3:]
        amounts = flows["amount"].astype(self._type)
        sparse = csr_array((amounts, (flows["row"], flows["column"])), shape=self._shape)
        if not leaders.size:
            return sparse
        rows = self._shape[0]
        spread = sparse[leaders[:rows]][:, leaders[rows:]]
        spread = csr_array(spread * shares[:rows, None] * shares[rows:])
        spread.eliminate_zeros()
        spread.sort_indices()
        return spread

    def to_frame(self) -> Any:
        """The routes in use as a long table: `from`, `to` and `amount`."""
        import pandas as pd

        used = self.flows.tocoo()
        rows, columns = self._labels
        ends = {"from": names(rows, used.row), "to": names(columns, used.col)}
        return pd.DataFrame(ends | {"amount": used.data})

    def __repr__(self) -> str:
        rows, columns = self._shape
        return (
            f"Solution({rows} × {columns}, cost={self.cost:.10g}, "
            f"surplus={self.surplus.sum():.10g}, shortfall={self.shortfall.sum():.10g})"
        )
