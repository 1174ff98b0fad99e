from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from pvcore._arrays import Floats, Integers

class Infeasible(ValueError): ...

class Source:
    @staticmethod
    def dense(cells: Floats, /) -> Source: ...
    @staticmethod
    def sparse(entries: Floats, starts: Integers, columns: Integers, width: int, /) -> Source: ...
    @staticmethod
    def points(x: Floats, y: Floats, metric: int, /) -> Source: ...
    def matrix(self) -> Floats: ...

class Solver:
    def solve(
        self,
        cost: Source,
        supply: Floats,
        demand: Floats,
        capacity: Floats | None,
        minimum: Floats | None,
        maximize: bool,
        even: bool,
        threads: int,
        progress: Callable[[float], None] | None,
        /,
    ) -> tuple[float, float, Floats, Floats, NDArray[Any], Integers, Floats]: ...

def solve_many(
    source: Source,
    tables: list[Floats],
    picks: Integers,
    maximize: bool,
    even: bool,
    threads: int,
    progress: Callable[[float], None] | None,
    /,
) -> tuple[Floats, Floats, Floats, Floats, NDArray[Any], Integers, Floats, Integers]: ...
def sum_plans(
    flows: NDArray[Any],
    leaders: Integers,
    shares: Floats,
    ranges: Integers,
    targets: Integers,
    count: int,
    rows: int,
    columns: int,
    /,
) -> Floats: ...
def assign(cost: Source, maximize: bool, limit: float, /) -> Integers: ...
