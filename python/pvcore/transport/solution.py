"""An optimal plan, with the prices that prove it so."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pvcore._arrays import Floats
from pvcore._core import transport as core
from pvcore.transport.labels import Labels, names, on_amounts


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
        """A route costs at least its row's price plus its column's, and just that if it is used."""
        return self._of_columns(self._answer.prices)

    @property
    def surplus(self) -> Any:
        """The supply that each row keeps."""
        return self._of_rows(self._answer.leftover.astype(self._type, copy=False))

    @property
    def shortfall(self) -> Any:
        """The demand of each column that is not met."""
        return self._of_columns(self._answer.leftover.astype(self._type, copy=False))

    def _of_rows(self, values: Floats) -> Any:
        return on_amounts(values[..., : self._shape[0]], self._labels.rows, self._problems)

    def _of_columns(self, values: Floats) -> Any:
        return on_amounts(values[..., self._shape[0] :], self._labels.columns, self._problems)


class Solution(NodeValues):
    """The result of `solve`. In pandas if the input was, and in integers if the amounts were."""

    def __init__(
        self, answer: tuple[Any, ...], shape: tuple[int, ...], labels: Labels, integers: bool
    ) -> None:
        self._answer = tuple.__new__(Answer, answer)
        self._shape = shape
        self._labels = labels
        self._type = np.int64 if integers else np.float64

    @property
    def cost(self) -> float:
        return float(self._answer.cost)

    @property
    def gap(self) -> float:
        """How far the cost lies from the bound that the prices give: zero but for rounding."""
        return float(self._answer.gap)

    @cached_property
    def plan(self) -> Any:
        """The amount on each route, rows by columns."""
        flows, leaders, shares = self._answer[-3:]
        plan: Any = np.zeros(self._shape, self._type)
        if self._type is np.int64:
            plan[flows["row"], flows["column"]] = flows["amount"]
        else:
            core.add_plan(plan, flows, leaders, shares)
        return self._labels.on_matrix(plan)

    @cached_property
    def flows(self) -> Any:
        """The plan as a `scipy.sparse.csr_array`, in the order of the cost's rows and columns."""
        from scipy.sparse import csr_array

        flows, leaders, shares = self._answer[-3:]
        amounts = flows["amount"].astype(self._type)
        sparse = csr_array((amounts, (flows["row"], flows["column"])), shape=self._shape)
        if leaders is None:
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

        flows = self._answer.flows
        if self._answer.leaders is None:  # SciPy takes longer to load than most problems to solve.
            flows = flows[np.lexsort((flows["column"], flows["row"]))]
            rows, columns, amounts = (
                flows["row"],
                flows["column"],
                flows["amount"].astype(self._type),
            )
        else:
            used = self.flows.tocoo()
            rows, columns, amounts = used.row, used.col, used.data
        ends = {"from": names(self._labels.rows, rows), "to": names(self._labels.columns, columns)}
        return pd.DataFrame(ends | {"amount": amounts})

    def __repr__(self) -> str:
        rows, columns = self._shape
        return (
            f"Solution({rows} × {columns}, cost={self.cost:.10g}, "
            f"surplus={self.surplus.sum():.10g}, shortfall={self.shortfall.sum():.10g})"
        )
