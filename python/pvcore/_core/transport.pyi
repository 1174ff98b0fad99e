from typing import Any, overload

from numpy.typing import NDArray

from pvcore._arrays import Floats, Integers

class Infeasible(ValueError): ...
class Solver: ...

def solve(
    cost: Floats,
    supply: Floats,
    demand: Floats,
    maximize: bool,
    even: bool,
    solver: Solver | None,
    /,
) -> tuple[float, float, Floats, Floats, NDArray[Any], Integers | None, Floats | None]: ...
def add_plan(
    plan: Floats, flows: NDArray[Any], leaders: Integers | None, shares: Floats | None, /
) -> None: ...
def solve_many(
    costs: Floats,
    supplies: Floats,
    demands: Floats,
    picks: Integers,
    maximize: bool,
    even: bool,
    threads: int,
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
@overload
def assign(cost: Floats, maximize: bool, /) -> tuple[Integers, Integers]: ...
@overload
def assign(cost: object, maximize: bool, /) -> tuple[Integers, Integers] | None: ...
