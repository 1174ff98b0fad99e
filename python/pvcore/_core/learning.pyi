import numpy as np
from numpy.typing import NDArray

from pvcore._arrays import Floats, Integers

class LogisticLoss:
    @property
    def variables(self) -> int: ...
    def evaluate(self, at: Floats, threads: int, /) -> tuple[float, Floats]: ...
    def fit(self, ridge: float, start: Floats, threads: int, /) -> Floats: ...

class Log:
    def __init__(
        self,
        routes: Integers,
        amounts: Floats,
        starts: Integers,
        forbidden: NDArray[np.bool_],
        criteria: Floats,
        /,
    ) -> None: ...
    @property
    def parameters(self) -> int: ...
    def average(self, weights: Floats, normals: Floats, /) -> Floats: ...
    def logistic_loss(self, weights: Floats, /) -> LogisticLoss: ...
    def perturbed(
        self,
        weights: Floats,
        lengths: Floats,
        start: Floats,
        steps: int,
        seed: int,
        threads: int,
        /,
    ) -> Floats: ...
    def agreement(self, parameters: Floats, chosen: Integers, threads: int, /) -> Floats: ...
